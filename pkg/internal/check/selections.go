package check

import (
	"fmt"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// shift is the first few of what a selection loses, and of the other objects that it gains.
// Finding them passes over no more places than the two sides share.
type shift struct{ lost, gained []*place.Place }

func newShift(before, after *match.Selection) shift {
	return shift{
		lost:   firstFew(before.Places, func(p *place.Place) bool { return !after.Has(p) }),
		gained: firstFew(after.Places, func(p *place.Place) bool { return !before.HasObject(p.Object) }),
	}
}

// selections finds the selectors that select something else after the change.
func (c *checker) selections() {
	byKind := map[string]map[string]bool{}
	changedIn := func(kind string) map[string]bool {
		if byKind[kind] == nil {
			keys := map[string]bool{}
			for _, p := range c.after.Subjects(kind) {
				for change := range p.Changes() {
					keys[change.Key] = true
				}
			}
			byKind[kind] = keys
		}
		return byKind[kind]
	}
	var shifts match.Memo[[2]*match.Selection, shift]
	for _, o := range c.objects {
		for _, p := range o.Places {
			if p.Selects == "" || p.Fault != "" || !p.Before.Empty() && p.After.Empty() {
				continue
			}
			if !p.Changed() && !slices.ContainsFunc(p.After.Keys(), func(key string) bool { return changedIn(p.Selects)[key] }) {
				continue
			}
			before, after := c.before.Of(p, onTemplates(p.Before)), c.after.Of(p, onTemplates(p.After))
			if p.Role == place.OwnSelector && !p.Refers() {
				c.newOverlaps(p, before, after)
				continue
			}
			s := shifts.Of(before, [2]*match.Selection{before, after}, func() shift { return newShift(before, after) })
			c.shifted(p, s, len(before.Places) > 0)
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

func (c *checker) shifted(p *place.Place, s shift, selectedAny bool) {
	causes := func(subjects []*place.Place) []cause {
		return changedKeys(slices.Concat(p.Before.Keys(), p.After.Keys()), append(slices.Clip(subjects), p)...)
	}
	whose := ""
	if p.Selects == place.Pods {
		whose = "the pods of "
	}
	if len(s.lost) > 0 {
		fix := "Change the selector to match, or leave the key alone (overwrite: false, or exclude)"
		switch {
		case !c.byRules:
			fix = "If that is not meant, keep the label or change the selector with it"
		case p.Kept != "":
			fix = "It was not edited because " + p.Kept + ". " + fix
		case p.Refers() && !p.Reached && !p.Off:
			fix = "Let it follow with includeSelectors, or leave the key alone (overwrite: false, or exclude)"
		}
		c.add(p.Finding(finding.SelectorLosesPods),
			fmt.Sprintf("the selector %s stops selecting %s%s", p.After, whose, names(s.lost)), fix, causes(s.lost)...)
	}
	if len(s.gained) > 0 && selectedAny && p.Refers() {
		c.add(p.Finding(finding.SelectorGainsPods),
			fmt.Sprintf("the selector %s starts selecting %s%s", p.After, whose, names(s.gained)),
			"If that is not meant, select by a label that only the right pods have", causes(s.gained)...)
	}
}
