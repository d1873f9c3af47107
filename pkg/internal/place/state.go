package place

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// State is what a place holds at one time.
type State struct {
	Pairs Set
	// Selector is set where a LabelSelector exists. It may be empty, and then selects everything.
	Selector *Selector
}

// Selector is a LabelSelector less its matchLabels.
type Selector struct{ Expressions []Expression }

// Expression is an entry of matchExpressions.
type Expression struct {
	Key, Operator string
	Values        []string
	// requirement is nil for an operator that labels don't have.
	requirement *labels.Requirement
}

var noExpressions = &Selector{}

var operators = map[string]selection.Operator{
	"In": selection.In, "NotIn": selection.NotIn, "Exists": selection.Exists, "DoesNotExist": selection.DoesNotExist,
}

func readSelector(n *yamledit.Node) *Selector {
	items := yamledit.Items(n, "matchExpressions")
	if len(items) == 0 {
		if !yamledit.IsMap(n) {
			return nil
		}
		return noExpressions
	}
	s := &Selector{}
	for _, item := range items {
		e := Expression{Key: yamledit.Text(item, "key"), Operator: yamledit.Text(item, "operator"), Values: yamledit.Texts(item, "values")}
		if operator, known := operators[e.Operator]; known {
			// A requirement comes back usable with an illegal value in it, such as a placeholder.
			e.requirement, _ = labels.NewRequirement(e.Key, operator, slices.Clone(e.Values))
		}
		s.Expressions = append(s.Expressions, e)
	}
	return s
}

// readState reads a LabelSelector that is no place of its own.
func readState(n *yamledit.Node) State {
	var pairs []Pair
	for _, entry := range yamledit.Entries(yamledit.Get(n, "matchLabels")) {
		pairs = append(pairs, Pair{entry.Key.Value, yamledit.Text(entry.Value)})
	}
	return State{Pairs: NewSet(pairs), Selector: readSelector(n)}
}

// Expressions returns the matchExpressions.
func (s State) Expressions() []Expression {
	if s.Selector == nil {
		return nil
	}
	return s.Selector.Expressions
}

// Exists reports whether there is a selector at all. One that does not exist selects nothing.
func (s State) Exists() bool { return s.Selector != nil || len(s.Pairs) > 0 }

// Empty reports whether s requires nothing.
func (s State) Empty() bool { return len(s.Pairs) == 0 && len(s.Expressions()) == 0 }

// Equal is as strict as the API server, to which the order of expressions matters.
func (s State) Equal(other State) bool {
	return s.Exists() == other.Exists() && slices.Equal(s.Pairs, other.Pairs) && s.SameExpressions(other)
}

// SameExpressions compares the matchExpressions alone.
func (s State) SameExpressions(other State) bool {
	return slices.EqualFunc(s.Expressions(), other.Expressions(), func(a, b Expression) bool {
		return a.Key == b.Key && a.Operator == b.Operator && slices.Equal(a.Values, b.Values)
	})
}

// Matches reports whether the labels meet every requirement of s.
func (s State) Matches(set Set) bool {
	for range s.unmet(set) {
		return false
	}
	return true
}

// Unmet returns the sorted keys of the requirements that the labels don't meet.
func (s State) Unmet(set Set) []string { return slices.Compact(slices.Sorted(s.unmet(set))) }

func (s State) unmet(set Set) func(func(string) bool) {
	return func(yield func(string) bool) {
		for _, pair := range s.Pairs {
			if value, has := set.Lookup(pair.Key); (!has || value != pair.Value) && !yield(pair.Key) {
				return
			}
		}
		for _, e := range s.Expressions() {
			if (e.requirement == nil || !e.requirement.Matches(set)) && !yield(e.Key) {
				return
			}
		}
	}
}

// Keys returns every key that s has a requirement on.
func (s State) Keys() []string {
	var keys []string
	for _, pair := range s.Pairs {
		keys = append(keys, pair.Key)
	}
	for _, e := range s.Expressions() {
		keys = append(keys, e.Key)
	}
	return keys
}

// String spells s much as kubectl's -l does.
func (s State) String() string {
	var parts []string
	for _, pair := range s.Pairs {
		parts = append(parts, pair.Key+"="+pair.Value)
	}
	for _, e := range s.Expressions() {
		part := e.Key + " " + e.Operator
		if len(e.Values) > 0 {
			part += " (" + strings.Join(e.Values, ",") + ")"
		}
		parts = append(parts, part)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
