// Package match finds what selectors select. An index and a memory of past answers keep the
// work linear, also when every workload shares a label.
package match

import (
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

// Selection is the label maps that a selector matches. Equal questions get the same pointer,
// so callers can remember what they conclude from one.
type Selection struct{ Places []*place.Place }

var nothing = &Selection{}

// Index answers for one side. It is built as it is asked.
type Index struct {
	side    Side
	objects []*place.Object

	// subjects has the label maps of each kind, and namespaces the labels of each Namespace.
	subjects   map[string][]*place.Place
	namespaces map[string]place.Set
	postings   map[term][]*place.Place
	built      map[term]bool
	answers    map[string]*Selection
}

// term is what a list of subjects has in common.
type term struct {
	kind                        string
	byNamespace, byKey, byValue bool
	namespace, key, value       string
}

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
	x.postings, x.built, x.answers = map[term][]*place.Place{}, map[term]bool{}, map[string]*Selection{}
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
	var best [][]*place.Place
	fewest := -1
	consider := func(t term, values ...string) {
		t.kind, t.byNamespace = kind, !scope.Selector.Exists()
		namespaces := []string{""}
		if t.byNamespace {
			namespaces = slices.Compact(append(namespaces, scope.Names...))
		}
		var lists [][]*place.Place
		count := 0
		for _, t.namespace = range namespaces {
			for _, t.value = range values {
				lists = append(lists, x.posting(t))
				count += len(lists[len(lists)-1])
			}
		}
		if fewest < 0 || count < fewest {
			best, fewest = lists, count
		}
	}
	for _, pair := range selector.Pairs {
		consider(term{byKey: true, byValue: true, key: pair.Key}, pair.Value)
	}
	for _, e := range selector.Expressions() {
		switch e.Operator {
		case "In":
			consider(term{byKey: true, byValue: true, key: e.Key}, slices.Compact(slices.Sorted(slices.Values(e.Values)))...)
		case "Exists":
			consider(term{byKey: true, key: e.Key}, "")
		}
	}
	if fewest < 0 {
		consider(term{}, "")
	}
	return best
}

// posting builds all lists of the term's sort when the first is asked for.
func (x *Index) posting(wanted term) []*place.Place {
	sort := term{kind: wanted.kind, byNamespace: wanted.byNamespace, byKey: wanted.byKey, byValue: wanted.byValue}
	if x.built[sort] {
		return x.postings[wanted]
	}
	x.built[sort] = true
	for _, p := range x.subjects[sort.kind] {
		t := sort
		if t.byNamespace {
			t.namespace = p.Object.ID.Namespace
		}
		if !t.byKey {
			x.postings[t] = append(x.postings[t], p)
			continue
		}
		for _, pair := range x.side(p).Pairs {
			if t.key = pair.Key; t.byValue {
				t.value = pair.Value
			}
			x.postings[t] = append(x.postings[t], p)
		}
	}
	return x.postings[wanted]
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
