package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/internal/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// ownSelector judges a selector within its own object.
func (c *checker) ownSelector(p *place.Place) {
	if !p.Role.IsSelector() || p.Fault != "" {
		return
	}
	if !p.Before.Empty() && p.After.Empty() {
		c.add(p.Finding(finding.SelectorEmptied), "removing "+strings.Join(p.Before.Keys(), ", ")+" would leave the selector empty",
			"Set another key in the same run, or exclude the object")
		return
	}
	// Beside an inferred template the selector is a guess, good enough only to see it break.
	if p.Role != place.OwnSelector || p.Inferred && c.standing {
		return
	}
	if problem, fix := presenceProblem(p); problem != "" && (c.standing || p.Changed()) {
		c.add(p.Finding(finding.SelectorMismatch), problem, fix)
		return
	}
	for _, template := range p.Templates {
		if template.Fault != "" || !c.standing && !p.Changed() && !template.Changed() {
			continue
		}
		unmet := p.After.Unmet(template.After.Pairs)
		verb := "does not match"
		if !c.standing {
			already := p.Before.Unmet(template.Before.Pairs)
			verb, unmet = "would stop matching", slices.DeleteFunc(unmet, func(key string) bool {
				_, found := slices.BinarySearch(already, key)
				return found
			})
		}
		if len(unmet) > 0 {
			f := p.Finding(finding.SelectorMismatch)
			f.Key = unmet[0]
			c.add(f, fmt.Sprintf("the selector %s %s on %s", verb, template.Path, strings.Join(unmet, ", ")), c.mismatchFix(p, unmet[0]))
		}
	}
}

// presenceProblem knows where the API server demands a selector, and where it forbids one.
func presenceProblem(p *place.Place) (problem, fix string) {
	o := p.Object
	isJob := o.Is("batch", "Job")
	generated := !slices.ContainsFunc(p.After.Keys(), func(key string) bool { return !place.IsJobKey(key) })
	switch {
	case o.Is("batch", "CronJob") && p.After.Exists():
		return "a CronJob may not have a selector", "Take it out"
	case isJob && !o.ManualSelector && !generated:
		return "a Job may have a selector only with manualSelector: true", "Take it out"
	case len(p.Templates) == 0:
	case isJob && o.ManualSelector && !p.After.Exists(), o.ID.APIVersion == "apps/v1" && p.After.Empty():
		return "the workload has no selector", "Write one, or let a rule with includeSelectors create it"
	}
	return "", ""
}

func (c *checker) mismatchFix(p *place.Place, key string) string {
	switch {
	case c.standing:
		return "Make the template's labels meet the selector"
	case p.Inferred:
		return "Leave the key alone (overwrite: false, or exclude), or teach the selector under places:"
	case len(changedKeys([]string{key}, p)) > 0:
		return "Leave includeTemplates on, and let no later rule change the key in the template alone"
	case p.After.Pairs.Has(key):
		return "Leave the key alone (overwrite: false, or exclude), or change the selector too with includeSelectors"
	}
	return "Leave the key alone (overwrite: false, or exclude), or edit the selector's matchExpressions"
}

// overlaps finds workloads that select each other's pods. With no change to go by, it takes
// only those in the very same namespace, and not two versions of one object.
func (c *checker) overlaps() {
	type question struct {
		pods      *match.Selection
		namespace string
	}
	answers := map[question][]*place.Place{}
	for _, o := range c.objects {
		for _, p := range o.Places {
			if !isWorkloadSelector(p, p.After) {
				continue
			}
			q := question{c.after.Of(p, p.After), o.ID.Namespace}
			rivals, known := answers[q]
			if !known {
				rivals = slices.DeleteFunc(workloadsAmong(q.pods.Places), func(rival *place.Place) bool {
					return rival.Object.ID.Namespace != q.namespace
				})
				answers[q] = rivals
			}
			c.overlap(p, rivals, "also selects")
		}
	}
}

// isWorkloadSelector is false for an object with a controller, such as a Deployment's ReplicaSet.
func isWorkloadSelector(p *place.Place, state place.State) bool {
	return p.Role == place.OwnSelector && !p.Inferred && !p.Refers() && !state.Empty() && !p.Object.Controlled
}

// workloadsAmong keeps one template of each object that has a selector of its own.
func workloadsAmong(templates []*place.Place) []*place.Place {
	var kept []*place.Place
	seen := map[finding.Object]bool{}
	for _, template := range templates {
		if id := anyVersion(template.Object); !seen[id] && slices.ContainsFunc(template.Object.Places, func(p *place.Place) bool {
			return isWorkloadSelector(p, p.After) && slices.Contains(p.Templates, template)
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

// overlap reports the rivals other than p's own object.
func (c *checker) overlap(p *place.Place, rivals []*place.Place, verb string) {
	first := rivals[:min(len(rivals), namesShown+1)]
	others := slices.DeleteFunc(slices.Clone(first), func(rival *place.Place) bool { return anyVersion(rival.Object) == anyVersion(p.Object) })
	if len(others) == 0 {
		return
	}
	who := names(others, 0)
	if len(others) > namesShown || len(rivals) > len(first) {
		who += " and others"
	}
	c.add(p.Finding(finding.SelectorOverlaps), fmt.Sprintf("the selector %s %s the pods of %s", p.After, verb, who),
		"Give each workload a label of its own, and select by it", changedKeys(p.After.Keys(), append(sample(others), p)...)...)
}
