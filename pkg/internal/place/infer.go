package place

import (
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/internal/manifest"
)

// infersIn is false for policy kinds, whose templates are patterns and whose labels are conditions.
func infersIn(group string) bool {
	return !slices.ContainsFunc([]string{"kyverno.io", "gatekeeper.sh", "admissionregistration.k8s.io", "apiextensions.k8s.io"},
		func(policy string) bool { return group == policy || strings.HasSuffix(group, "."+policy) })
}

// The places of an inferred template, from the map that holds it or from the template itself.
var (
	inferredLabels    = inferred(specs{newSpec(PodTemplate, "metadata/labels", 2)})
	inferredInPodSpec = inferred(podSelectors("spec").off())
	inferredClaims    = inferred(claims("volumeClaimTemplates[]"))
	inferredSelector  = inferred(ownSelector("selector/matchLabels").off())
	inferredFlat      = inferred(ownSelector("selector").off())
)

func inferred(list specs) []*Spec {
	var out []*Spec
	for _, s := range list {
		s.Inferred = true
		out = append(out, s.withAnnotations())
	}
	return out
}

// infer looks below n for maps that are named like a template and hold containers.
func (w *walker) infer(n *manifest.Node, path manifest.Path) {
	for i, element := range manifest.Items(n) {
		w.infer(element, path.With(manifest.StepTo(i, element)))
	}
	holdsTemplate := false
	for _, entry := range manifest.Entries(n) {
		if len(entry.Value.Content) == 0 {
			continue
		}
		below := path.With(manifest.Step{Key: entry.Key.Value})
		if manifest.IsList(manifest.Get(entry.Value, "spec", "containers")) && strings.HasSuffix(strings.ToLower(entry.Key.Value), "template") {
			holdsTemplate = true
			w.walkInferred(entry.Value, below, inferredLabels, inferredInPodSpec)
		} else {
			w.infer(entry.Value, below)
		}
	}
	if !holdsTemplate {
		return
	}
	selector := inferredFlat
	if manifest.Get(n, "selector", "matchLabels") != nil || manifest.Get(n, "selector", "matchExpressions") != nil {
		selector = inferredSelector
	}
	w.walkInferred(n, path, inferredClaims, selector)
}

// walkInferred drops a place of the wrong shape: that was a wrong guess, not a fault of the input.
func (w *walker) walkInferred(n *manifest.Node, path manifest.Path, lists ...[]*Spec) {
	for _, s := range slices.Concat(lists...) {
		w.walk(s, cursor{node: n, prefix: path})
	}
	w.object.Places = slices.DeleteFunc(w.object.Places, func(p *Place) bool { return p.Inferred && p.Fault != "" })
}
