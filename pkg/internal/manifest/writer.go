package manifest

import (
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// writer walks a tree in the order of its text, and makes the splices that a patch needs.
type writer struct {
	source
	renderer
	root                               *Node
	hasAnchors, unterminated, keepLast bool

	splices []splice
	// doubtful is set by any splice that is more than a plain block-map line.
	doubtful bool
	// rewritten has what each edited anchored node now holds, or nil when its anchor is gone.
	rewritten map[*Node]*Node
}

// slot is the position of a value in its map or list.
type slot struct {
	// key is nil for an element, and for a key itself.
	key *Node
	layout
}

// mapChange is what happens to the entries of one map.
type mapChange struct {
	dropped []bool
	kept    int
	// added has keys and values in turn.
	added []*Node
}

func (w *writer) splice(start, end int, text string) {
	w.splices = append(w.splices, splice{start, end, text})
}

// sync makes the text of n hold its patched data. With no patch, it looks for aliases of edited nodes.
func (w *writer) sync(n *Node, p *patch, at slot) {
	if p != nil && p.op == Tidy && len(p.children) == 0 {
		p = nil
	}
	switch {
	case p == nil && !w.hasAnchors:
	case n.Kind == yaml.AliasNode:
		now, edited := w.rewritten[n.Alias]
		if !edited {
			now = n.Alias
		}
		if want := patched(n, p); !same(want, now) {
			w.replace(n, want, at)
		}
	case p != nil && (p.op == Set || n.Kind == yaml.ScalarNode || len(n.Content) == 0):
		if want := patched(n, p); p.op == Set || !same(want, n) {
			w.replace(n, want, at)
		}
	case len(n.Content) > 0:
		if p != nil && n.Anchor != "" {
			w.rewrite(n, patched(n, p))
		}
		if n.Kind == yaml.MappingNode {
			w.syncMap(n, p, at)
		} else {
			w.syncElements(n, at, func(i int) *patch { return p.find(element(i)) })
		}
	}
}

func (w *writer) syncElements(list *Node, at slot, patchOf func(int) *patch) {
	if len(list.Content) == 0 {
		return
	}
	inner := slot{layout: w.layoutOf(list, at)}
	for i, item := range list.Content {
		w.sync(item, patchOf(i), inner)
	}
}

func (w *writer) rewrite(anchored, now *Node) {
	if w.rewritten == nil {
		w.rewritten = map[*Node]*Node{}
	}
	w.rewritten[anchored] = now
}

// discard notes that the anchors in n go with its text.
func (w *writer) discard(n *Node) {
	if !w.hasAnchors {
		return
	}
	if n.Anchor != "" {
		w.rewrite(n, nil)
	}
	for _, child := range n.Content {
		w.discard(child)
	}
}

// winners finds, for each patched key of a map, the entry whose value counts. It also returns
// the patch for the merged maps, since only there can an inherited key be taken out.
func winners(n *Node, p *patch) (at map[*patch]int, inherited *patch) {
	at = map[*patch]int{}
	for i := 0; p != nil && i < len(n.Content); i += 2 {
		if !isMerge(n.Content[i]) {
			if child := p.find(Step{Key: resolve(n.Content[i]).Value}); child != nil {
				at[child] = i
			}
			continue
		}
		for _, entry := range Entries(NewMap(n.Content[i : i+2]...)) {
			child := p.find(Step{Key: entry.Key.Value})
			if child == nil {
				continue
			}
			at[child] = i
			if child.op == Remove || patchedKey(entry.Key, child) != entry.Key {
				if inherited == nil {
					inherited = &patch{}
				}
				inherited.add(Edit{Op: Remove, Key: entry.Key.Value})
			}
		}
	}
	return at, inherited
}

// planMap decides which entries go and which come. An inherited key is overridden by a new entry.
func planMap(n *Node, p *patch, winner map[*patch]int) mapChange {
	change := mapChange{dropped: make([]bool, len(n.Content)/2), kept: len(n.Content) / 2}
	if p == nil {
		return change
	}
	for i := 0; i < len(n.Content); i += 2 {
		child := p.find(Step{Key: resolve(n.Content[i]).Value})
		if child == nil || isMerge(n.Content[i]) {
			continue
		}
		shadowed := winner[child] != i && (child.op != descend || isMerge(n.Content[winner[child]]))
		if child.op == Remove || shadowed {
			change.dropped[i/2] = true
			change.kept--
		}
	}
	var inherited map[string]*Node
	for _, child := range p.children {
		i, exists := winner[child]
		if exists && !isMerge(n.Content[i]) {
			continue
		}
		if exists && inherited == nil {
			inherited = map[string]*Node{}
			for _, entry := range Entries(n) {
				inherited[entry.Key.Value] = entry.Value
			}
		}
		if value := patched(inherited[child.step.Key], child); value != nil {
			change.added = append(change.added, NewString(child.step.Key), value)
		}
	}
	return change
}

func (w *writer) syncMap(n *Node, p *patch, at slot) {
	winner, inherited := winners(n, p)
	change := planMap(n, p, winner)
	braceless := isFlow(n) && p != nil && !w.hasBrackets(n)
	if braceless || change.kept == 0 && (isFlow(n) || len(change.added) == 0) {
		w.replace(n, patched(n, p), at)
		return
	}
	inner := w.layoutOf(n, at)
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		child := p.find(Step{Key: resolve(key).Value})
		switch {
		case change.dropped[i/2]:
			w.discard(key)
			w.discard(value)
			continue
		case isMerge(key) && value.Kind == yaml.SequenceNode:
			if inherited != nil && value.Anchor != "" {
				w.rewrite(value, nil)
			}
			w.syncElements(value, slot{key, inner}, func(int) *patch { return inherited })
			continue
		case isMerge(key):
			child = inherited
		case child != nil && winner[child] != i:
			child = nil
		case patchedKey(key, child) != key:
			w.replace(key, patchedKey(key, child), slot{layout: inner})
			w.sync(value, child, slot{key, inner})
			continue
		}
		w.sync(key, nil, slot{layout: inner})
		w.sync(value, child, slot{key, inner})
	}
	switch {
	case change.kept == len(change.dropped) && len(change.added) == 0:
	case isFlow(n):
		w.changeFlowMap(n, change, inner)
	default:
		w.changeBlockMap(n, change, inner)
	}
}

