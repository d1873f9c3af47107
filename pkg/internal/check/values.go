package check

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/internal/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/manifest"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
	"github.com/krm-labels/krm-labels/pkg/internal/rule"
)

const maxAnnotationBytes = 256 << 10

var (
	podSecurityKey     = regexp.MustCompile(`^pod-security\.kubernetes\.io/(enforce|audit|warn)(-version)?$`)
	podSecurityLevel   = regexp.MustCompile(`^(privileged|baseline|restricted)$`)
	podSecurityVersion = regexp.MustCompile(`^(latest|v1\.(0|[1-9]\d*))$`)
)

// shapes reports the places that can't be read. A run passes over those that no rule reaches.
func (c *checker) shapes(o *place.Object) {
	var reported map[string]bool
	for _, p := range o.Places {
		if p.Fault == "" || !c.standing && !p.Reached {
			continue
		}
		// Every place below a value of the wrong shape has the same fault.
		if f := p.Finding(""); !reported[f.Field] {
			if c.standing {
				f.Code = finding.InvalidLabel
			}
			if f.Severity = finding.Error; reported == nil {
				reported = map[string]bool{}
			}
			reported[f.Field] = true
			c.add(f, p.Fault, "Mend the manifest: the API server refuses it too")
		}
	}
}

// values judges the pairs that a run wrote, or all of them.
func (c *checker) values(p *place.Place) {
	from := p.Before.Pairs
	if c.standing {
		from = nil
	}
	judged := false
	for change := range place.Diff(from, p.After.Pairs) {
		if judged = true; !change.Has {
			continue
		}
		if problem := c.pairProblem(p, place.Pair{Key: change.Key, Value: change.New}); problem != "" {
			f, _ := about(p.Finding(finding.InvalidLabel), p.Object, change)
			fix := "Change it"
			if !c.standing {
				fix += "; sanitize can mend a value's characters and length"
			}
			c.add(f, problem, fix)
		}
	}
	if size := sizeOf(p.After.Pairs); judged && p.IsAnnotations && size > maxAnnotationBytes {
		c.add(p.Finding(finding.InvalidLabel),
			fmt.Sprintf("the annotations take %d bytes and the limit is %d", size, maxAnnotationBytes), "Shorten them")
	}
}

func sizeOf(pairs place.Set) int {
	size := 0
	for _, pair := range pairs {
		size += len(pair.Key) + len(pair.Value)
	}
	return size
}

func (c *checker) pairProblem(p *place.Place, pair place.Pair) string {
	illegal := func(problem string) string {
		return fmt.Sprintf("%s is not a legal value for %s: %s", show(p.Object, pair.Value), pair.Key, problem)
	}
	if p.IsAnnotations || !c.legal[pair] {
		if problem := rule.KeyProblem(pair.Key, p.IsAnnotations); problem != "" {
			return fmt.Sprintf("%.100q is not a legal key: %s", pair.Key, problem)
		}
		if p.IsAnnotations {
			return ""
		}
		if problem := rule.ValueProblem(pair.Value); problem != "" {
			return illegal(problem)
		}
		c.legal[pair] = true
	}
	switch o := p.Object; {
	case rule.HasPlaceholder(pair.Value):
	case o.Is("batch", "Job") && p.Role == place.PodTemplate && !o.ManualSelector:
		if place.IsJobKey(pair.Key) && strings.HasSuffix(pair.Key, "job-name") && pair.Value != o.ID.Name {
			return illegal("in a Job's template it must be the Job's name")
		}
	case o.Is("", "Namespace") && podSecurityKey.MatchString(pair.Key):
		if strings.HasSuffix(pair.Key, "-version") && !podSecurityVersion.MatchString(pair.Value) {
			return illegal("it takes latest or a version such as v1.34")
		} else if !strings.HasSuffix(pair.Key, "-version") && !podSecurityLevel.MatchString(pair.Value) {
			return illegal("it takes privileged, baseline or restricted")
		}
	}
	return ""
}

// flaws judges the entries that are repeated or are no strings.
func (c *checker) flaws(p *place.Place) {
	if len(p.Flaws) == 0 || !c.standing && !p.Object.Targeted {
		return
	}
	edited := p.Edited()
	for _, flaw := range p.Flaws {
		start := func(code string) finding.Finding { return p.FlawFinding(code, flaw) }
		why := cause{p, flaw.Key}
		value, stays := p.After.Pairs.Lookup(flaw.Key)
		if flaw.Repeated && (c.standing || edited) {
			c.add(start(finding.DuplicateKey), flaw.Key+" is given twice, and the last wins, as in kubectl", "Keep one in the source", why)
		}
		isTyped := flaw.ValueType == manifest.Bool || flaw.ValueType == manifest.Number
		switch {
		case flaw.Quoted && flaw.ValueType != manifest.Null:
			c.info(finding.ValueQuoted, start, func() string { return "quoted " + flaw.Key + ", which YAML would not read as text" })
		case flaw.Overwritten || !stays || value != p.Before.Pairs.Get(flaw.Key):
		case flaw.ValueType == manifest.Null && !p.IsAnnotations:
			c.add(start(finding.ValueNotString), flaw.Key+` has no value: a client-side apply drops the key, and a server-side one stores ""`,
				`Write "" or take the key out`, why)
		case flaw.ValueType == manifest.Number && p.Object.Runner == place.Kustomize:
			c.add(start(finding.ValueNotString), flaw.Key+" is a number, which kustomize may have rewritten (1.10 arrives as 1.1) and the API server refuses",
				"Quote it in the source", why)
		case isTyped:
			code := finding.ValueNotString
			if c.standing {
				code = finding.InvalidLabel
			}
			c.add(start(code), fmt.Sprintf("the value %s of %s has no quotes, so it is no string and the API server refuses it", show(p.Object, value), flaw.Key),
				"Quote it", why)
		}
	}
}
