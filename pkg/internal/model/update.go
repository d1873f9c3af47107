package model

import (
	"cmp"
	"slices"
)

// Update is one object in two states of the world. It is the same object twice where nothing happens to it.
type Update struct {
	// Before is nil for a new object, and After for one that is deleted.
	Before, After *Object
	// Namespace is where the object lives, which only one of the two may tell. Empty may be any.
	Namespace string
	// Refused is set when the API server refuses the update. After is then Before.
	Refused bool
	// OnlyLive is set for an object that the input lacks.
	OnlyLive bool
	// Running is set when Before is known to be live, and its pods stay until new ones replace them.
	Running bool

	// counterparts has the place of Before for each of After, where they are no copies of one object.
	counterparts []*Place
}

// NewUpdate pairs the places of the two. Elements of lists go by name, or else by position.
func NewUpdate(before, after *Object) Update {
	u := Update{Before: before, After: after}
	u.Namespace = cmp.Or(u.Latest().ID.Namespace, cmp.Or(before, after).ID.Namespace)
	if before == nil || after == nil || before.Traits == after.Traits {
		return u
	}
	if slices.EqualFunc(before.Places, after.Places, func(a, b *Place) bool { return slices.Equal(a.Path, b.Path) }) {
		u.counterparts = before.Places
		return u
	}
	byName := make(map[string]*Place, len(before.Places))
	for _, p := range before.Places {
		byName[p.Path.ByName()] = p
	}
	u.counterparts = make([]*Place, len(after.Places))
	for i, p := range after.Places {
		u.counterparts[i] = byName[p.Path.ByName()]
	}
	return u
}

// Latest returns After, or Before for an object that is deleted.
func (u Update) Latest() *Object { return cmp.Or(u.After, u.Before) }

// IsCopy reports whether After was made from Before by With, so that their places correspond one by one.
func (u Update) IsCopy() bool {
	return u.Before != nil && u.After != nil && u.Before.Traits == u.After.Traits
}

// BeforePlace returns the earlier state of a place of After or of a copy of it, or nil.
func (u Update) BeforePlace(p *Place) *Place {
	switch {
	case u.Before == nil:
		return nil
	case u.counterparts == nil:
		return u.Before.Places[p.Index]
	}
	return u.counterparts[p.Index]
}
