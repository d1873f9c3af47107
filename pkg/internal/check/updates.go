package check

import (
	"fmt"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/baseline"
	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// updates reports what the API server will refuse, and returns the places that differ: true for
// a refusal.
func (c *checker) updates(twins []baseline.Twins) map[*place.Place]bool {
	differing := map[*place.Place]bool{}
	for _, pair := range twins {
		for _, d := range pair.Differences() {
			if d.Old == nil || d.New == nil {
				c.oneSided(pair.New, d)
				differing[pair.New.Labels()] = true
				continue
			}
			c.difference(d)
			differing[d.New] = d.New.Lock != place.Recreates
		}
		if pair.ClaimsReordered() {
			f := pair.New.Finding(finding.ImmutablePlace)
			f.Field = "spec.volumeClaimTemplates"
			c.add(f, "the claim templates are in another order than in the baseline, which is no matter of labels but is refused too",
				"Put them back in their order")
		}
	}
	return differing
}

func (c *checker) difference(d baseline.Difference) {
	p, o := d.New, d.New.Object
	code, outcome := finding.UpdateRejected, ", and the field is immutable"
	fix := "Put it back with `krm-labels pin`, or " + recreate(o, p)
	switch {
	case p.Lock == place.Recreates:
		code, outcome, fix = finding.ImmutablePlace, ", so "+consequence(p), "Put it back with `krm-labels pin`"
	case d.ByKeptSelector:
		outcome = ", but the live selector, which was copied from the first template, needs it"
		fix = "Put it back with `krm-labels pin`, or replace the selector"
	case o.Is("", "Pod") && len(p.MatchLabelKeys) > 0:
		outcome += " (the server merged matchLabelKeys into the live selector)"
	}
	start := func() finding.Finding {
		f := p.Finding(code)
		f.Field = p.Path.String()
		return f
	}
	pairsDiffer := false
	for change := range place.Diff(d.Live.Pairs, p.After.Pairs) {
		f, what := about(start(), o, change)
		c.add(f, what+outcome, fix)
		pairsDiffer = true
	}
	if !pairsDiffer || !d.Live.SameExpressions(p.After) {
		f := start()
		f.Field, f.Old, f.New = p.Path.Parent().String(), spell(d.Live), spell(p.After)
		c.add(f, fmt.Sprintf("the selector changes from %s to %s%s", orNone(f.Old), orNone(f.New), outcome), fix)
	}
}

func spell(selector place.State) *string {
	if !selector.Exists() {
		return nil
	}
	return new(selector.String())
}

func orNone(text *string) string {
	if text == nil {
		return "none"
	}
	return *text
}

// recreate keeps the pods running where the new object would adopt them, which takes the same selector.
func recreate(o *place.Object, p *place.Place) string {
	if o.Is("apps", "StatefulSet") && p.Role != place.OwnSelector {
		return "delete the object with --cascade=orphan and apply it again"
	}
	return "delete the object and create it again"
}

func (c *checker) oneSided(o *place.Object, d baseline.Difference) {
	p, what := d.New, "is not in the baseline"
	if p == nil {
		p, what = d.Old, "is in the baseline and is gone"
	}
	f := o.Finding(finding.UpdateRejected)
	f.Field = p.Path.Parent().ByName()
	c.add(f, "this "+what+", and the field is immutable", "Labels alone can't cure that: undo the change, or "+recreate(o, p))
}

// strandedSelectors finds selectors whose update is accepted while that of their workload is
// refused. The pods then keep labels that the selector no longer matches.
func (c *checker) strandedSelectors(differing map[*place.Place]bool) {
	isRefused := func(o *place.Object) bool {
		return slices.ContainsFunc(o.Places, func(p *place.Place) bool { return differing[p] })
	}
	refused := slices.DeleteFunc(slices.Clone(c.objects), func(o *place.Object) bool { return !isRefused(o) })
	if len(refused) == 0 {
		return
	}
	index := match.NewSides(refused).After
	var answers match.Memo[*match.Selection, []*place.Place]
	for _, o := range c.objects {
		if isRefused(o) {
			continue
		}
		for _, p := range o.Places {
			if !p.Refers() {
				continue
			}
			pods := index.Of(p, p.After)
			stranded := answers.Of(pods, pods, func() []*place.Place {
				return firstFew(pods.Places, func(pod *place.Place) bool { return !p.After.Matches(pod.Before.Pairs) })
			})
			if len(stranded) > 0 {
				c.add(p.Finding(finding.SelectorLosesPods),
					fmt.Sprintf("this update would be accepted while that of %s is refused, which leaves the %s without those pods",
						names(stranded), o.ID.Kind),
					"Apply nothing until the refusal is cured, as with `krm-labels pin`")
			}
		}
	}
}
