package move

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// Step is writes that are made in order. The next step starts when their rollouts have ended.
type Step struct {
	Title  string
	Writes []*Write
}

// Write is one update of one object.
type Write struct {
	Object   *Object
	Deployer Deployer
	Changes  []Change
	// Rolls is set when the write replaces pods.
	Rolls bool
	// Recreate is set when the places are immutable, so that the object is deleted without its dependents and created again.
	Recreate *Recreate
}

// Change is the old and the new value of a place.
type Change struct {
	Place    *Place
	From, To Value
}

// Recreate is what becomes of the dependents of a workload that is created again.
type Recreate struct {
	// Selector is the new one. Old ReplicaSets and revisions that it does not match would be left with no owner.
	Selector Value
	// Rivals are the selectors of other workloads that would adopt some old ReplicaSet or revision.
	Rivals []Value
	// Claims has an entry for each claim template.
	Claims []ClaimLabels
}

// ClaimLabels is the change to the existing claims of a template.
type ClaimLabels struct {
	Template string     `json:"template"`
	Set      labels.Set `json:"set,omitempty"`
	Remove   []string   `json:"remove,omitempty"`
}

// Applied returns a copy of the object with the write's changes. It makes them in last-applied-configuration
// too, by which the next client-side apply knows which keys are its own to remove.
func (w *Write) Applied(u *unstructured.Unstructured) *unstructured.Unstructured {
	u = u.DeepCopy()
	applied := lastApplied(u)
	for _, c := range w.Changes {
		c.Place.Set(u.Object, c.To)
		if applied == nil {
			continue
		}
		// A key that only the live object has, and that stays, is another tool's.
		recorded, next := c.Place.Get(applied), c.To
		if c.Place.Role != KeyName {
			next.Pairs = without(c.To.Pairs, func(key string) bool {
				return !recorded.Pairs.Has(key) && contains(c.From.Pairs, labels.Set{key: c.To.Pairs[key]})
			})
		}
		c.Place.Set(applied, next)
	}
	if applied != nil {
		text, _ := json.Marshal(applied) // It was decoded from JSON.
		u.SetAnnotations(labels.Merge(u.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: string(text) + "\n"}))
	}
	return u
}

// claimLabels works out the labels that a StatefulSet would give new claims: its template's, and its selector's pairs.
func (t *target) claimLabels() (claims []ClaimLabels) {
	if t.Key.GroupKind != StatefulSet {
		return nil
	}
	selector := t.find(OwnSelector)
	for _, p := range t.Places {
		if p.Role != OtherTemplate || p.Path.Last() != "labels" || !hasPrefix(p.Path, keyPath("spec", "volumeClaimTemplates")) {
			continue
		}
		old := labels.Merge(p.Get(t.Object.Object).Pairs, selector.Get(t.Object.Object).Pairs)
		final := labels.Merge(t.finalOf(p).Pairs, t.finalOf(selector).Pairs)
		claims = append(claims, ClaimLabels{
			Template: nameOf(lookup(t.Object.Object, p.Path[:3])), Set: final, Remove: slices.Sorted(maps.Keys(without(old, final.Has))),
		})
	}
	return claims
}
