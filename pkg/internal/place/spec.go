// Package place knows where each kind keeps labels, and notes those places in an object so that
// its tree can be dropped. The knowledge is data, in builtin.go and custom.go; one walker reads it.
package place

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// Role says which switch reaches a place.
type Role uint8

// The roles.
const (
	Metadata Role = iota
	PodTemplate
	// JobTemplate labels what makes pods, not the pods themselves.
	JobTemplate
	ClaimTemplate
	OwnSelector
	// PodSelector refers to pods and follows their labels.
	PodSelector
	// OtherSelector is only read for findings.
	OtherSelector
	// Field is reached only by a rule's fields.
	Field
)

// IsSelector reports whether the map's pairs are requirements, not labels.
func (r Role) IsSelector() bool { return r == OwnSelector || r == PodSelector || r == OtherSelector }

// Lock says when an update of a place is refused.
type Lock uint8

// The locks.
const (
	Open Lock = iota
	Always
	// UnlessSuspended is open while the live object is suspended and has never started.
	UnlessSuspended
	// UnlessGated takes additions while the live Pod has scheduling gates.
	UnlessGated
	// OnceSet can be given for the first time.
	OnceSet
	// WhileNamed is refused while the template has a name and keeps it.
	WhileNamed
	// Recreates is accepted, but the operator then deletes its StatefulSet and makes it anew.
	Recreates
)

// Pods stands in Spec.Selects for pod templates and Pods alike.
const Pods = "Pod"

// Spec is one row of knowledge: a path to a map, and what the map is.
type Spec struct {
	// Spelling is the path as a config writes it.
	Spelling string
	Role     Role
	// Selects is the kind whose labels a selector reads, where the input may hold it.
	Selects string
	// Off keeps every switch away. The place is still read for findings.
	Off      bool
	Inferred bool
	// Configured is set when the path comes from the config.
	Configured bool

	lock  Lock
	steps []step
	// keys is the path of a place that lies in no list, shared by all objects.
	keys yamledit.Path
	// required counts the steps that must exist. The rest are created.
	required int
	// scope reads which namespaces a selector looks in from the map that holds it.
	scope func(holder *yamledit.Node) *Scope
	// annotations is the place beside a map of labels.
	annotations *Spec
	// field is set for a rule's field, which walks any list that it meets.
	field *FieldRef
}

type step struct {
	key    string
	isList bool
}

// newSpec takes a path as kustomize spells it, in which [] walks a list. The last few steps
// are created when they are missing, but never a list.
func newSpec(role Role, path string, created int) Spec {
	s := Spec{Role: role, Spelling: path}
	for i, name := range utils.PathSplitter(path, "/") {
		key, isList := strings.CutSuffix(name, "[]")
		if isList {
			s.required = i + 1
		}
		s.steps = append(s.steps, step{key, isList})
		s.keys = append(s.keys, yamledit.Step{Key: key})
	}
	s.required = max(s.required, len(s.steps)-created)
	return s
}

// newSelector takes the path of a flat selector, or of the matchLabels of a LabelSelector.
func newSelector(role Role, selects, path string) Spec {
	created := 1
	if strings.HasSuffix(path, "/matchLabels") {
		created = 2
	}
	s := newSpec(role, path, created)
	s.Selects = selects
	return s
}

// IsLabelSelector reports whether the map is a matchLabels, which may have matchExpressions beside it.
func (s *Spec) IsLabelSelector() bool { return s.Role.IsSelector() && s.keys.Last() == "matchLabels" }

// Prunable counts the maps, from the place upwards, that go when a removal empties them:
// those that adding a label would have created.
func (s *Spec) Prunable() int {
	if s.Role == PodTemplate || s.Role == JobTemplate || s.Role == ClaimTemplate {
		return max(len(s.steps)-s.required, 1)
	}
	return 1
}

// withAnnotations gives a map of labels its neighbour.
func (s Spec) withAnnotations() *Spec {
	if last := len(s.steps) - 1; !s.Role.IsSelector() && s.steps[last].key == "labels" {
		beside := s
		beside.steps = slices.Concat(s.steps[:last], []step{{key: "annotations"}})
		beside.keys = s.keys.Parent().With(yamledit.Step{Key: "annotations"})
		s.annotations = &beside
	}
	return &s
}
