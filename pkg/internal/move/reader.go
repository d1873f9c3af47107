package move

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/krm-labels/krm-labels/pkg/internal/kinds"
)

// reader is a selector, with what it selects before and after the move.
type reader struct {
	target      *target
	place       *Place
	live, final Value
	// holder is the pods whose template has the selector, or nil.
	holder *subject
	// subjects are those that the reader matches at some time, or could.
	subjects      []*subject
	before, after map[*member]bool
	// helper is the key of the helper label that the reader may go by.
	helper string
	// between is the selector while the subjects go from expanded to relabelled.
	between Value
}

func (r *reader) changes() bool { return !r.live.Equal(r.final) }

// during returns the selector while the subjects go from a stage to the next.
func (r *reader) during(from stage) Value {
	return [...]Value{initial: r.live, expanded: r.between, relabelled: r.final}[from]
}

// holds reports whether a selector is right while the subjects go from a stage to the next. It must select all that
// the reader selects before the move, or all that it does after, and nothing that it selects at neither time.
func (r *reader) holds(selector Value, from stage) bool {
	allBefore, allAfter := true, true
	for _, s := range r.subjects {
		for _, m := range s.members {
			old, next := selector.Matches(m.labelsAt(from)), selector.Matches(m.labelsAt(from+1))
			if (old || next) && !r.before[m] && !r.after[m] {
				return false
			}
			if r.needs(s) && (!old || !next) {
				allBefore, allAfter = allBefore && !r.before[m], allAfter && !r.after[m]
			}
		}
	}
	return allBefore || allAfter
}

// needs is false for the pods of others that a workload's own selector happens to match.
func (r *reader) needs(s *subject) bool {
	return r.place.Role != OwnSelector || s.target == r.target || !r.target.has(PodTemplate)
}

// chooseBetween picks the first selector that holds, and reports whether there is one.
func (r *reader) chooseBetween() bool {
	candidates := []Value{r.final, r.live}
	// A selector in a template waits for the rollout that takes the helper labels away, if there is no earlier one.
	if pods := r.holder; pods != nil && len(pods.helpers) > 0 && maps.Equal(pods.at(expanded), pods.at(relabelled)) {
		slices.Reverse(candidates)
	}
	// Many custom kinds take matchLabels but no matchExpressions.
	if both, found := bothValues(r.live, r.final); found && r.place.IsLabelSelector && kinds.IsBuiltInGroup(r.target.Key.Group) {
		candidates = append(candidates, both)
	}
	if r.helper != "" {
		helped := common(r.live, r.final)
		helped.Pairs[r.helper] = helperValue
		candidates = append(candidates, helped)
	}
	at := slices.IndexFunc(candidates, func(candidate Value) bool { return r.holds(candidate, expanded) })
	r.between = candidates[max(at, 0)]
	return at >= 0
}

func (r *reader) routed() bool { return r.holds(r.live, initial) && r.chooseBetween() }

const helperValue = "true"

// helperFor returns all that the reader selects after the move, and the key of their helper label. The key
// is a hash of those subjects, so readers of the same ones share it, and a second run finds it again.
func (r *reader) helperFor() (chosen []*subject, key string) {
	var names []string
	for _, s := range r.subjects {
		if r.needs(s) && slices.ContainsFunc(s.members, func(m *member) bool { return r.after[m] }) {
			chosen, names = append(chosen, s), append(names, s.name())
		}
	}
	if len(chosen) == 0 {
		return nil, HelperPrefix + "none"
	}
	slices.Sort(names)
	sum := sha256.Sum256([]byte(strings.Join(names, "\n")))
	return chosen, fmt.Sprintf("%s%x", HelperPrefix, sum[:5])
}

// findHelper lets the reader go by a helper label that an earlier run has added.
func (r *reader) findHelper() bool {
	chosen, key := r.helperFor()
	return len(chosen) > 0 && !slices.ContainsFunc(chosen, func(s *subject) bool { return !s.live.Has(key) }) && r.addHelper()
}

// addHelper gives the reader and its subjects a helper label, and reports false if it has one or they can't be written.
func (r *reader) addHelper() bool {
	chosen, key := r.helperFor()
	if r.helper != "" || !r.target.writable(r.place) || slices.ContainsFunc(chosen, func(s *subject) bool { return !s.target.writable(s.place) }) {
		return false
	}
	r.helper = key
	for _, s := range chosen {
		s.helpers = labels.Merge(s.helpers, labels.Set{key: helperValue})
	}
	return true
}

func (t *target) writable(p *Place) bool {
	return t.manifest != nil && t.left[p] == "" && t.whyLeft(p) == ""
}
