package model

import (
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/internal/kinds"
	"github.com/krm-labels/krm-labels/pkg/internal/stream"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// inferTemplates looks below n for maps that are named like a template and hold containers.
func (w *walker) inferTemplates(n *yamledit.Node, path yamledit.Path) {
	for i, item := range yamledit.Items(n) {
		w.inferTemplates(item, append(path, stream.StepTo(i, item)))
	}
	holdsTemplate := false
	for _, entry := range yamledit.Entries(n) {
		if len(entry.Value.Content) == 0 {
			continue
		}
		below := append(path, yamledit.Step{Key: entry.Key.Value}) //nolint:gocritic // A stack: walk copies what it keeps.
		if yamledit.IsList(yamledit.Get(entry.Value, "spec", "containers")) && strings.HasSuffix(strings.ToLower(entry.Key.Value), "template") {
			holdsTemplate = true
			w.walkAll(kinds.InferredTemplate, entry.Value, below)
		} else {
			w.inferTemplates(entry.Value, below)
		}
	}
	if !holdsTemplate {
		return
	}
	selector := kinds.InferredFlatSelector
	if isLabelSelector(yamledit.Get(n, "selector")) {
		selector = kinds.InferredLabelSelector
	}
	w.walkAll(slices.Concat(kinds.InferredClaims, selector), n, path)
}

func (w *walker) walkAll(specs []*kinds.Spec, from *yamledit.Node, prefix yamledit.Path) {
	for _, s := range specs {
		w.walk(s, from, prefix)
	}
}

func isLabelSelector(n *yamledit.Node) bool {
	return yamledit.Get(n, "matchLabels") != nil || yamledit.Get(n, "matchExpressions") != nil
}
