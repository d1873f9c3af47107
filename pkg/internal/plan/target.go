package plan

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// target has the meaning of a kustomize patch's target.
type target struct {
	regex               *types.SelectorRegex
	labels, annotations labels.Selector
}

// compileTargets drops errors, which validation has ruled out.
func compileTargets(selectors []types.Selector) []target {
	targets := make([]target, len(selectors))
	for i := range selectors {
		targets[i].regex, _ = types.NewSelectorRegex(&selectors[i])
		targets[i].labels, _ = labels.Parse(selectors[i].LabelSelector)
		targets[i].annotations, _ = labels.Parse(selectors[i].AnnotationSelector)
	}
	return targets
}

// matches reads the input, not an earlier rule's result. As in kustomize, the name and
// namespace from before a prefix or a namespace: count too.
func (t target) matches(o *place.Object) bool {
	gvk, annotations := o.Gvk(), o.Annotations()
	now := resid.NewResIdWithNamespace(gvk, o.ID.Name, o.ID.Namespace)
	original := now
	if names, renamed := annotations.Lookup("internal.config.kubernetes.io/previousNames"); renamed {
		original.Name, _, _ = strings.Cut(names, ",")
		original.Namespace, _, _ = strings.Cut(annotations.Get("internal.config.kubernetes.io/previousNamespaces"), ",")
	}
	return t.regex.MatchGvk(gvk) &&
		(t.regex.MatchName(now.Name) || t.regex.MatchName(original.Name)) &&
		(t.regex.MatchNamespace(now.EffectiveNamespace()) || t.regex.MatchNamespace(original.EffectiveNamespace())) &&
		t.labels.Matches(o.Labels().Before.Pairs) && t.annotations.Matches(annotations)
}

func anyMatches(targets []target, o *place.Object) bool {
	return slices.ContainsFunc(targets, func(t target) bool { return t.matches(o) })
}

func (r *compiled) picks(o *place.Object) bool {
	return (len(r.targets) == 0 || anyMatches(r.targets, o)) && !anyMatches(r.exclude, o)
}

// UnmatchedTargets names the target lists that match none of the objects.
func (p *Plan) UnmatchedTargets(objects []*place.Object) []string {
	var fields []string
	for _, r := range p.rules {
		matches := func(o *place.Object) bool { return anyMatches(r.targets, o) }
		if len(r.targets) == 0 || r.ignores(finding.NoTarget) || slices.ContainsFunc(objects, matches) {
			continue
		}
		list := "labels"
		if r.ofAnnotations {
			list = "annotations"
		}
		fields = append(fields, fmt.Sprintf("%s[%d].targets", list, r.index))
	}
	return fields
}
