// Package match finds what selectors select. An index and a memory of past answers keep the
// work linear, also when every workload shares a label.
package match

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

var nothing = &Selection{}

// Sides is an index of the input and one of the result. Each is built as it is asked, so the
// labels of a side must be final before its first question.
type Sides struct{ Before, After *Index }

// NewSides reads nothing yet.
func NewSides(objects []*place.Object) Sides {
	shared := sync.OnceValue(func() subjects { return subjectsOf(objects) })
	index := func(state func(*place.Place) place.State) *Index {
		return &Index{State: state, subjects: shared, postings: map[grouping]map[term][]*place.Place{}, answers: map[string]*Selection{}}
	}
	return Sides{
		Before: index(func(p *place.Place) place.State { return p.Before }),
		After:  index(func(p *place.Place) place.State { return p.After }),
	}
}

// Index answers for one side.
type Index struct {
	// State returns what a place holds on this side.
	State    func(*place.Place) place.State
	subjects func() subjects
	postings map[grouping]map[term][]*place.Place
	answers  map[string]*Selection
}

// grouping is a way to divide the subjects of a kind into lists.
type grouping struct {
	kind                        string
	byNamespace, byKey, byValue bool
}

// term is what one such list has in common.
type term struct{ namespace, key, value string }

// NamespaceLabels returns a namespace's labels, and whether the input defines it. Of any other
// only the label with its name is known.
func (x *Index) NamespaceLabels(name string) (labels place.Set, defined bool) {
	if namespace := x.Namespace(name); namespace != nil {
		labels, defined = x.State(namespace).Pairs, true
	}
	return labels.With(place.Set{{Key: place.NamespaceNameLabel, Value: name}}), defined
}

// Of returns what the selector at p selects if it holds state.
func (x *Index) Of(p *place.Place, state place.State) *Selection {
	return x.Select(p.Selects, state, p.Object.ID.Namespace, p.Scope)
}

// Select returns the label maps of a kind that match. An unset namespace, on either side, may be any.
func (x *Index) Select(kind string, selector place.State, namespace string, scope *place.Scope) *Selection {
	if !selector.Exists() {
		return nothing
	}
	if scope == nil && namespace != "" {
		scope = &place.Scope{Names: []string{namespace}}
	} else if scope == nil {
		scope = place.Everywhere
	}
	candidates, count := x.candidates(kind, selector, scope)
	search := func() *Selection {
		answer := &Selection{}
		for _, list := range candidates {
			for _, p := range list {
				if selector.Matches(x.State(p).Pairs) && x.mayLieIn(p.Object.ID.Namespace, scope) {
					answer.Places = append(answer.Places, p)
				}
			}
		}
		return answer
	}
	if count <= few {
		return search()
	}
	question := fingerprint(kind, selector, scope)
	if x.answers[question] == nil {
		x.answers[question] = search()
	}
	return x.answers[question]
}

func (x *Index) mayLieIn(namespace string, scope *place.Scope) bool {
	switch {
	case namespace == "" || slices.Contains(scope.Names, namespace):
		return true
	case scope.Selector.Empty():
		return scope.Selector.Exists()
	}
	labels, defined := x.NamespaceLabels(namespace)
	unmet := scope.Selector.Unmet(labels)
	return len(unmet) == 0 || !defined && !slices.Contains(unmet, place.NamespaceNameLabel)
}

// candidates returns disjoint lists that hold every match, and their size: those of the selector's rarest requirement.
func (x *Index) candidates(kind string, selector place.State, scope *place.Scope) (best [][]*place.Place, fewest int) {
	byNamespace, namespaces := !scope.Selector.Exists(), []string{""}
	if byNamespace {
		namespaces = slices.Compact(append(namespaces, scope.Names...))
	}
	fewest = math.MaxInt
	consider := func(byKey, byValue bool, key string, values ...string) {
		if fewest <= 1 {
			return
		}
		postings := x.postingsBy(grouping{kind, byNamespace, byKey, byValue})
		var lists [][]*place.Place
		count := 0
		for _, namespace := range namespaces {
			for _, value := range values {
				if list := postings[term{namespace, key, value}]; list != nil {
					lists, count = append(lists, list), count+len(list)
				}
			}
		}
		if count < fewest {
			best, fewest = lists, count
		}
	}
	for _, pair := range selector.Pairs {
		consider(true, true, pair.Key, pair.Value)
	}
	for _, e := range selector.Expressions() {
		switch e.Operator {
		case "In":
			consider(true, true, e.Key, slices.Compact(slices.Sorted(slices.Values(e.Values)))...)
		case "Exists":
			consider(true, false, e.Key, "")
		}
	}
	if fewest == math.MaxInt {
		consider(false, false, "", "")
	}
	return best, fewest
}

func (x *Index) postingsBy(g grouping) map[term][]*place.Place {
	if postings, built := x.postings[g]; built {
		return postings
	}
	postings := make(map[term][]*place.Place, len(x.Subjects(g.kind)))
	for _, p := range x.Subjects(g.kind) {
		var t term
		if g.byNamespace {
			t.namespace = p.Object.ID.Namespace
		}
		if !g.byKey {
			postings[t] = append(postings[t], p)
			continue
		}
		for _, pair := range x.State(p).Pairs {
			if t.key = pair.Key; g.byValue {
				t.value = pair.Value
			}
			postings[t] = append(postings[t], p)
		}
	}
	x.postings[g] = postings
	return postings
}

// fingerprint is the same only for the same question: every text comes with its length.
func fingerprint(kind string, selector place.State, scope *place.Scope) string {
	var out strings.Builder
	write := func(mark byte, texts ...string) {
		out.WriteByte(mark)
		for _, text := range texts {
			out.WriteString(strconv.Itoa(len(text)))
			out.WriteByte(':')
			out.WriteString(text)
		}
	}
	write('k', kind)
	write('n', scope.Names...)
	for _, state := range []place.State{selector, scope.Selector} {
		write('s', strconv.FormatBool(state.Exists()))
		for _, pair := range state.Pairs {
			write('p', pair.Key, pair.Value)
		}
		for _, e := range state.Expressions() {
			write('e', e.Key, e.Operator)
			write('v', e.Values...)
		}
	}
	return out.String()
}
