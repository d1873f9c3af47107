package check

import (
	"fmt"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// overlapQuestion is the key under which the rivals of a selector are remembered.
type overlapQuestion struct {
	before, after *match.Selection
	namespace     string
}

// overlaps finds workloads that select each other's pods. With no change to go by, it takes
// only those in the very same namespace.
func (c *checker) overlaps() {
	for _, o := range c.objects {
		for _, p := range o.Places {
			if isWorkloadSelector(p) {
				q := overlapQuestion{after: c.after.Of(p, p.After), namespace: o.ID.Namespace}
				c.overlap(p, q, "also selects", func(rival *place.Object) bool { return rival.ID.Namespace == q.namespace })
			}
		}
	}
}

// newOverlaps finds those that a run caused.
func (c *checker) newOverlaps(p *place.Place, before, after *match.Selection) {
	if !c.standing && isWorkloadSelector(p) && slices.ContainsFunc(after.Places, func(t *place.Place) bool { return t.Object != p.Object }) {
		c.overlap(p, overlapQuestion{before: before, after: after}, "starts selecting", func(rival *place.Object) bool {
			return !before.HasObject(rival)
		})
	}
}

func (c *checker) overlap(p *place.Place, q overlapQuestion, verb string, counts func(*place.Object) bool) {
	rivals := c.rivals.Of(q.after, q, func() (rivals []*place.Place) {
		// One more than firstFew gives, since the selector's own object may be among them.
		for _, template := range c.workloads.Of(q.after, q.after, func() []*place.Place { return workloadsIn(q.after) }) {
			if counts(template.Object) {
				if rivals = append(rivals, template); len(rivals) > namesShown+1 {
					break
				}
			}
		}
		return rivals
	})
	others := firstFew(rivals, func(rival *place.Place) bool { return anyVersion(rival.Object) != anyVersion(p.Object) })
	if len(others) > 0 {
		c.add(p.Finding(finding.SelectorOverlaps), fmt.Sprintf("the selector %s %s the pods of %s", p.After, verb, names(others)),
			"Give each workload a label of its own, and select by it", changedKeys(p.After.Keys(), append(others, p)...)...)
	}
}

// isWorkloadSelector is false for an object with a controller, such as a Deployment's ReplicaSet.
func isWorkloadSelector(p *place.Place) bool {
	return p.Role == place.OwnSelector && !p.Inferred && !p.Refers() && !p.After.Empty() && !p.Object.Controlled
}

// workloadsIn keeps one template of each object that has a selector of its own. Two versions of
// one object count once.
func workloadsIn(pods *match.Selection) (kept []*place.Place) {
	seen := map[finding.Object]bool{}
	for _, template := range pods.Places {
		if id := anyVersion(template.Object); !seen[id] && slices.ContainsFunc(template.Object.Places, func(p *place.Place) bool {
			return isWorkloadSelector(p) && slices.Contains(p.Templates, template)
		}) {
			seen[id], kept = true, append(kept, template)
		}
	}
	return kept
}

func anyVersion(o *place.Object) finding.Object {
	id := o.ID
	id.APIVersion = o.Group
	return id
}
