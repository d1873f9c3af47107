package yamledit

import (
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit/chars"
)

// listChange is what happens to the elements of one list.
type listChange struct {
	// dropped has, for each element, the patch that takes it out or nil.
	dropped []*patch
	// added has the new elements before each one that stays, and last those at the end.
	added [][]*Node
}

// planList reports false if no element comes or goes.
func planList(n *Node, p *patch) (listChange, bool) {
	if p == nil || !slices.ContainsFunc(p.children, func(c *patch) bool { return c.op == Remove || len(c.inserted) > 0 }) {
		return listChange{}, false
	}
	count := len(n.Content)
	change := listChange{dropped: make([]*patch, count), added: make([][]*Node, count+1)}
	var waiting []*Node
	for i := range count + 1 {
		waiting = append(waiting, p.insertedAt(i, count)...)
		if child := p.find(Element(i)); i < count && child != nil && child.op == Remove {
			change.dropped[i] = child
		} else {
			change.added[i], waiting = waiting, nil
		}
	}
	return change, true
}

func (w *writer) syncList(n *Node, p *patch, at slot) {
	inner := slot{layout: w.layoutOf(n, at)}
	change, resized := planList(n, p)
	if resized {
		w.needsCheck = true
		emptied := !slices.Contains(change.dropped, nil) && (isFlow(n) || len(change.added[len(n.Content)]) == 0)
		if emptied || !isFlow(n) && !chars.StartsLine(w.text, w.contentStart(n)) {
			w.replace(n, patched(n, p), at)
			return
		}
	}
	for i, item := range n.Content {
		if resized && change.dropped[i] != nil {
			w.discard(item)
		} else {
			w.sync(item, p.find(Element(i)), inner)
		}
	}
	switch {
	case !resized:
	case isFlow(n):
		w.changeFlowList(n, change, inner.layout)
	default:
		w.changeBlockList(n, change, inner.layout)
	}
}

func (w *writer) changeBlockList(n *Node, change listChange, own layout) {
	dash := w.contentStart(n)
	indent := len(chars.Indentation(w.text, dash))
	at := w.aboveComments(chars.LineStart(w.text, dash))
	for i, added := range change.added {
		if len(added) > 0 {
			w.splice(at, at, w.block(NewList(added...), indent, own.step))
		}
		if i == len(n.Content) {
			return
		}
		end := w.end(n.Content[i])
		at = chars.NextLine(w.text, end)
		if change.dropped[i] != nil {
			w.drop(chars.LineStart(w.text, dash), at, change.dropped[i], n.Content[i])
		}
		dash = chars.SkipSpaceAndComments(w.text, end)
	}
}

func (w *writer) changeFlowList(n *Node, change listChange, own layout) {
	render := func(items []*Node) (texts []string) {
		for _, item := range items {
			texts = append(texts, w.inline(item, own))
		}
		return texts
	}
	members := make([]flowMember, len(n.Content))
	for i, item := range n.Content {
		start, end := w.start(item), w.end(item)
		members[i] = flowMember{n.Content[i : i+1], start, end, w.commaAfter(end)}
		if added := render(change.added[i]); len(added) > 0 {
			separator := w.flowSeparator(own)
			w.splice(start, start, strings.Join(added, separator)+separator)
		}
	}
	w.changeFlow(members, change.dropped, render(change.added[len(n.Content)]), own)
}

// firstListIndent returns how much deeper than its key the first block list of the root map stands.
func (s *source) firstListIndent(root *Node) int {
	for i := 1; IsMap(root) && i < len(root.Content); i += 2 {
		if list := root.Content[i]; IsList(list) && isBlockCollection(list) {
			key := chars.Indentation(s.text, s.start(root.Content[i-1]))
			return max(len(chars.Indentation(s.text, s.contentStart(list)))-len(key), 0)
		}
	}
	return 0
}
