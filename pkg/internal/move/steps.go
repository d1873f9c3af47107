package move

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/finding"
)

// The steps, in order.
const (
	addLabels = iota
	bridgeSelectors
	setLabels
	setSelectors
	removeHelpers
	stepCount
)

var titles = [stepCount]string{
	addLabels:       "Add labels beside the old ones",
	bridgeSelectors: "Switch selectors",
	setLabels:       "Set the new labels",
	setSelectors:    "Switch selectors",
	removeHelpers:   "Remove what was needed on the way",
}

// schedule collects the writes of each step.
type schedule struct {
	writes [stepCount]map[writeKey]*Write
}

type writeKey struct {
	target    *target
	recreates bool
}

func (s *schedule) add(step int, t *target, p *Place, from, to Value) {
	if from.Equal(to) {
		return
	}
	key := writeKey{t, p.Immutable}
	if s.writes[step] == nil {
		s.writes[step] = map[writeKey]*Write{}
	}
	if s.writes[step][key] == nil {
		s.writes[step][key] = &Write{Object: t.Object, Deployer: t.deployer}
	}
	write := s.writes[step][key]
	write.Changes, write.Rolls = append(write.Changes, Change{p, from, to}), write.Rolls || t.inPods(p)
}

// steps turns the routes into writes.
func (w *world) steps() (steps []Step, refusals []finding.Finding) {
	var all schedule
	routed := map[*Place]bool{}
	for _, s := range w.subjects {
		if budgets := s.underTwoBudgets(); budgets != nil {
			return nil, []finding.Finding{budgetsOverlap(s, budgets)}
		}
		routed[s.place] = true
		for from, step := range []int{addLabels, setLabels, removeHelpers} {
			all.add(step, s.target, s.place, Value{Pairs: s.at(stage(from))}, Value{Pairs: s.at(stage(from + 1))})
		}
	}
	for _, r := range w.readers {
		routed[r.place] = true
		first, second := bridgeSelectors, setSelectors
		// A selector in a pod template goes out with the rollout that it must hold for.
		if r.target.inPods(r.place) {
			first, second = setLabels, removeHelpers
		}
		all.add(first, r.target, r.place, r.live, r.between)
		all.add(second, r.target, r.place, r.between, r.final)
	}
	for _, t := range w.targets {
		for _, p := range t.Places {
			if final, changes := t.final[p]; changes && !routed[p] {
				all.add(all.stepFor(t, p), t, p, p.Get(t.Object.Object), final)
			}
		}
	}
	for step, writes := range all.writes {
		ordered, refusals := w.order(step, writes)
		if refusals != nil {
			return nil, refusals
		}
		if len(ordered) > 0 {
			steps = append(steps, Step{titles[step], ordered})
		}
	}
	return steps, nil
}

// stepFor places a change that no reader depends on.
func (s *schedule) stepFor(t *target, p *Place) int {
	recreate := writeKey{t, true}
	switch {
	case p.Immutable && s.writes[bridgeSelectors][recreate] == nil && s.writes[setSelectors][recreate] != nil:
		return setSelectors
	case p.Immutable, p.Role == KeyName && !t.inPods(p):
		return bridgeSelectors
	}
	return setLabels
}

// order sorts the writes of a step so that the state after each is safe.
func (w *world) order(step int, writes map[writeKey]*Write) (ordered []*Write, refusals []finding.Finding) {
	var pending []*Write
	for _, recreates := range []bool{false, true} {
		for _, t := range w.targets {
			if write := writes[writeKey{t, recreates}]; write != nil {
				pending = append(pending, write)
			}
		}
	}
	if step != bridgeSelectors && step != setSelectors {
		return w.affinityFirst(pending), nil
	}
	state := w.newSwitching(step)
	for len(pending) > 0 {
		count := len(pending)
		refusals = nil
		pending = slices.DeleteFunc(pending, func(write *Write) bool {
			blocked := state.try(write)
			if blocked == nil {
				ordered = append(ordered, write)
			}
			refusals = append(refusals, blocked...)
			return blocked == nil
		})
		if len(pending) == count {
			return nil, refusals
		}
	}
	return ordered, nil
}

// affinityFirst puts a template whose affinity changes before the pods that it selects: the new selector holds for
// their old labels too, but the old not for their new. Of two that select each other, one is a request late.
func (w *world) affinityFirst(writes []*Write) (ordered []*Write) {
	writeOf, placed := map[*Place]*Write{}, map[*Write]bool{}
	for _, write := range writes {
		for _, c := range write.Changes {
			writeOf[c.Place] = write
		}
	}
	var place func(*Write)
	place = func(write *Write) {
		if write == nil || placed[write] {
			return
		}
		placed[write] = true
		if pods := w.templates[w.byKey[write.Object.Key]]; pods != nil {
			for _, r := range pods.readers {
				place(writeOf[r.place])
			}
		}
		ordered = append(ordered, write)
	}
	for _, write := range writes {
		place(write)
	}
	return ordered
}
