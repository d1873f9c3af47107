package plan

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/baseline"
	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// Pin puts the locked places of the objects back as their live twins have them.
func Pin(objects []*place.Object, twins []baseline.Twins) {
	twinOf := map[*place.Object]baseline.Twins{}
	for _, pair := range twins {
		twinOf[pair.New] = pair
		for _, d := range pair.Differences() {
			// What exists on one side only is no matter of labels.
			if d.Old != nil && d.New != nil {
				d.New.After = d.Live
			}
		}
		restoreTemplates(pair)
	}
	f := &follower{index: match.NewSides(objects).Before}
	changeSelectors(objects, func(p *place.Place) []place.Change {
		if p.Lock != place.Open {
			return nil
		}
		changes := f.repin(p)
		if len(p.Before.Expressions()) > 0 || len(p.Before.Pairs.Changed(changes)) > 0 {
			return changes
		}
		// Nothing is left that its pods share, so it goes back to those that it has now.
		if pair, isLive := twinOf[p.Object]; isLive {
			if live := pair.OldPlace(p); live != nil && len(live.Before.Pairs) > 0 {
				return slices.Collect(place.Diff(p.Before.Pairs, live.Before.Pairs))
			}
		}
		return nil
	})
}

// restoreTemplates puts back the template labels that the live selector needs, and no others.
func restoreTemplates(pair baseline.Twins) {
	for _, selector := range pair.New.Places {
		if selector.Role != place.OwnSelector || selector.Inferred || pair.New.MadeAnew {
			continue
		}
		live := pair.OldPlace(selector)
		for _, template := range selector.Templates {
			old := pair.OldPlace(template)
			if old == nil || live == nil || !live.Before.Equal(selector.After) {
				continue
			}
			var changes []place.Change
			for _, key := range selector.After.Unmet(template.After.Pairs) {
				value, has := old.Before.Pairs.Lookup(key)
				changes = append(changes, place.Change{Key: key, New: value, Has: has})
			}
			template.After.Pairs = template.After.Pairs.Changed(changes)
		}
	}
}

// repin keeps a referring selector on its pods. It takes a key's new value where they agree on
// one, and otherwise does without the key.
func (f *follower) repin(p *place.Place) []place.Change {
	pods, reason := f.podsOf(p)
	if reason != "" {
		return nil
	}
	var changes []place.Change
	for _, pair := range p.Before.Pairs {
		if f.allHave(pods, place.Change{Key: pair.Key, New: pair.Value, Has: true}) {
			continue
		}
		c := place.Change{Key: pair.Key}
		if c.New, c.Has = pods.Places[0].After.Pairs.Lookup(pair.Key); !f.allHave(pods, c) {
			c.New, c.Has = "", false
		}
		changes = append(changes, c)
	}
	return changes
}
