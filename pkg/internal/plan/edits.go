package plan

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/manifest"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// Submit hands the edits of o, if it has any, to its file.
func Submit(o *place.Object) {
	if slices.ContainsFunc(o.Places, (*place.Place).Edited) {
		o.Source.Edit(func() []manifest.Edit { return editsOf(o) })
	}
}

// editsOf returns what turns the places of o from Before into After.
func editsOf(o *place.Object) []manifest.Edit {
	var edits []manifest.Edit
	for _, p := range o.Places {
		if p.Edited() {
			edits = appendEdits(edits, p)
		}
	}
	return edits
}

func appendEdits(edits []manifest.Edit, p *place.Place) []manifest.Edit {
	if p.IsLabelSelector() {
		selector := p.Path.Parent()
		whole := manifest.Edit{Path: selector.Parent(), Key: selector.Last()}
		switch isElement := selector[len(selector)-1].IsElement; {
		case !p.After.Exists() && !isElement:
			whole.Op = manifest.Remove
			return append(edits, whole)
		case !p.Before.Exists() && !isElement:
			whole.Op, whole.Value = manifest.Set, selectorNode(p.After)
			return append(edits, whole)
		case !p.Before.SameExpressions(p.After):
			edit := manifest.Edit{Path: selector, Op: manifest.Remove, Key: "matchExpressions"}
			if len(p.After.Expressions()) > 0 {
				edit.Op, edit.Value = manifest.Set, expressionsNode(p.After)
			}
			edits = append(edits, edit)
		}
	}
	set := func(key, value string) manifest.Edit {
		return manifest.Edit{Path: p.Path, Op: manifest.Set, Key: key, Value: manifest.NewString(value)}
	}
	for c := range p.Changes() {
		if c.Has {
			edits = append(edits, set(c.Key, c.New))
		} else {
			edits = append(edits, manifest.Edit{Path: p.Path, Op: manifest.Remove, Key: c.Key, Prune: p.Prunable()})
		}
	}
	for _, flaw := range p.Flaws {
		onlyKeyQuoted := flaw.ValueType == manifest.String || flaw.ValueType == manifest.Null
		switch {
		case p.KeyChanged(flaw.Key):
		case flaw.Rewritten() && (flaw.Overwritten || !onlyKeyQuoted):
			edits = append(edits, set(flaw.Key, p.After.Pairs.Get(flaw.Key)))
		case flaw.Quoted || flaw.Repeated:
			edits = append(edits, manifest.Edit{Path: p.Path, Op: manifest.Tidy, Key: flaw.Key})
		}
	}
	return edits
}

func pairsNode(pairs place.Set) *manifest.Node {
	n := manifest.NewMap()
	for _, pair := range pairs {
		n.Content = append(n.Content, manifest.NewString(pair.Key), manifest.NewString(pair.Value))
	}
	return n
}

func selectorNode(s place.State) *manifest.Node {
	n := manifest.NewMap()
	if len(s.Pairs) > 0 {
		n.Content = append(n.Content, manifest.NewString("matchLabels"), pairsNode(s.Pairs))
	}
	if len(s.Expressions()) > 0 {
		n.Content = append(n.Content, manifest.NewString("matchExpressions"), expressionsNode(s))
	}
	return n
}

func expressionsNode(s place.State) *manifest.Node {
	list := manifest.NewList()
	for _, e := range s.Expressions() {
		n := pairsNode(place.Set{{Key: "key", Value: e.Key}, {Key: "operator", Value: e.Operator}})
		if len(e.Values) > 0 {
			values := manifest.NewList()
			for _, value := range e.Values {
				values.Content = append(values.Content, manifest.NewString(value))
			}
			n.Content = append(n.Content, manifest.NewString("values"), values)
		}
		list.Content = append(list.Content, n)
	}
	return list
}
