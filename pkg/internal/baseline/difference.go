package baseline

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// Difference is a locked place that an apply would change.
type Difference struct {
	// One of Old and New is nil when the claim, volume or term that holds the place comes or goes.
	Old, New *place.Place
	// Live is what New must hold for the update to be accepted.
	Live place.State
	// ByKeptSelector is set on a template that is held only by a selector that the server defaulted.
	ByKeptSelector bool
}

// Differences compares the After of New with Old.
func (t Twins) Differences() []Difference {
	if t.New.MadeAnew {
		return nil
	}
	var found []Difference
	paired := map[*place.Place]bool{}
	for _, p := range t.New.Places {
		if !t.locks(p) {
			continue
		}
		old := t.OldPlace(p)
		paired[old] = true
		switch {
		case old == nil:
			if mayBeAdded := p.Lock == place.OnceSet || p.Lock == place.UnlessGated && t.Old.Gated; !mayBeAdded && t.matters(p) {
				found = append(found, Difference{New: p})
			}
		case old.Fault == "" && old.Revision == p.Revision:
			if live := t.mustHold(old, p); !live.Equal(p.After) {
				found = append(found, Difference{Old: old, New: p, Live: live})
			}
		}
	}
	for _, old := range t.Old.Places {
		if t.locks(old) && !paired[old] && t.matters(old) {
			found = append(found, Difference{Old: old})
		}
	}
	return append(found, t.keptSelectorDifference()...)
}

func (t Twins) locks(p *place.Place) bool {
	return p.Lock != place.Open && p.Fault == "" && (p.Lock != place.UnlessSuspended || !t.Old.Suspended)
}

// matters reports whether a place that exists on one side only is a refusal worth its own line.
// Custom kinds have rules of their own for the elements of their lists.
func (t Twins) matters(p *place.Place) bool {
	return !t.New.IsCustom() && !p.IsAnnotations && (p.Role == place.ClaimTemplate || p.Before.Exists())
}

// mustHold returns the live state, less what the server added to it or lets change.
func (t Twins) mustHold(old, next *place.Place) place.State {
	live := old.Before
	switch {
	case t.Old.Is("batch", "Job") && !t.Old.ManualSelector && !old.IsAnnotations:
		return t.withoutGenerated(old, next)
	case next.Role == place.OwnSelector && t.New.Group == "apps" && t.New.ID.APIVersion != "apps/v1" && !next.After.Exists():
		// The versions before apps/v1 default the selector.
		return next.After
	case old.Lock == place.UnlessGated && t.Old.Gated && old.IsLabelSelector():
		kept, has := live.Expressions(), next.After.Expressions()
		isPreference := old.Path.Parent().Last() == "preference"
		if isPreference || len(has) >= len(kept) && live.SameExpressions(place.State{Selector: &place.Selector{Expressions: has[:len(kept)]}}) {
			return next.After
		}
	case old.Lock == place.UnlessGated && t.Old.Gated:
		live.Pairs = next.After.Pairs.With(live.Pairs)
	}
	return live
}

// withoutGenerated drops a Job's generated selector and labels. An apply keeps them, and they
// must never be copied into a manifest: creating the Job anew would be refused.
func (t Twins) withoutGenerated(old, next *place.Place) place.State {
	live := old.Before
	switch old.Role {
	case place.OwnSelector:
		if next.After.Empty() || next.After.Equal(live) {
			return next.After
		}
		return place.State{}
	case place.PodTemplate:
		agreeing := next.After.Pairs.Without(func(key string) bool {
			value := next.After.Pairs.Get(key)
			return !place.IsJobKey(key) || value != live.Pairs.Get(key) && value != t.New.ID.Name
		})
		live.Pairs = live.Pairs.Without(place.IsJobKey).With(agreeing)
	}
	return live
}

// keptSelectorDifference covers a ReplicationController whose selector was copied from its first template.
func (t Twins) keptSelectorDifference() []Difference {
	selector, template := t.New.Find(place.OwnSelector), t.New.Find(place.PodTemplate)
	if t.Old.SelectorOrigin == place.Written || selector == nil || template == nil {
		return nil
	}
	oldSelector, oldTemplate := t.OldPlace(selector), t.OldPlace(template)
	if oldSelector == nil || oldTemplate == nil || !selector.After.Empty() && t.Old.SelectorOrigin == place.Defaulted {
		return nil
	}
	kept := oldSelector.Before.Pairs
	if len(kept) == 0 {
		kept = oldTemplate.Before.Pairs
	}
	live := place.State{Pairs: template.After.Pairs.With(kept.Without(selector.After.Pairs.Has))}
	if live.Equal(template.After) {
		return nil
	}
	return []Difference{{Old: oldTemplate, New: template, Live: live, ByKeptSelector: true}}
}

// ClaimsReordered reports whether a StatefulSet has its claim templates in another order, which
// is refused too.
func (t Twins) ClaimsReordered() bool {
	names := func(o *place.Object) []string {
		var list []string
		for _, p := range o.Places {
			if p.Role == place.ClaimTemplate && p.Lock == place.Always && !p.IsAnnotations {
				list = append(list, p.Path.ByName())
			}
		}
		return list
	}
	if !t.New.Is("apps", "StatefulSet") || t.New.MadeAnew {
		return false
	}
	before, after := names(t.Old), names(t.New)
	return !slices.Equal(before, after) && slices.Equal(slices.Sorted(slices.Values(before)), slices.Sorted(slices.Values(after)))
}
