// Package baseline pairs new manifests with what is live, and finds the differences that the
// API server refuses. It does no I/O.
package baseline

import (
	"fmt"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// Twins is one object as it is live and as it is about to be applied.
type Twins struct {
	Old, New *place.Object
	// oldPlaces is by name, and is filled on first use.
	oldPlaces map[string]*place.Place
}

// OldPlace returns the live twin of a place of New, or nil. Elements of lists go by name.
func (t Twins) OldPlace(p *place.Place) *place.Place {
	if len(t.oldPlaces) == 0 {
		for _, old := range t.Old.Places {
			t.oldPlaces[old.Path.ByName()] = old
		}
	}
	return t.oldPlaces[p.Path.ByName()]
}

type identity struct{ group, kind, name, namespace string }

func identityOf(o *place.Object) identity {
	return identity{o.Group, o.ID.Kind, o.ID.Name, o.ID.Namespace}
}

func (id identity) in(namespace string) identity {
	id.namespace = namespace
	return id
}

// Match pairs the objects. An unset namespace may be any, as long as that leaves one answer.
func Match(live, next []*place.Object) ([]Twins, error) {
	// Of an object that is given twice, the last is what an apply leaves.
	exact := map[identity]*place.Object{}
	namespaces := map[identity][]string{}
	for _, o := range live {
		id := identityOf(o)
		if exact[id] == nil {
			namespaces[id.in("")] = append(namespaces[id.in("")], id.namespace)
		}
		exact[id] = o
	}
	var twins []Twins
	for _, o := range next {
		id := identityOf(o)
		old, among := exact[id], namespaces[id.in("")]
		switch {
		case old != nil:
		case id.namespace != "":
			old = exact[id.in("")]
		case len(among) == 1:
			old = exact[id.in(among[0])]
		case len(among) > 1:
			f := o.Finding("")
			f.Message = fmt.Sprintf("it names no namespace, and the baseline has it in %d, such as %s and %s", len(among), among[0], among[1])
			f.Fix = "Say which with --namespace"
			return nil, finding.NewError(f)
		}
		if old != nil {
			twins = append(twins, Twins{Old: old, New: o, oldPlaces: map[string]*place.Place{}})
		}
	}
	if len(live) > 0 && len(twins) == 0 {
		return nil, finding.NewError(finding.Finding{
			Message: fmt.Sprintf("no object of the baseline matches one of the input, so nothing was compared (its first is %s)", live[0].ID),
			Fix:     "Check the names and --namespace; for a first install give an empty baseline or none",
		})
	}
	return twins, nil
}

// PlaceIn gives the namespace to the objects that name none, as kubectl's --namespace does.
func PlaceIn(objects []*place.Object, namespace string) {
	for _, o := range objects {
		if namespace != "" && o.ID.Namespace == "" && !o.Gvk().IsClusterScoped() {
			o.ID.Namespace, o.NamespaceGiven = namespace, true
		}
	}
}

// Rewind makes the live labels the Before of the new object's places, so that the apply can be
// judged as any other change. Labels that controllers added are left out, as an apply keeps them.
func (t Twins) Rewind() {
	for _, p := range t.New.Places {
		if old := t.OldPlace(p); old != nil && !p.IsAnnotations {
			p.Before = old.Before
			if p.LabelsPods() {
				p.Before.Pairs = p.Before.Pairs.Without(func(key string) bool {
					return place.IsControllerKey(key) && !p.After.Pairs.Has(key)
				})
			}
		}
	}
}
