package match

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/krm-labels/krm-labels/pkg/internal/model"
)

// Picker tells which rules pick an object by their targets and exclude. Each target is filed under
// a text that an object must have to match it, so a rule for each object takes linear time.
// Once all rules are added, it is safe for concurrent use.
type Picker struct {
	rules int
	// untargeted has the rules that have no targets.
	untargeted []int
	filed      map[clue][]target
	// prefixes has the lengths of the texts that targets are filed under, for each field.
	prefixes [clueFields][]int
}

// clue is the start of a field of an object, or one of its labels as key=value.
type clue struct {
	field int
	text  string
}

const (
	byName = iota
	byNamespace
	byKind
	byLabel
	clueFields
)

// target has the meaning of a kustomize patch's target.
type target struct {
	rule                int
	excludes            bool
	regex               *types.SelectorRegex
	labels, annotations labels.Selector
}

// Add adds the next rule, whose targets must be valid.
func (p *Picker) Add(targets, exclude []types.Selector) {
	if len(targets) == 0 {
		p.untargeted = append(p.untargeted, p.rules)
	}
	for i, selector := range slices.Concat(targets, exclude) {
		t := target{rule: p.rules, excludes: i >= len(targets)}
		t.regex, _ = types.NewSelectorRegex(&selector)
		t.labels, _ = labels.Parse(selector.LabelSelector)
		t.annotations, _ = labels.Parse(selector.AnnotationSelector)
		c := clueOf(selector, t.labels)
		if p.filed == nil {
			p.filed = map[clue][]target{}
		}
		p.filed[c] = append(p.filed[c], t)
		if !slices.Contains(p.prefixes[c.field], len(c.text)) {
			p.prefixes[c.field] = append(p.prefixes[c.field], len(c.text))
		}
	}
	p.rules++
}

// clueOf takes what is likely to be rarest. The empty start of a kind fits every object.
func clueOf(selector types.Selector, byLabels labels.Selector) clue {
	literalStart := func(pattern string) string {
		start, _ := regexp.MustCompile("(?:" + pattern + ")").LiteralPrefix()
		return start
	}
	if name := literalStart(selector.Name); name != "" {
		return clue{byName, name}
	}
	requirements, _ := byLabels.Requirements()
	for _, r := range requirements {
		if value, isExact := byLabels.RequiresExactMatch(r.Key()); isExact {
			return clue{byLabel, r.Key() + "=" + value}
		}
	}
	if namespace := literalStart(selector.Namespace); namespace != "" {
		return clue{byNamespace, namespace}
	}
	return clue{byKind, literalStart(selector.Kind)}
}

// Picks returns the numbers of the rules that pick o, in order. The list must not be changed.
func (p *Picker) Picks(o *model.Object) []int {
	targeting, excluding := p.Matches(o)
	if len(targeting)+len(excluding) == 0 {
		return p.untargeted
	}
	return slices.DeleteFunc(slices.Sorted(slices.Values(slices.Concat(p.untargeted, targeting))), func(rule int) bool {
		_, excluded := slices.BinarySearch(excluding, rule)
		return excluded
	})
}

// Matches returns the rules that have a target for o, and those that exclude it, in order. As in
// kustomize, the name and namespace from before a prefix or a namespace: count too.
func (p *Picker) Matches(o *model.Object) (targeting, excluding []int) {
	if len(p.filed) == 0 {
		return nil, nil
	}
	gvk, annotations := o.Gvk(), o.Annotations()
	now := resid.NewResIdWithNamespace(gvk, o.ID.Name, o.ID.Namespace)
	original := now
	if names, renamed := annotations.Lookup("internal.config.kubernetes.io/previousNames"); renamed {
		original.Name, _, _ = strings.Cut(names, ",")
		original.Namespace, _, _ = strings.Cut(annotations.Get("internal.config.kubernetes.io/previousNamespaces"), ",")
	}
	try := func(c clue) {
		for _, t := range p.filed[c] {
			matches := t.regex.MatchGvk(gvk) &&
				(t.regex.MatchName(now.Name) || t.regex.MatchName(original.Name)) &&
				(t.regex.MatchNamespace(now.EffectiveNamespace()) || t.regex.MatchNamespace(original.EffectiveNamespace())) &&
				t.labels.Matches(o.Labels().State.Pairs) && t.annotations.Matches(annotations)
			if matches && t.excludes {
				excluding = append(excluding, t.rule)
			} else if matches {
				targeting = append(targeting, t.rule)
			}
		}
	}
	for _, whole := range slices.Compact([]clue{
		{byName, now.Name}, {byName, original.Name}, {byKind, gvk.Kind},
		{byNamespace, now.EffectiveNamespace()}, {byNamespace, original.EffectiveNamespace()},
	}) {
		for _, length := range p.prefixes[whole.field] {
			if length <= len(whole.text) {
				try(clue{whole.field, whole.text[:length]})
			}
		}
	}
	for _, pair := range o.Labels().State.Pairs {
		try(clue{byLabel, pair.Key + "=" + pair.Value})
	}
	slices.Sort(targeting)
	slices.Sort(excluding)
	return slices.Compact(targeting), excluding
}
