package yamledit

import "sigs.k8s.io/kustomize/kyaml/yaml"

// Op is what an edit does to its key.
type Op uint8

const (
	descend Op = iota
	// Set gives the key a value, and creates the maps that lead to it.
	Set
	// Remove takes the key out.
	Remove
	// Tidy keeps the value. Like Set, it drops repeats of the key and quotes a key that needs it.
	Tidy
)

// Edit changes one key of the map at Path, as seen from there: never through an alias.
type Edit struct {
	Path  Path
	Op    Op
	Key   string
	Value *Node
	// Prune is how many maps, from the one at Path upwards, go when a removal empties them.
	Prune int
}

// patch is the edits of a piece as a tree, so that each map is spliced once for all of them.
type patch struct {
	step     Step
	op       Op
	value    *Node
	prunable bool
	children []*patch
	index    keyIndex[Step]
}

func newPatch(root *Node, edits []Edit) *patch {
	p, prunes := &patch{}, false
	for _, edit := range edits {
		p.add(edit)
		prunes = prunes || edit.Prune > 0
	}
	if prunes {
		p.prune(root)
	}
	return p
}

func (p *patch) child(step Step) *patch {
	if step.IsElement {
		step = Element(int(step.Index))
	}
	at, known := p.index.add(step)
	if !known {
		p.children = append(p.children, &patch{step: step})
	}
	return p.children[at]
}

func (p *patch) add(edit Edit) {
	for i, step := range edit.Path {
		p = p.child(step)
		p.prunable = p.prunable || i >= len(edit.Path)-edit.Prune
	}
	leaf := p.child(Step{Key: edit.Key})
	leaf.op, leaf.value = edit.Op, edit.Value
}

// prune turns the patch of each prunable map that would end up empty into a removal.
func (p *patch) prune(n *Node) {
	for _, child := range p.children {
		switch {
		case len(child.children) == 0:
		case child.step.IsElement:
			child.prune(Items(n)[child.step.Index])
		default:
			child.prune(Get(n, child.step.Key))
		}
	}
	if p.prunable && !p.step.IsElement && IsMap(n) && len(patched(n, p).Content) == 0 {
		p.op = Remove
	}
}

// find returns the patch for a child, or nil. A nil patch changes nothing.
func (p *patch) find(step Step) *patch {
	if p == nil {
		return nil
	}
	if at, found := p.index.find(step); found {
		return p.children[at]
	}
	return nil
}

// creates reports whether p gives a value to a key that has none.
func (p *patch) creates() bool {
	for _, child := range p.children {
		if child.creates() {
			return p.op != Remove
		}
	}
	return p.op == Set
}

// patched returns the data that n should hold after p, or nil for none. It leaves n as it is.
func patched(n *Node, p *patch) *Node {
	n = Resolve(n)
	switch {
	case p == nil:
		return n
	case p.op == Remove:
		return nil
	case p.op == Set:
		return p.value
	case IsList(n):
		list := NewList()
		list.Style = n.Style
		for i, item := range n.Content {
			list.Content = append(list.Content, patched(item, p.find(Element(i))))
		}
		return list
	case !IsMap(n) && !p.creates():
		return n
	}
	out := NewMap()
	if IsMap(n) && len(n.Content) > 0 {
		out.Style = n.Style & yaml.FlowStyle
	}
	seen := map[*patch]bool{}
	for _, entry := range Entries(n) {
		child := p.find(Step{Key: entry.Key.Value})
		seen[child] = true
		if value := patched(entry.Value, child); value != nil {
			out.Content = append(out.Content, patchedKey(entry.Key, child), value)
		}
	}
	for _, child := range p.children {
		if !seen[child] && child.creates() {
			out.Content = append(out.Content, NewString(child.step.Key), patched(nil, child))
		}
	}
	return out
}

// patchedKey quotes an edited key that is not read as the text that was typed.
func patchedKey(key *Node, p *patch) *Node {
	if p != nil && p.op != descend && TypeOf(key) != String {
		return NewString(Resolve(key).Value)
	}
	return key
}
