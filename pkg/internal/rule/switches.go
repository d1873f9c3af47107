// Package rule validates a config, and knows what its keys, values and patterns mean.
package rule

import "github.com/krm-labels/krm-labels/pkg/config"

// Switches are a rule's switches with their defaults filled in.
type Switches struct{ Metadata, Selectors, Templates, Claims bool }

// SwitchesOf resolves the switches of r.
func SwitchesOf(r config.Rule) Switches {
	return Switches{
		Metadata:  r.IncludeMetadata == nil || *r.IncludeMetadata,
		Selectors: r.IncludeSelectors,
		Templates: r.IncludeTemplates == nil && r.IncludeSelectors || r.IncludeTemplates != nil && *r.IncludeTemplates,
		Claims:    r.IncludeVolumeClaimTemplates,
	}
}
