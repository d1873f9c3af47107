package check

import (
	"fmt"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
	"github.com/krm-labels/krm-labels/pkg/internal/rule"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// rewrittenDates finds the unquoted dates that kustomize has made illegal. They arrive as strings.
func (c *checker) rewrittenDates(p *place.Place) {
	if p.Object.Runner != place.Kustomize || !p.Object.Targeted || p.IsAnnotations || p.Role == place.Field {
		return
	}
	for _, pair := range p.After.Pairs {
		if rule.IsRewrittenDate(pair.Value) && !p.KeyChanged(pair.Key) {
			f := p.Finding(finding.ValueNotString)
			f.Key = pair.Key
			c.add(f, pair.Key+" is a date, which kustomize has rewritten as a time that the API server refuses", "Quote it in the source", cause{p, pair.Key})
		}
	}
}

// flaws judges the entries that are repeated or are no strings.
func (c *checker) flaws(p *place.Place) {
	c.rewrittenDates(p)
	if len(p.Flaws) == 0 || !c.standing && !p.Object.Targeted {
		return
	}
	edited := p.Edited()
	for _, flaw := range p.Flaws {
		start := func(code string) finding.Finding { return p.FlawFinding(code, flaw) }
		why := cause{p, flaw.Key}
		if flaw.Repeated && (c.standing || edited) {
			c.add(start(finding.DuplicateKey), flaw.Key+" is given twice, and the last wins, as in kubectl", "Keep one in the source", why)
		}
		isTyped := flaw.ValueType == yamledit.Bool || flaw.ValueType == yamledit.Number
		switch {
		case flaw.Quoted && flaw.ValueType != yamledit.Null:
			c.info(finding.ValueQuoted, start, func() string { return "quoted " + flaw.Key + ", which YAML would not read as text" })
		case flaw.Overwritten || p.KeyChanged(flaw.Key):
		case flaw.ValueType == yamledit.Null && !p.IsAnnotations:
			c.add(start(finding.ValueNotString), flaw.Key+` has no value: a client-side apply drops the key, and a server-side one stores ""`,
				`Write "" or take the key out`, why)
		case flaw.ValueType == yamledit.Number && p.Object.Runner == place.Kustomize:
			c.add(start(finding.ValueNotString), flaw.Key+" is a number, which kustomize may have rewritten (1.10 arrives as 1.1) and the API server refuses",
				"Quote it in the source", why)
		case isTyped:
			code := finding.ValueNotString
			if c.standing {
				code = finding.InvalidLabel
			}
			c.add(start(code), fmt.Sprintf("the value %s of %s has no quotes, so it is no string and the API server refuses it", show(p.Object, p.After.Pairs.Get(flaw.Key)), flaw.Key),
				"Quote it", why)
		}
	}
}
