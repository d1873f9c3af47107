package place

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/krm-labels/krm-labels/pkg/internal/rule"
)

type groupKind struct{ group, kind string }

// FieldRef names the rule that a field belongs to.
type FieldRef struct {
	OfAnnotations bool
	Rule          int
	gvk           resid.Gvk
}

// Table is what one run knows: the built-in rows, and the config's places and fields.
type Table struct {
	config rule.Config
	taught map[groupKind][]*Spec
	fields []*Spec
}

var ownMetadata = newSpec(Metadata, "metadata/labels", 2).withAnnotations()

var knownKinds = sync.OnceValue(func() map[groupKind][]*Spec {
	known := map[groupKind][]*Spec{}
	for _, row := range slices.Concat(builtInKinds(), customKinds()) {
		list := []*Spec{ownMetadata}
		for _, s := range row.places {
			list = append(list, s.withAnnotations())
		}
		known[groupKind{row.Group, row.Kind}] = list
	}
	return known
})

// NewTable takes a valid config.
func NewTable(config rule.Config) *Table {
	t := &Table{config: config, taught: map[groupKind][]*Spec{}}
	for _, p := range config.Places {
		t.teach(p)
	}
	t.addFields(config.Annotations, true)
	t.addFields(config.Labels, false)
	return t
}

func (t *Table) addFields(rules []rule.Rule, ofAnnotations bool) {
	for i, r := range rules {
		for _, field := range r.Fields {
			created := 0
			if field.CreateIfNotPresent {
				created = math.MaxInt32
			}
			s := newSpec(Field, field.Path, created)
			s.field = &FieldRef{OfAnnotations: ofAnnotations, Rule: i, gvk: field.Gvk}
			t.fields = append(t.fields, &s)
		}
	}
}

func (t *Table) teach(p rule.Place) {
	group := p.Group
	if group == "core" {
		group = ""
	}
	id := groupKind{currentGroup(group, p.Kind), p.Kind}
	list, _ := t.placesOf(id)
	list = slices.Clone(list)

	var s Spec
	switch p.Role {
	case rule.RoleSelector:
		s = newSelector(OwnSelector, Pods, p.Path)
	case rule.RoleClaim:
		s = newSpec(ClaimTemplate, p.Path, 2)
	default:
		s = newSpec(PodTemplate, p.Path, 2)
	}
	at := slices.IndexFunc(list, func(known *Spec) bool { return slices.Equal(known.keys, s.keys) })
	if p.Role == rule.RoleNone && at >= 0 {
		s = *list[at]
		s.Off = true
	}
	if p.Immutable {
		s.lock = cmp.Or(s.lock, Always)
	}
	switch {
	case at >= 0:
		list[at] = s.withAnnotations()
	case p.Role != rule.RoleNone:
		list = append(list, s.withAnnotations())
	}
	t.taught[id] = list
}

func (t *Table) placesOf(id groupKind) (list []*Spec, known bool) {
	if list, known = t.taught[id]; known {
		return list, true
	}
	if list, known = knownKinds()[id]; known {
		return list, true
	}
	return onlyMetadata, false
}

var onlyMetadata = []*Spec{ownMetadata}

func isBuiltInGroup(group string) bool {
	return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
}
