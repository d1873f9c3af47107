package match

import "github.com/krm-labels/krm-labels/pkg/internal/model"

// SpansPatches reports whether a selector matches pods only in a build, which merges their labels from
// several files: no pods in view have all its pairs, some have each, and a patch supplies one.
// Such a selector is judged key by key.
func (w *World) SpansPatches(q model.Query, namespace string) bool {
	if w.patches.IsEmpty() || !w.Select(Before, q, namespace).Empty() {
		return false
	}
	patched := false
	for _, pair := range q.Selector.Pairs {
		having := w.Select(Before, q.Only(pair.Key), namespace)
		if having.Empty() {
			return false
		}
		patched = patched || having.bits.Intersects(w.patches)
	}
	return patched
}

// lostByKey returns the pods that lose a pair which the selector keeps.
func (w *World) lostByKey(was, is model.Query, namespace string) Selection {
	lost := w.None()
	for _, pair := range was.Selector.Pairs {
		if !model.Differ(was.Selector.Pairs, is.Selector.Pairs, pair.Key) {
			lost = lost.Or(w.Select(Before, was.Only(pair.Key), namespace).Minus(w.Select(After, is.Only(pair.Key), namespace)))
		}
	}
	return lost.And(w.Remaining())
}
