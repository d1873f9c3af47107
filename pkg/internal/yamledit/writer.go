package yamledit

import (
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit/chars"
)

// writer walks a tree in the order of its text, and makes the splices that a patch needs.
type writer struct {
	source
	renderer
	root                     *Node
	hasAnchors, unterminated bool
	options                  Options

	splices []Splice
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

func (w *writer) splice(start, end int, text string) {
	w.splices = append(w.splices, Splice{start, end, text})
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
		if want := patched(n, p); !Same(want, now) {
			w.replace(n, want, at)
		}
	case p != nil && (p.op == Set || n.Kind == yaml.ScalarNode || len(n.Content) == 0):
		if want := patched(n, p); p.op == Set || !Same(want, n) {
			w.replace(n, want, at)
		}
	case len(n.Content) > 0:
		if p != nil && n.Anchor != "" {
			w.rewrite(n, patched(n, p))
		}
		if n.Kind == yaml.MappingNode {
			w.syncMap(n, p, at)
		} else {
			w.syncElements(n, at, func(i int) *patch { return p.find(Element(i)) })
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
		child := p.find(Step{Key: Resolve(key).Value})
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
		old.Line == at.key.Line && !isAbsent(old) && !isBlockScalar(old) && end < len(w.text) && chars.IsSpace(w.text[end])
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
		below := chars.NextLine(w.text, end)
		w.splice(below, below, w.block(want, at.indent+at.step, at.step))
	default:
		lines := w.block(want, start-chars.LineStart(w.text, start), at.step)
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
