package place

import (
	"encoding/json"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// Origin is where a ReplicationController's selector came from, which decides what the next
// apply does to it.
type Origin uint8

// The origins.
const (
	// Written is a selector from the manifest. An apply replaces or removes it.
	Written Origin = iota
	// Defaulted was copied from the template on creation. It stays until a manifest gives one.
	Defaulted
	// DefaultedUnderClientApply stays even then: a client-side apply merges its keys in.
	DefaultedUnderClientApply
)

func originOf(o *Object, n *yamledit.Node) Origin {
	if applied, ok := o.Annotations().Lookup("kubectl.kubernetes.io/last-applied-configuration"); ok {
		var last struct {
			Spec struct{ Selector map[string]string }
		}
		if json.Unmarshal([]byte(applied), &last) == nil && len(last.Spec.Selector) == 0 {
			return DefaultedUnderClientApply
		}
		return Written
	}
	selector := o.Find(OwnSelector)
	if selector == nil || selector.Before.Empty() {
		return Defaulted
	}
	isLive := yamledit.Text(n, "metadata", "uid") != ""
	applied := slices.ContainsFunc(yamledit.Items(n, "metadata", "managedFields"), func(manager *yamledit.Node) bool {
		return yamledit.Text(manager, "operation") == "Apply" && yamledit.Get(manager, "fieldsV1", "f:spec", "f:selector") != nil
	})
	if isLive && !applied {
		return Defaulted
	}
	return Written
}
