package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/finding"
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
	case len(p.Templates) == 0 || len(p.Templates[0].After.Pairs) == 0:
		// A patch has no template, and a base for commonLabels leaves both labels and selector to it.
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
	case p.KeyChanged(key):
		return "The template must end up as the selector does: keep includeTemplates on, and let no other rule, fromAnnotations or places entry set them apart"
	case p.After.Pairs.Has(key):
		return "Leave the key alone (overwrite: false, or exclude), or change the selector too with includeSelectors"
	}
	return "Leave the key alone (overwrite: false, or exclude), or edit the selector's matchExpressions"
}
