package plan

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/place"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// Submit hands the edits of o, if it has any, to its file.
func Submit(o *place.Object) {
	if slices.ContainsFunc(o.Places, (*place.Place).Edited) {
		o.Source.Edit(func() []yamledit.Edit { return editsOf(o) })
	}
}

// editsOf returns what turns the places of o from Before into After.
func editsOf(o *place.Object) []yamledit.Edit {
	var edits []yamledit.Edit
	for _, p := range o.Places {
		if p.Edited() {
			edits = appendEdits(edits, p)
		}
	}
	return edits
}

func appendEdits(edits []yamledit.Edit, p *place.Place) []yamledit.Edit {
	if p.IsLabelSelector() {
		selector := p.Path.Parent()
		whole := yamledit.Edit{Path: selector.Parent(), Key: selector.Last()}
		switch isElement := selector[len(selector)-1].IsElement; {
		case !p.After.Exists() && !isElement:
			whole.Op = yamledit.Remove
			return append(edits, whole)
		case !p.Before.Exists() && !isElement:
			whole.Op, whole.Value = yamledit.Set, selectorNode(p.After)
			return append(edits, whole)
		case !p.Before.SameExpressions(p.After):
			edit := yamledit.Edit{Path: selector, Op: yamledit.Remove, Key: "matchExpressions"}
			if len(p.After.Expressions()) > 0 {
				edit.Op, edit.Value = yamledit.Set, expressionsNode(p.After)
			}
			edits = append(edits, edit)
		}
	}
	set := func(key, value string) yamledit.Edit {
		return yamledit.Edit{Path: p.Path, Op: yamledit.Set, Key: key, Value: yamledit.NewString(value)}
	}
	for c := range p.Changes() {
		if c.Has {
			edits = append(edits, set(c.Key, c.New))
		} else {
			edits = append(edits, yamledit.Edit{Path: p.Path, Op: yamledit.Remove, Key: c.Key, Prune: p.Prunable()})
		}
	}
	for _, flaw := range p.Flaws {
		onlyKeyQuoted := flaw.ValueType == yamledit.String || flaw.ValueType == yamledit.Null
		switch {
		case p.KeyChanged(flaw.Key):
		case flaw.Rewritten() && (flaw.Overwritten || !onlyKeyQuoted):
			edits = append(edits, set(flaw.Key, p.After.Pairs.Get(flaw.Key)))
		case flaw.Quoted || flaw.Repeated:
			edits = append(edits, yamledit.Edit{Path: p.Path, Op: yamledit.Tidy, Key: flaw.Key})
		}
	}
	return edits
}

func pairsNode(pairs place.Set) *yamledit.Node {
	n := yamledit.NewMap()
	for _, pair := range pairs {
		n.Content = append(n.Content, yamledit.NewString(pair.Key), yamledit.NewString(pair.Value))
	}
	return n
}

func selectorNode(s place.State) *yamledit.Node {
	n := yamledit.NewMap()
	if len(s.Pairs) > 0 {
		n.Content = append(n.Content, yamledit.NewString("matchLabels"), pairsNode(s.Pairs))
	}
	if len(s.Expressions()) > 0 {
		n.Content = append(n.Content, yamledit.NewString("matchExpressions"), expressionsNode(s))
	}
	return n
}

func expressionsNode(s place.State) *yamledit.Node {
	list := yamledit.NewList()
	for _, e := range s.Expressions() {
		n := pairsNode(place.Set{{Key: "key", Value: e.Key}, {Key: "operator", Value: e.Operator}})
		if len(e.Values) > 0 {
			values := yamledit.NewList()
			for _, value := range e.Values {
				values.Content = append(values.Content, yamledit.NewString(value))
			}
			n.Content = append(n.Content, yamledit.NewString("values"), values)
		}
		list.Content = append(list.Content, n)
	}
	return list
}
