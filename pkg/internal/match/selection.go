package match

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// Selection is the label maps that a selector matches. Equal questions with a large answer
// get the same pointer, so that a Memo can remember what is concluded from it.
type Selection struct {
	Places []*place.Place
	// byObject is built for a large selection when it is first searched.
	byObject map[*place.Object][]*place.Place
}

// few is the size up to which going through a list again costs less than remembering anything of it.
const few = 16

// Memo remembers conclusions about large selections, which many selectors may share.
type Memo[K comparable, V any] map[K]V

// Of returns the conclusion under key, which must include the selection.
func (m *Memo[K, V]) Of(s *Selection, key K, conclude func() V) V {
	if len(s.Places) <= few {
		return conclude()
	}
	value, known := (*m)[key]
	if !known {
		if value = conclude(); *m == nil {
			*m = Memo[K, V]{}
		}
		(*m)[key] = value
	}
	return value
}

// Has reports whether p is selected.
func (s *Selection) Has(p *place.Place) bool { return slices.Contains(s.near(p.Object), p) }

// HasObject reports whether any map of o is selected.
func (s *Selection) HasObject(o *place.Object) bool {
	return slices.ContainsFunc(s.near(o), func(p *place.Place) bool { return p.Object == o })
}

// near returns a short list that has every selected map of o.
func (s *Selection) near(o *place.Object) []*place.Place {
	if len(s.Places) <= few {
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
