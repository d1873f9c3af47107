package move

import (
	"fmt"
	"maps"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/finding"
)

// route decides which subjects expand and which get helper labels. It starts with one change for
// each subject, and adds only what a reader needs. Every remedy is applied at most once, so it ends.
func (w *world) route() []finding.Finding {
	for again := true; again; {
		again = false
		for _, r := range w.readers {
			if r.routed() {
				continue
			}
			if !r.stopExpanding() && !r.findHelper() && !r.tryExpanding() && !r.addHelper() {
				return []finding.Finding{r.target.finding(r.place,
					fmt.Sprintf("no selector fits both the old and the new labels of what it selects, on the way from %s to %s", r.live, r.final),
					"Move in two runs: first add a new key to the pods and select by it, then change the rest")}
			}
			again = true
		}
		again = again || w.separateBudgets()
	}
	w.dropNeedlessRollouts()
	return nil
}

// stopExpanding mends a live selector that is wrong about subjects with both their old and their new keys.
func (r *reader) stopExpanding() (stopped bool) {
	if r.holds(r.live, initial) {
		return false
	}
	for _, s := range r.subjects {
		if s.expands && slices.ContainsFunc(s.members, func(m *member) bool { return r.live.Matches(m.labelsAt(expanded)) != r.before[m] }) {
			s.expands, s.mustNotExpand, stopped = false, true, true
		}
	}
	return stopped
}

// tryExpanding expands the reader's subjects if that is enough for it.
func (r *reader) tryExpanding() bool {
	var tried []*subject
	for _, s := range r.subjects {
		if s.changes() && !s.expands && !s.mustNotExpand {
			s.expands, tried = true, append(tried, s)
		}
	}
	if r.routed() {
		return true
	}
	for _, s := range tried {
		s.expands = false
	}
	return false
}

// dropNeedlessRollouts undoes the expanding of subjects that only share a reader with one that needs it.
func (w *world) dropNeedlessRollouts() {
	for _, s := range w.subjects {
		if both := s.at(expanded); !s.expands || !contains(s.live, s.helpers) || maps.Equal(both, s.live) || maps.Equal(both, s.at(relabelled)) {
			continue
		}
		s.expands = false
		if slices.ContainsFunc(s.readers, func(r *reader) bool { return !r.routed() }) || s.underTwoBudgets() != nil {
			s.expands = true
			for _, r := range s.readers {
				r.chooseBetween()
			}
		}
	}
}

// separateBudgets stops the expanding of pods that go from one budget to another.
func (w *world) separateBudgets() (stopped bool) {
	for _, s := range w.subjects {
		if s.expands && s.underTwoBudgets() != nil {
			s.expands, s.mustNotExpand, stopped = false, true, true
		}
	}
	return stopped
}

// underTwoBudgets returns the budgets that overlap on the subject while labels change, and neither before nor after the move.
func (s *subject) underTwoBudgets() []*reader {
	for from := initial; from < finished; from++ {
		for _, when := range []stage{from, from + 1} {
			if budgets := s.overlappingBudgets(when, func(r *reader) Value { return r.during(from) }); budgets != nil {
				return budgets
			}
		}
	}
	return nil
}

func (s *subject) overlappingBudgets(when stage, selectorOf func(*reader) Value) []*reader {
	for _, m := range s.members {
		var budgets []*reader
		var before, after int
		for _, r := range s.readers {
			if r.target.Key.GroupKind != budget {
				continue
			}
			if r.before[m] {
				before++
			}
			if r.after[m] {
				after++
			}
			if selectorOf(r).Matches(m.labelsAt(when)) {
				budgets = append(budgets, r)
			}
		}
		if len(budgets) > max(1, before, after) {
			return budgets
		}
	}
	return nil
}

func budgetsOverlap(s *subject, budgets []*reader) finding.Finding {
	return budgets[0].target.finding(budgets[0].place,
		fmt.Sprintf("it and %s would both select %s on the way, which blocks eviction", budgets[1].target.Key, s.name()),
		"Move in two runs: first take the pods out of one budget, then put them in the other")
}
