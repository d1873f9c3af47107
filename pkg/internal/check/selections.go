package check

import (
	"fmt"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// shift is how a selection changes. Many selectors may share one.
type shift struct {
	lost []*place.Place
	// gained has what belongs to objects that were not selected before, and rivals the workloads among it.
	gained, rivals []*place.Place
}

func newShift(before, after *match.Selection) *shift {
	s := &shift{}
	stays, wasSelected := map[*place.Place]bool{}, map[*place.Object]bool{}
	for _, p := range before.Places {
		wasSelected[p.Object] = true
	}
	for _, p := range after.Places {
		if stays[p] = true; !wasSelected[p.Object] {
			s.gained = append(s.gained, p)
		}
	}
	for _, p := range before.Places {
		if !stays[p] {
			s.lost = append(s.lost, p)
		}
	}
	s.rivals = workloadsAmong(s.gained)
	return s
}

// selections finds the selectors that select something else after the change.
func (c *checker) selections() {
	type kindKey struct{ kind, key string }
	changed := map[kindKey]bool{}
	for _, o := range c.objects {
		for _, p := range o.Places {
			if kind := match.KindOf(p); kind != "" {
				for change := range p.Changes() {
					changed[kindKey{kind, change.Key}] = true
				}
			}
		}
	}
	shifts := map[[2]*match.Selection]*shift{}
	for _, o := range c.objects {
		for _, p := range o.Places {
			if p.Selects == "" || p.Fault != "" || !p.Before.Empty() && p.After.Empty() {
				continue
			}
			if !p.Changed() && !slices.ContainsFunc(p.After.Keys(), func(key string) bool { return changed[kindKey{p.Selects, key}] }) {
				continue
			}
			sides := [2]*match.Selection{c.before.Of(p, onTemplates(p.Before)), c.after.Of(p, onTemplates(p.After))}
			if shifts[sides] == nil {
				shifts[sides] = newShift(sides[0], sides[1])
			}
			c.shifted(p, shifts[sides], len(sides[0].Places) > 0)
		}
	}
}

// onTemplates drops the keys that only running pods have, so that a Service for one pod of a
// StatefulSet is seen to select its template.
func onTemplates(selector place.State) place.State {
	if rest := selector.Pairs.Without(place.IsControllerKey); len(rest) > 0 {
		selector.Pairs = rest
	}
	return selector
}

func (c *checker) shifted(p *place.Place, s *shift, selectedAny bool) {
	if p.Role == place.OwnSelector && !p.Refers() {
		if !c.standing && isWorkloadSelector(p, p.After) {
			c.overlap(p, s.rivals, "starts selecting")
		}
		return
	}
	causes := func(subjects []*place.Place) []cause {
		return changedKeys(slices.Concat(p.Before.Keys(), p.After.Keys()), append(slices.Clone(sample(subjects)), p)...)
	}
	whose := ""
	if p.Selects == place.Pods {
		whose = "the pods of "
	}
	if len(s.lost) > 0 {
		fix := "Change the selector to match, or leave the key alone (overwrite: false, or exclude)"
		switch {
		case c.standing:
			fix = "If that is not meant, keep the label or change the selector with it"
		case p.Kept != "":
			fix = "It was not edited because " + p.Kept + ". " + fix
		case p.Refers() && !p.Reached && !p.Off:
			fix = "Let it follow with includeSelectors, or leave the key alone (overwrite: false, or exclude)"
		}
		c.add(p.Finding(finding.SelectorLosesPods),
			fmt.Sprintf("the selector %s stops selecting %s%s", p.After, whose, names(s.lost, len(s.lost))), fix, causes(s.lost)...)
	}
	if len(s.gained) > 0 && selectedAny && p.Refers() {
		c.add(p.Finding(finding.SelectorGainsPods),
			fmt.Sprintf("the selector %s starts selecting %s%s", p.After, whose, names(s.gained, len(s.gained))),
			"If that is not meant, select by a label that only the right pods have", causes(s.gained)...)
	}
}
