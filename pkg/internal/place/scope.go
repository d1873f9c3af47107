package place

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// NamespaceNameLabel is set by the API server on every namespace.
const NamespaceNameLabel = "kubernetes.io/metadata.name"

// Scope is the namespaces that a selector looks in. A nil Scope is the selector's own.
type Scope struct {
	Names []string
	// Selector adds the namespaces whose labels match, if it exists.
	Selector State
}

// Everywhere is every namespace.
var Everywhere = &Scope{Selector: State{Selector: noExpressions}}

// OnlyNames reports whether s is exactly the given namespace.
func (s *Scope) OnlyNames(namespace string) bool {
	return s == nil || !s.Selector.Exists() && slices.Equal(s.Names, []string{namespace})
}

func newScope(names []string, selector State) *Scope {
	if name, byName := selector.Pairs.Lookup(NamespaceNameLabel); byName && len(selector.Keys()) == 1 {
		names, selector = append(names, name), State{}
	}
	if len(names) == 0 && !selector.Exists() {
		return nil
	}
	return &Scope{Names: slices.Compact(slices.Sorted(slices.Values(names))), Selector: selector}
}

func everywhere(*yamledit.Node) *Scope { return Everywhere }

// peerScope reads an affinity term or a NetworkPolicy's peer.
func peerScope(holder *yamledit.Node) *Scope {
	return newScope(yamledit.Texts(holder, "namespaces"), readState(yamledit.Get(holder, "namespaceSelector")))
}

func monitorScope(spec *yamledit.Node) *Scope {
	if yamledit.IsTrue(spec, "namespaceSelector", "any") {
		return Everywhere
	}
	return newScope(yamledit.Texts(spec, "namespaceSelector", "matchNames"), State{})
}

func selectorScope(key string) func(*yamledit.Node) *Scope {
	return func(holder *yamledit.Node) *Scope { return newScope(nil, readState(yamledit.Get(holder, key))) }
}
