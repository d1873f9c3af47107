package move

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/kinds"
	"github.com/krm-labels/krm-labels/pkg/internal/model"
)

// switching is the state within a step that switches selectors one by one.
type switching struct {
	*world
	// when is the stage that the subjects are at.
	when     stage
	byPlace  map[*Place]*reader
	switched map[*Place]bool
	// adopters has the workloads by a label that their selector needs, or by their namespace alone if it needs none.
	adopters map[label][]*target
	// dependents are by controller, or by their namespace alone if they have none.
	dependents map[Key][]*target
	selectors  map[*Place]Value
}

type label struct{ namespace, key, value string }

func (w *world) newSwitching(step int) *switching {
	s := &switching{
		world: w, when: expanded, byPlace: map[*Place]*reader{}, switched: map[*Place]bool{},
		adopters: map[label][]*target{}, dependents: map[Key][]*target{}, selectors: map[*Place]Value{},
	}
	if step == setSelectors {
		s.when = relabelled
	}
	for _, r := range w.readers {
		s.byPlace[r.place] = r
	}
	var workloads []*target
	for _, t := range w.targets {
		owner, controlled := t.controller()
		if p := t.find(OwnSelector); p != nil && (!controlled || t.Key.GroupKind != ReplicaSet) && !Ended(t.Unstructured) {
			workloads, s.selectors[p] = append(workloads, t), p.Get(t.Object.Object)
		}
		if kind := t.Key.GroupKind; kind == ReplicaSet || kind == ControllerRevision || kind == Pod && !controlled {
			owner.Namespace = t.Key.Namespace
			s.dependents[owner] = append(s.dependents[owner], t)
		}
	}
	for _, t := range workloads {
		p := t.find(OwnSelector)
		s.addAdopter(t, s.ownSelectorOf(t))
		if r := s.byPlace[p]; r != nil {
			s.addAdopter(t, r.during(s.when))
		}
	}
	return s
}

// addAdopter files a workload under the requirement that has the fewest others so far.
func (s *switching) addAdopter(t *target, selector Value) {
	var fewest []label
	for _, e := range selector.requirements() {
		var listed []label
		for _, value := range e.Values {
			listed = append(listed, label{t.Key.Namespace, e.Key, value})
		}
		if e.Operator == model.In && len(listed) > 0 && (fewest == nil || len(s.adopters[listed[0]]) < len(s.adopters[fewest[0]])) {
			fewest = listed
		}
	}
	if fewest == nil {
		fewest = []label{{namespace: t.Key.Namespace}}
	}
	for _, l := range fewest {
		s.adopters[l] = append(s.adopters[l], t)
	}
}

// adopterOf returns another workload that would adopt a dependent of t with these labels, or nil.
func (s *switching) adopterOf(t *target, set labels.Set) *target {
	candidates := slices.Clone(s.adopters[label{namespace: t.Key.Namespace}])
	for _, key := range slices.Sorted(maps.Keys(set)) {
		candidates = append(candidates, s.adopters[label{t.Key.Namespace, key, set[key]}]...)
	}
	for _, other := range candidates {
		if other != t && mayAdopt(other.Key, t.Key) && s.ownSelectorOf(other).Matches(set) {
			return other
		}
	}
	return nil
}

func (s *switching) selectorOf(r *reader) Value {
	if s.switched[r.place] {
		return r.during(s.when)
	}
	return r.during(s.when - 1)
}

func (s *switching) ownSelectorOf(t *target) Value {
	p := t.find(OwnSelector)
	if r := s.byPlace[p]; r != nil {
		return s.selectorOf(r)
	}
	return s.selectors[p]
}

// try makes a write in the state, or returns why it is not safe yet.
func (s *switching) try(write *Write) (blocked []finding.Finding) {
	for _, c := range write.Changes {
		s.switched[c.Place] = true
	}
	t := s.byKey[write.Object.Key]
	switch {
	case write.Changes[0].Place.Immutable:
		blocked = s.recreate(t, write)
	case t.Key.GroupKind == budget:
		for _, subject := range s.byPlace[write.Changes[0].Place].subjects {
			if budgets := subject.overlappingBudgets(s.when, s.selectorOf); budgets != nil {
				blocked = append(blocked, budgetsOverlap(subject, budgets))
			}
		}
	}
	for _, c := range write.Changes {
		s.switched[c.Place] = blocked == nil
	}
	return blocked
}

// recreate checks adoption both ways: a workload takes whatever its selector matches and has no owner, and then scales it down.
func (s *switching) recreate(t *target, write *Write) []finding.Finding {
	selector, pods := t.find(OwnSelector), s.templates[t]
	write.Recreate = &Recreate{Selector: s.ownSelectorOf(t), Claims: t.claimLabels()}
	for _, m := range pods.members {
		if other := s.adopterOf(t, m.labelsAt(s.when)); other != nil {
			return []finding.Finding{t.finding(selector,
				fmt.Sprintf("while it is created again, %s would adopt its pods, which its selector %s matches", other.Key, s.ownSelectorOf(other)),
				"Give that workload a selector that tells the two apart. If each matches the other's pods, replace one by a copy with a new name and selector first")}
		}
	}
	for _, old := range s.dependents[t.Key] {
		if other := s.adopterOf(t, old.GetLabels()); other != nil {
			write.Recreate.Rivals = append(write.Recreate.Rivals, s.ownSelectorOf(other))
		}
	}
	for _, ownerless := range s.dependents[Key{Namespace: t.Key.Namespace}] {
		adoptable := t.Key.GroupKind == Deployment && ownerless.Key.GroupKind == ReplicaSet || t.Key.GroupKind == DaemonSet && ownerless.Key.GroupKind == Pod
		if set := ownerless.GetLabels(); adoptable && write.Recreate.Selector.Matches(set) && !s.selectors[selector].Matches(set) {
			return []finding.Finding{t.finding(selector,
				fmt.Sprintf("with the selector %s it would adopt %s, which has no owner, and stop it", write.Recreate.Selector, ownerless.Key),
				"Delete that first, or choose a selector that does not match it")}
		}
	}
	return nil
}

// mayAdopt reports whether a workload adopts the kind of dependents that another leaves. A Deployment
// leaves and adopts ReplicaSets, the other built-in kinds pods and revisions, and a custom kind anything.
func mayAdopt(adopter, recreated Key) bool {
	return !kinds.IsBuiltInGroup(adopter.Group) || (adopter.GroupKind == Deployment) == (recreated.GroupKind == Deployment)
}
