package match

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// Selection is the label maps that a selector matches. Equal questions get the same pointer,
// so callers can remember what they conclude from one.
type Selection struct {
	Places []*place.Place
	// byObject is built for a large selection when it is first searched.
	byObject map[*place.Object][]*place.Place
}

const searchedDirectly = 16

// Has reports whether p is selected.
func (s *Selection) Has(p *place.Place) bool { return slices.Contains(s.near(p.Object), p) }

// HasObject reports whether any map of o is selected.
func (s *Selection) HasObject(o *place.Object) bool {
	return slices.ContainsFunc(s.near(o), func(p *place.Place) bool { return p.Object == o })
}

// near returns a short list that has every selected map of o.
func (s *Selection) near(o *place.Object) []*place.Place {
	if len(s.Places) <= searchedDirectly {
		return s.Places
	}
	if s.byObject == nil {
		s.byObject = map[*place.Object][]*place.Place{}
		for _, p := range s.Places {
			s.byObject[p.Object] = append(s.byObject[p.Object], p)
		}
	}
	return s.byObject[o]
}
