package plan

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// Follow gives each referring selector those of its rules' changes that all its pods have got.
// It returns the objects that it changed.
func Follow(objects []*place.Object, input *match.Index) []*place.Object {
	f := &follower{index: input}
	return changeSelectors(objects, func(p *place.Place) []place.Change {
		if !p.Reached {
			return nil
		}
		wishes := slices.Collect(place.Diff(p.After.Pairs, p.Wanted))
		if len(wishes) == 0 {
			return nil
		}
		pods, reason := f.podsOf(p)
		if p.Kept = reason; reason != "" {
			return nil
		}
		return slices.DeleteFunc(wishes, func(c place.Change) bool {
			switch {
			case slices.Contains(p.MatchLabelKeys, c.Key):
				p.Kept = "it lists " + c.Key + " in matchLabelKeys"
			case !f.allHave(pods, c):
				p.Kept = "not all of its pods get the change to " + c.Key
			default:
				return false
			}
			return true
		})
	})
}

// changeSelectors applies what changesOf gives for each referring selector that may be edited.
func changeSelectors(objects []*place.Object, changesOf func(*place.Place) []place.Change) []*place.Object {
	var changed []*place.Object
	for _, o := range objects {
		touched := false
		for _, p := range o.Places {
			if !p.Refers() || p.Off || p.Fault != "" {
				continue
			}
			if changes := changesOf(p); len(changes) > 0 {
				p.After.Pairs, touched = p.After.Pairs.Changed(changes), true
			}
		}
		if touched {
			changed = append(changed, o)
		}
	}
	return changed
}

// follower remembers its conclusions, since many selectors may select the same many pods.
type follower struct {
	index      *match.Index
	overridden match.Memo[*match.Selection, bool]
	agreed     match.Memo[question, bool]
}

type question struct {
	pods   *match.Selection
	change place.Change
}

// podsOf returns what the selector selected in the input, or why it must be left alone.
func (f *follower) podsOf(p *place.Place) (pods *match.Selection, reason string) {
	switch {
	case len(p.Before.Pairs) == 0:
		return nil, "it has no label to match, and giving it one would narrow it"
	case !p.Scope.OnlyNames(p.Object.ID.Namespace):
		return nil, "it names other namespaces"
	}
	if pods = f.index.Of(p, p.Before); len(pods.Places) == 0 {
		return nil, "it selects no pods of the input"
	}
	if f.overridden.Of(pods, pods, func() bool {
		return slices.ContainsFunc(pods.Places, func(pod *place.Place) bool { return pod.Object.IsCustom() && !pod.Owned })
	}) {
		return nil, "it selects pods whose operator may override the label"
	}
	return pods, ""
}

func (f *follower) allHave(pods *match.Selection, change place.Change) bool {
	return f.agreed.Of(pods, question{pods, change}, func() bool {
		return !slices.ContainsFunc(pods.Places, func(pod *place.Place) bool { return !change.HoldsIn(pod.After.Pairs) })
	})
}
