package check

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/finding"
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
			if f.Severity = finding.SeverityError; reported == nil {
				reported = map[string]bool{}
			}
			reported[f.Field] = true
			fix := "Mend the manifest: the API server refuses it too"
			if p.Configured {
				fix = "Check the config's path " + p.Spelling + ": it must end at a map of labels, and under places a list needs []"
			}
			c.add(f, p.Fault, fix)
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
			if !c.standing && rule.ValueProblem(change.New) != "" {
				fix += "; sanitize can mend a value's characters and length"
			}
			c.add(f, problem, fix)
		}
	}
	if !judged || !p.IsAnnotations {
		return
	}
	if size := sizeOf(p.After.Pairs); size > maxAnnotationBytes {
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
