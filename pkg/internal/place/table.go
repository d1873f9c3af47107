package place

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/krm-labels/krm-labels/pkg/config"
	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/rule"
)

type groupKind struct{ group, kind string }

// FieldRef names the rule that a field belongs to.
type FieldRef struct {
	OfAnnotations bool
	Rule          int
	// Creates is false for a field that writes only to a map that exists when its rule runs.
	Creates bool
	gvk     resid.Gvk
}

// Table is what one run knows: the built-in rows, and the config's places and fields.
type Table struct {
	cfg    config.Config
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
func NewTable(cfg config.Config) *Table {
	t := &Table{cfg: cfg, taught: map[groupKind][]*Spec{}}
	for _, p := range cfg.Places {
		t.teach(p)
	}
	t.addFields(cfg.Annotations, true)
	t.addFields(cfg.Labels, false)
	return t
}

func (t *Table) addFields(rules []config.Rule, ofAnnotations bool) {
	for i, r := range rules {
		for _, field := range r.Fields {
			s := newSpec(Field, field.Path, math.MaxInt32)
			s.Configured, s.field = true, &FieldRef{OfAnnotations: ofAnnotations, Rule: i, Creates: field.CreateIfNotPresent, gvk: field.Gvk}
			// Those that create go first, so that the others find their places.
			if field.CreateIfNotPresent {
				t.fields = slices.Insert(t.fields, 0, &s)
			} else {
				t.fields = append(t.fields, &s)
			}
		}
	}
}

func kindOf(p config.Place) groupKind {
	if p.Group == "core" {
		p.Group = ""
	}
	return groupKind{currentGroup(p.Group, p.Kind), p.Kind}
}

// teach reports false for a role none that finds no place.
func (t *Table) teach(p config.Place) bool {
	list, _ := t.placesOf(kindOf(p))
	list = slices.Clone(list)

	var s Spec
	switch p.Role {
	case config.RoleSelector:
		s = newSelector(OwnSelector, Pods, p.Path)
	case config.RoleClaim:
		s = newSpec(ClaimTemplate, p.Path, 2)
	default:
		s = newSpec(PodTemplate, p.Path, 2)
	}
	s.Configured = true
	at := slices.IndexFunc(list, func(known *Spec) bool {
		return slices.Equal(known.keys, s.keys) || p.Role == config.RoleNone && known.IsLabelSelector() && slices.Equal(known.keys.Parent(), s.keys)
	})
	if p.Role == config.RoleNone && at >= 0 {
		s = *list[at]
		s.Off = true
	}
	if p.Immutable {
		s.lock = cmp.Or(s.lock, Always)
	}
	switch {
	case at >= 0:
		list[at] = s.withAnnotations()
	case p.Role != config.RoleNone:
		list = append(list, s.withAnnotations())
	}
	t.taught[kindOf(p)] = list
	return at >= 0 || p.Role != config.RoleNone
}

// Validate finds the entries that switch off nothing in a kind whose places are known, since a
// misspelt one would leave its place on. It takes a config that is otherwise valid.
func Validate(cfg config.Config) []finding.Finding {
	var faults []finding.Finding
	t := NewTable(config.Config{})
	for i, p := range cfg.Places {
		if t.teach(p) || len(knownKinds()[kindOf(p)]) <= len(onlyMetadata) {
			continue
		}
		var paths []string
		for _, s := range knownKinds()[kindOf(p)][len(onlyMetadata):] {
			paths = append(paths, s.Spelling)
		}
		faults = append(faults, finding.Finding{
			Severity: finding.SeverityError, Field: fmt.Sprintf("places[%d].path", i),
			Message: fmt.Sprintf("a %s has no place at %s to switch off", p.Kind, p.Path), Fix: rule.Suggest(p.Path, paths),
		})
	}
	return faults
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