// replace writes want where old is.
func (w *writer) replace(old, want *Node, at slot) {
	w.discard(old)
	start, end := w.start(old), w.end(old)
	plainLine := at.key != nil && !at.flow && old.Kind == yaml.ScalarNode && want.Kind == yaml.ScalarNode &&
		old.Line == at.key.Line && !isAbsent(old) && !isBlockScalar(old) && end < len(w.text) && isSpace(w.text[end])
	w.doubtful = w.doubtful || !plainLine

	asBlock := !at.flow && isBlockCollection(want)
	lead := ""
	if at.key != nil && (asBlock || isAbsent(old) || isBlockCollection(old)) {
		var hasColon bool
		if start, hasColon = w.colonEnd(at.key); !hasColon {
			lead = ":"
		}
		end = w.valueEnd(at.key, old)
		if !asBlock {
			lead += " "
		}
	}
	switch {
	case !asBlock:
		w.splice(start, end, lead+w.inline(inStyleOf(old, want), at.layout))
	case at.key != nil:
		// A comment after the old value stays on the line of its key.
		w.splice(start, end, lead)
		below := nextLine(w.text, end)
		w.splice(below, below, w.block(want, at.indent+at.step, at.step))
	default:
		lines := w.block(want, start-lineStart(w.text, start), at.step)
		w.splice(start, end, strings.TrimSuffix(strings.TrimLeft(lines, " "), w.eol))
	}
}

// inStyleOf gives a new string the quotes of the one that it replaces.
func inStyleOf(old, want *Node) *Node {
	quotes := old.Style & (yaml.DoubleQuotedStyle | yaml.SingleQuotedStyle)
	if quotes == 0 || want.Kind != yaml.ScalarNode || want.Style != 0 || TypeOf(want) != String {
		return want
	}
	return &Node{Kind: yaml.ScalarNode, Tag: want.Tag, Value: want.Value, Style: quotes}
}
