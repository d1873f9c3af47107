package check

import (
	"fmt"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/model"
	"github.com/krm-labels/krm-labels/pkg/internal/plan"
)

// shifted reports what a selector loses, misses for a while, or gains.
func (r relations) shifted(u model.Update, s match.Shift) {
	p := s.New
	// That is selector-emptied.
	if r.ByRules && !r.HasBaseline && !s.Old.State.Empty() && p.State.Empty() {
		return
	}
	causes := func(subjects []*match.Subject) []cause {
		keys := slices.Concat(s.Old.Query().Selector.Keys(), p.Query().Selector.Keys())
		return append(causesIn(keys, subjects...), causesAt(s.Old, p)...)
	}
	// A guessed selector often has the same labels as its own object, which it does not mean.
	isOther := func(lost *match.Subject) bool { return !p.IsGuess() || lost.Place != u.After.Labels() }
	if stranded := firstFew(s.Lost.And(r.world.Refused()), nil); len(stranded) > 0 {
		r.add(p.Finding(finding.SelectorLosesPods),
			fmt.Sprintf("this update would be accepted while that of %s is refused, which leaves the %s without those pods",
				stranded[0].Place.Object.ID, p.Object.ID.Kind),
			"Apply nothing until the refusal is cured, as with `krm-labels pin`")
	} else if lost := firstFew(s.Lost, isOther); len(lost) > 0 {
		r.add(p.Finding(finding.SelectorLosesPods), fmt.Sprintf("the selector %s stops selecting %s", p.State, names(lost)), r.lossFix(u, s, lost[0]), causes(lost)...)
	}
	// A pod's own selector is replaced together with that pod.
	if missed := firstFew(s.Missed, nil); len(missed) > 0 && !p.InPodSpec {
		r.add(p.Finding(finding.SelectorCutover),
			fmt.Sprintf("the selector %s takes effect at once, and misses %s that are running until the rollout has replaced them", p.State, names(missed)),
			r.cutoverFix(s, missed[0]), causes(missed)...)
	}
	if gained := r.gained(u, s); len(gained) > 0 {
		r.add(p.Finding(finding.SelectorGainsPods), fmt.Sprintf("the selector %s starts selecting %s", p.State, names(gained)),
			"If that is not meant, select by a label that only the right ones have", causes(gained)...)
	}
}

// gained leaves out what is usually the very purpose of a label: a selector's first match, and a new
// object that fits one. But a role's first match grants rights, and a Service's traffic is harmed by
// a Job, or by a workload whose author does not see the Service.
func (r relations) gained(u model.Update, s match.Shift) []*match.Subject {
	if s.Gained.Empty() || s.New.IsGuess() || s.Before.Empty() && s.New.Selects != "ClusterRole" {
		return nil
	}
	if gained := firstFew(s.Gained.And(r.world.Existed()), nil); len(gained) > 0 || !u.After.Is("", "Service") {
		return gained
	}
	if replacesPruned := !s.Before.Within(r.world.Remaining()); replacesPruned {
		return nil
	}
	isBatch := func(pods *match.Subject) bool { return pods.Place.Object.Group == "batch" }
	return firstFew(s.Gained, func(pods *match.Subject) bool { return u.OnlyLive || isBatch(pods) && !isBatch(s.Before.First()) })
}

func (r relations) lossFix(u model.Update, s match.Shift, lost *match.Subject) string {
	p := s.New
	unmet := p.Query().Selector.Unmet(lost.After)
	note, reached := &plan.Note{}, false
	if change := r.changes()[p.Object.Traits]; change != nil {
		note, reached = change.Note(p), change.Reached(p)
	}
	switch {
	case lost.Deleted:
		return "Delete the Service too, or keep its workload in the input"
	case len(unmet) == 0 && lost.Place.Object.NeverRolls:
		return "That workload does not replace its pods by itself. Keep the old selector, as `krm-labels pin` does, until they have been replaced"
	case len(unmet) > 0 && p.Refers() && r.releaseLike(unmet[0]) && lost.After.Has(unmet[0]):
		return takeOut(p, unmet[0]) + ", since it changes with each release"
	case u.OnlyLive:
		return "It is live and not in the input. Keep the label, as `krm-labels pin` does, or change the selector first"
	case !r.ByRules:
		return "If that is not meant, keep the label, as `krm-labels pin` does, or select by labels that the old and the new have in common"
	case note.Kept != "":
		return "It was not edited because " + note.Kept + ". Change the selector to match, or leave the key alone (overwrite: false, or exclude)"
	case p.Refers() && !reached && !p.Off:
		return "Take the key out of the selector, or leave it alone (overwrite: false, or exclude), or before the first apply let the selector follow with includeSelectors"
	}
	return "Change the selector to match, or leave the key alone (overwrite: false, or exclude)"
}

func (r relations) cutoverFix(s match.Shift, missed *match.Subject) string {
	unmet := s.New.Query().Selector.Unmet(missed.Before)
	if len(unmet) > 0 && missed.Before.Has(unmet[0]) {
		return takeOut(s.New, unmet[0]) + ", since no pod can have both values. `krm-labels pin` does that or keeps the old value"
	}
	return "Give the pods the label first and change the selector in a later release; `krm-labels pin` makes the first of the two"
}

// pinnedLosses names the pods that a selector has in the input, and no longer has once pinned.
func (c *checker) pinnedLosses() {
	reported := map[[2]string]bool{}
	for _, f := range c.findings {
		if f.Code == finding.SelectorLosesPods {
			reported[[2]string{f.Object.String(), f.Field}] = true
		}
	}
	world := match.NewWorld(c.set.Updates())
	for _, u := range world.Updates {
		for _, s := range world.Shifts(u) {
			f := s.New.Finding(finding.SelectorLosesPods)
			if lost := firstFew(s.Lost, nil); len(lost) > 0 && !reported[[2]string{f.Object.String(), f.Field}] {
				c.add(f, fmt.Sprintf("once pinned, the selector %s stops selecting %s", s.New.State, names(lost)),
					"If it must have them now, select by a label that their running pods have")
			}
		}
	}
}
