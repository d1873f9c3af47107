package model

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/kinds"
	"github.com/krm-labels/krm-labels/pkg/internal/stream"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// guessSelectors notes each LabelSelector that is no place yet. Nothing says what it selects but its key.
func (w *walker) guessSelectors() {
	for _, entry := range yamledit.Entries(w.root) {
		if key := entry.Key.Value; key != "metadata" && key != "status" {
			w.guessBelow(entry.Value, w.root, key, yamledit.Path{{Key: key}})
		}
	}
}

// guessBelow looks at n, which holder has under key, directly or in a list.
func (w *walker) guessBelow(n, holder *yamledit.Node, key string, path yamledit.Path) {
	if key == "labelSelector" && slices.ContainsFunc(path, isPodPlacement) {
		key = "podSelector"
	}
	s := kinds.GuessSelector(key)
	if s == nil && (key == "nodeAffinity" || isLabelSelector(n) || isLabelSelector(firstItem(n))) {
		return
	}
	if s != nil && isLabelSelector(n) {
		w.noteGuess(s, n, holder, path.With(yamledit.Step{Key: "matchLabels"}))
		return
	}
	for i, item := range yamledit.Items(n) {
		if isCollection(item) {
			w.guessBelow(item, holder, key, append(path, stream.StepTo(i, item)))
		}
	}
	for _, entry := range yamledit.Entries(n) {
		if len(entry.Value.Content) > 0 {
			w.guessBelow(entry.Value, n, entry.Key.Value, append(path, yamledit.Step{Key: entry.Key.Value}))
		}
	}
}

// isPodPlacement holds for the fields of a pod's spec that operators copy into their own kinds.
func isPodPlacement(step yamledit.Step) bool {
	return step.Key == "podAffinity" || step.Key == "podAntiAffinity" || step.Key == "topologySpreadConstraints"
}

func firstItem(n *yamledit.Node) *yamledit.Node { return yamledit.Path{yamledit.Element(0)}.In(n) }

func (w *walker) noteGuess(s *kinds.Spec, selector, holder *yamledit.Node, path yamledit.Path) {
	pairs := yamledit.Get(selector, "matchLabels")
	if w.at(path) != nil || hasCollection(pairs) || !yamledit.IsNull(pairs) && !yamledit.IsMap(pairs) {
		return
	}
	p, _ := w.add(s, path, selector)
	if yamledit.IsNull(pairs) {
		p.Depth--
	}
	w.readEntries(p, pairs)
	p.State.Selector = readSelector(selector)
	w.readScope(p, holder)
}
