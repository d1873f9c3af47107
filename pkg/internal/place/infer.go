package place

import (
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/internal/stream"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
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
func (w *walker) infer(n *yamledit.Node, path yamledit.Path) {
	for i, element := range yamledit.Items(n) {
		w.infer(element, path.With(stream.StepTo(i, element)))
	}
	holdsTemplate := false
	for _, entry := range yamledit.Entries(n) {
		if len(entry.Value.Content) == 0 {
			continue
		}
		below := path.With(yamledit.Step{Key: entry.Key.Value})
		if yamledit.IsList(yamledit.Get(entry.Value, "spec", "containers")) && strings.HasSuffix(strings.ToLower(entry.Key.Value), "template") {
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
	if yamledit.Get(n, "selector", "matchLabels") != nil || yamledit.Get(n, "selector", "matchExpressions") != nil {
		selector = inferredSelector
	}
	w.walkInferred(n, path, inferredClaims, selector)
}

// walkInferred drops a place of the wrong shape: that was a wrong guess, not a fault of the input.
func (w *walker) walkInferred(n *yamledit.Node, path yamledit.Path, lists ...[]*Spec) {
	for _, s := range slices.Concat(lists...) {
		w.walk(s, cursor{node: n, prefix: path})
	}
	w.object.Places = slices.DeleteFunc(w.object.Places, func(p *Place) bool { return p.Inferred && p.Fault != "" })
}
