// Package rule holds the config's types and their validation.
package rule

import (
	"maps"

	"sigs.k8s.io/kustomize/api/types"
)

// APIVersion and Kind name the config's format.
const (
	APIVersion = "krm-labels/v1"
	Kind       = "Labels"
)

// Config says what to set and where.
type Config struct {
	// Labels are applied in order, after Annotations.
	Labels []Rule `yaml:"labels,omitempty"`
	// Annotations take rules without IncludeSelectors, FromAnnotations and Sanitize.
	Annotations []Rule `yaml:"annotations,omitempty"`
	// Places teach where a kind keeps its labels.
	Places []Place `yaml:"places,omitempty"`
	// Strict makes warnings fail the run.
	Strict bool `yaml:"strict,omitempty"`
	// Ignore lists warning codes to drop.
	Ignore []string `yaml:"ignore,omitempty"`

	source *configMap
}

// Rule is one set of changes and the places that get it. With no switch set, that is the
// metadata of every object.
type Rule struct {
	// Pairs are merged in.
	Pairs map[string]string `yaml:"pairs,omitempty"`
	// Remove lists keys, or patterns with *, to take out. A key that the rule also sets stays.
	Remove []string `yaml:"remove,omitempty"`
	// FromAnnotations maps a label's key to the annotation beside it that gives its value.
	FromAnnotations map[string]string `yaml:"fromAnnotations,omitempty"`

	// IncludeMetadata is true when nil.
	IncludeMetadata *bool `yaml:"includeMetadata,omitempty"`
	// IncludeSelectors reaches workloads' own selectors, and those that refer to their pods.
	IncludeSelectors bool `yaml:"includeSelectors,omitempty"`
	// IncludeTemplates reaches pod and job templates, and follows IncludeSelectors when nil.
	IncludeTemplates *bool `yaml:"includeTemplates,omitempty"`
	// IncludeVolumeClaimTemplates is implied by no other switch.
	IncludeVolumeClaimTemplates bool `yaml:"includeVolumeClaimTemplates,omitempty"`
	// Fields are written whatever the switches say.
	Fields []types.FieldSpec `yaml:"fields,omitempty"`

	// Overwrite is true when nil. If false, an object that has a key keeps it as it is everywhere.
	Overwrite *bool `yaml:"overwrite,omitempty"`
	// Sanitize makes values legal instead of refusing them.
	Sanitize bool `yaml:"sanitize,omitempty"`

	// Targets pick objects as a kustomize patch does; none means all. Exclude takes some out again.
	Targets []types.Selector `yaml:"targets,omitempty"`
	Exclude []types.Selector `yaml:"exclude,omitempty"`
	// Ignore lists warning codes to drop for what this rule causes.
	Ignore []string `yaml:"ignore,omitempty"`
}

// Place teaches one map of labels in a kind.
type Place struct {
	Group string `yaml:"group,omitempty"`
	Kind  string `yaml:"kind"`
	// Path ends at the map, as in spec/pools[]/template/metadata/labels.
	Path string `yaml:"path"`
	// Role is template, volumeClaimTemplate, selector or none.
	Role string `yaml:"role"`
	// Immutable says that an update of the map is refused.
	Immutable bool `yaml:"immutable,omitempty"`
}

// The roles of a Place.
const (
	RoleTemplate = "template"
	RoleClaim    = "volumeClaimTemplate"
	RoleSelector = "selector"
	RoleNone     = "none"
)

// Switches are a rule's switches with their defaults filled in.
type Switches struct{ Metadata, Selectors, Templates, Claims bool }

// SwitchesOf resolves the switches of r.
func SwitchesOf(r Rule) Switches {
	return Switches{
		Metadata:  r.IncludeMetadata == nil || *r.IncludeMetadata,
		Selectors: r.IncludeSelectors,
		Templates: r.IncludeTemplates == nil && r.IncludeSelectors || r.IncludeTemplates != nil && *r.IncludeTemplates,
		Claims:    r.IncludeVolumeClaimTemplates,
	}
}

// configMap is the ConfigMap that a config was read from. kpt sends it among the items too,
// where only its name and data tell it from a real one.
type configMap struct {
	name string
	data map[string]string
}

// FromConfigMap returns c with a note of its source.
func FromConfigMap(c Config, name string, data map[string]string) Config {
	c.source = &configMap{name, data}
	return c
}

// IsSource reports whether c was read from the named ConfigMap.
func IsSource(c Config, name string, data func() map[string]string) bool {
	return c.source != nil && c.source.name == name && maps.Equal(c.source.data, data())
}
