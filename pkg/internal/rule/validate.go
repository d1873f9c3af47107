package rule

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/krm-labels/krm-labels/pkg/config"
	"github.com/krm-labels/krm-labels/pkg/finding"
)

var (
	placePath = regexp.MustCompile(`^/?([^/\[\]]+(\[\])?/)*[^/\[\]]+$`)
	fieldPath = regexp.MustCompile(`^/?([^/]+/)*[^/]+$`)
)

type validator struct{ faults []finding.Finding }

// Validate returns everything that is wrong with c.
func Validate(c config.Config) []finding.Finding {
	var v validator
	for i, r := range c.Annotations {
		v.rule(r, fmt.Sprintf("annotations[%d]", i), true)
	}
	for i, r := range c.Labels {
		v.rule(r, fmt.Sprintf("labels[%d]", i), false)
	}
	for i, p := range c.Places {
		v.place(p, fmt.Sprintf("places[%d]", i))
	}
	v.codes(c.Ignore, "ignore")
	return v.faults
}

// DoesNothing reports whether no rule of c has both a change and a place for it.
func DoesNothing(c config.Config) bool {
	return !slices.ContainsFunc(slices.Concat(c.Labels, c.Annotations), func(r config.Rule) bool {
		return len(r.Pairs)+len(r.Remove)+len(r.FromAnnotations) > 0 && (SwitchesOf(r) != Switches{} || len(r.Fields) > 0)
	})
}

func (v *validator) add(f finding.Finding) {
	f.Severity = finding.SeverityError
	v.faults = append(v.faults, f)
}

func (v *validator) fault(field, message, fix string) {
	v.add(finding.Finding{Field: field, Message: message, Fix: fix})
}

func (v *validator) rule(r config.Rule, field string, ofAnnotations bool) {
	for _, key := range slices.Sorted(maps.Keys(r.Pairs)) {
		v.key(key, field+".pairs", key, ofAnnotations)
		v.value(r, key, field+".pairs", ofAnnotations)
	}
	for _, key := range slices.Sorted(maps.Keys(r.FromAnnotations)) {
		v.key(key, field+".fromAnnotations", key, false)
		if source := r.FromAnnotations[key]; KeyProblem(source, true) != "" {
			v.key(source, field+".fromAnnotations", key, true)
		}
	}
	// An illegal key may be removed, since that is how to mend a manifest that has one.
	for i, pattern := range r.Remove {
		if pattern == "" || !utf8.ValidString(pattern) {
			v.fault(fmt.Sprintf("%s.remove[%d]", field, i), "the key to remove is empty or not UTF-8", "")
		}
	}
	if ofAnnotations {
		for i, used := range []bool{r.IncludeSelectors, len(r.FromAnnotations) > 0, r.Sanitize} {
			if name := []string{"includeSelectors", "fromAnnotations", "sanitize"}[i]; used {
				v.fault(field+"."+name, name+" is for labels only", "Take it out, or put the rule under labels:")
			}
		}
	}
	for i, spec := range r.Fields {
		if !fieldPath.MatchString(spec.Path) {
			v.fault(fmt.Sprintf("%s.fields[%d]", field, i), fmt.Sprintf("the path %q has an empty step", spec.Path),
				"Give one such as spec/template/metadata/labels")
		}
	}
	v.targets(r.Targets, field+".targets")
	v.targets(r.Exclude, field+".exclude")
	v.codes(r.Ignore, field+".ignore")
}

func (v *validator) key(key, field, entry string, ofAnnotation bool) {
	if problem := KeyProblem(key, ofAnnotation); problem != "" {
		v.add(finding.Finding{
			Code: finding.InvalidLabel, Field: field, Key: entry,
			Message: fmt.Sprintf("%q is not a legal key: %s", key, problem), Fix: "Change the key",
		})
	} else if ofAnnotation && IsRunnerAnnotation(key) {
		v.add(finding.Finding{
			Field: field, Key: entry, Message: key + " belongs to kustomize, kpt or Helm", Fix: "Use another key",
		})
	}
}

func (v *validator) value(r config.Rule, key, field string, ofAnnotation bool) {
	value, problem, fix := r.Pairs[key], "", "Change it, or let sanitize make it legal"
	switch {
	case !utf8.ValidString(value):
		problem, fix = "it is not UTF-8", "Change it"
	case !ofAnnotation && !r.Sanitize:
		problem = ValueProblem(value)
	}
	if problem != "" {
		v.add(finding.Finding{
			Code: finding.InvalidLabel, Field: field, Key: key,
			Message: fmt.Sprintf("%.100q is not a legal value for %s: %s", value, key, problem), Fix: fix,
		})
	}
}

func (v *validator) targets(targets []types.Selector, field string) {
	for i, target := range targets {
		at := fmt.Sprintf("%s[%d]", field, i)
		if _, err := types.NewSelectorRegex(&target); err != nil {
			v.fault(at, err.Error(), "A target's group, version, kind, name and namespace are regular expressions: write .* for any text")
		}
		for _, selector := range []string{target.LabelSelector, target.AnnotationSelector} {
			if _, err := labels.Parse(selector); err != nil {
				v.fault(at, fmt.Sprintf("%q is no selector: %v", selector, err), "Write it as for kubectl's -l")
			}
		}
	}
}

func (v *validator) place(p config.Place, field string) {
	if p.Kind == "" {
		v.fault(field, "a place needs a kind", "")
	}
	if strings.Contains(p.Group, "/") {
		v.fault(field+".group", fmt.Sprintf("%q is no group", p.Group), "Leave the version out")
	}
	if !placePath.MatchString(p.Path) || !strings.Contains(p.Path, "/") && strings.HasPrefix(p.Path, "spec.") {
		v.fault(field+".path", fmt.Sprintf("%q is no path to a map", p.Path),
			"Give one such as spec/pools[]/template/metadata/labels")
	}
	if roles := []string{config.RoleTemplate, config.RoleClaim, config.RoleSelector, config.RoleNone}; !slices.Contains(roles, p.Role) {
		v.fault(field+".role", fmt.Sprintf("unknown role %q", p.Role), Suggest(p.Role, roles))
	}
}

func (v *validator) codes(codes []string, field string) {
	for _, code := range codes {
		switch finding.SeverityOf(code) {
		case "":
			v.fault(field, fmt.Sprintf("unknown code %q", code), Suggest(code, allCodes()))
		case finding.SeverityError:
			v.fault(field, code+" is an error, and only warnings can be ignored", "Mend its cause, or exclude the object")
		}
	}
}

func allCodes() []string {
	var codes []string
	for _, definition := range finding.Definitions() {
		codes = append(codes, definition.Code)
	}
	return slices.Sorted(slices.Values(codes))
}
