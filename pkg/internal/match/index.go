// Package match finds what selectors select. An index and a memory of past answers keep the
// work linear, also when every workload shares a label.
package match

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// Side picks the state of a place that an Index reads.
type Side func(*place.Place) place.State

// Before reads the input.
func Before(p *place.Place) place.State { return p.Before }

// After reads the result.
func After(p *place.Place) place.State { return p.After }

var nothing = &Selection{}

// Index answers for one side. It is built as it is asked.
type Index struct {
	side    Side
	objects []*place.Object

	// subjects has the label maps of each kind, and namespaces the labels of each Namespace.
	subjects   map[string][]*place.Place
	namespaces map[string]place.Set
	postings   map[grouping]map[term][]*place.Place
	answers    map[string]*Selection
}

// grouping is a way to divide the subjects of a kind into lists.
type grouping struct {
	kind                        string
	byNamespace, byKey, byValue bool
}

// term is what one such list has in common.
type term struct{ namespace, key, value string }

// NewIndex reads nothing yet.
func NewIndex(objects []*place.Object, side Side) *Index { return &Index{side: side, objects: objects} }

// KindOf returns the kind under which a selector finds p, or "" when p holds no object's labels.
func KindOf(p *place.Place) string {
	switch {
	case p.LabelsPods():
		return place.Pods
	case p.Role != place.Metadata || p.IsAnnotations:
		return ""
	case p.Object.IsCustom() && p.Object.Group != "monitoring.coreos.com":
		// A Knative Service, for one, is no Service.
		return ""
	}
	return p.Object.ID.Kind
}

func (x *Index) load() {
	if x.subjects != nil {
		return
	}
	x.subjects, x.namespaces = map[string][]*place.Place{}, map[string]place.Set{}
	x.postings, x.answers = map[grouping]map[term][]*place.Place{}, map[string]*Selection{}
	for _, o := range x.objects {
		if o.Is("", "Namespace") {
			x.namespaces[o.ID.Name] = x.side(o.Labels()).Pairs
		}
		for _, p := range o.Places {
			if kind := KindOf(p); kind != "" {
				x.subjects[kind] = append(x.subjects[kind], p)
			}
		}
	}
}

// NamespaceLabels returns a namespace's labels, and whether the input defines it. Of any other
// only the label with its name is known.
func (x *Index) NamespaceLabels(name string) (labels place.Set, defined bool) {
	x.load()
	labels, defined = x.namespaces[name]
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
	x.load()
	if scope == nil && namespace != "" {
		scope = &place.Scope{Names: []string{namespace}}
	} else if scope == nil {
		scope = place.Everywhere
	}
	question := fingerprint(kind, selector, scope)
	answer := x.answers[question]
	if answer == nil {
		answer = &Selection{}
		for _, list := range x.candidates(kind, selector, scope) {
			for _, p := range list {
				if selector.Matches(x.side(p).Pairs) && x.mayLieIn(p.Object.ID.Namespace, scope) {
					answer.Places = append(answer.Places, p)
				}
			}
		}
		x.answers[question] = answer
	}
	return answer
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

// candidates returns disjoint lists that hold every match: those of the selector's rarest requirement.
func (x *Index) candidates(kind string, selector place.State, scope *place.Scope) [][]*place.Place {
	byNamespace, namespaces := !scope.Selector.Exists(), []string{""}
	if byNamespace {
		namespaces = slices.Compact(append(namespaces, scope.Names...))
	}
	var best [][]*place.Place
	fewest := math.MaxInt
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
	return best
}

func (x *Index) postingsBy(g grouping) map[term][]*place.Place {
	if postings, built := x.postings[g]; built {
		return postings
	}
	postings := make(map[term][]*place.Place, len(x.subjects[g.kind]))
	for _, p := range x.subjects[g.kind] {
		var t term
		if g.byNamespace {
			t.namespace = p.Object.ID.Namespace
		}
		if !g.byKey {
			postings[t] = append(postings[t], p)
			continue
		}
		for _, pair := range x.side(p).Pairs {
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
	out.Grow(96)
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
