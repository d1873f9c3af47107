package move

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

const (
	// Manager is the field manager of a move.
	Manager = "kubectl-relabel"
	// StandIn starts the name under which a move writes for a server-side applier, whose name follows.
	// The name tells a later run whom to hand the fields to.
	StandIn = Manager + " for "
	// HelperPrefix starts the keys of helper labels.
	HelperPrefix = "move.krm-labels/"
)

// IsHelper reports whether a key is that of a helper label.
func IsHelper(key string) bool { return strings.HasPrefix(key, HelperPrefix) }

// Deployer is the field manager that deploys an object. It is zero where managedFields are not kept.
type Deployer struct {
	Name       string
	ServerSide bool
}

// deployerOf picks the manager that owns most of what the manifest sets, and of equals the one that applies.
func deployerOf(live, manifest *Object) Deployer {
	var best Deployer
	var bestRank []int
	for _, entry := range live.GetManagedFields() {
		if name, standsIn := strings.CutPrefix(entry.Manager, StandIn); standsIn {
			return Deployer{name, true}
		}
		if entry.Subresource != "" || entry.FieldsV1 == nil {
			continue
		}
		deployer, fields := Deployer{entry.Manager, entry.Operation == metav1.ManagedFieldsOperationApply}, fieldsOf(entry)
		rank := []int{0, 0, len(entry.FieldsV1.GetRawBytes())}
		for top, section := range manifest.Object {
			inner, _ := section.(map[string]any)
			for key := range inner {
				if top != "metadata" && owns(fields, yamledit.Path{{Key: top}, {Key: key}}) {
					rank[0]++
				}
			}
		}
		if deployer.ServerSide || entry.Manager == "kubectl-client-side-apply" {
			rank[1] = 1
		}
		if slices.Compare(rank, bestRank) > 0 {
			best, bestRank = deployer, rank
		}
	}
	return best
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (fields map[string]any) {
	if entry.FieldsV1 != nil {
		_ = json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) // The server wrote it.
	}
	return fields
}

// owns follows a path of keys in a manager's fields. Nothing within a list's element is found.
func owns(fields map[string]any, path yamledit.Path) bool {
	for _, step := range path {
		fields, _ = fields["f:"+step.Key].(map[string]any)
	}
	return fields != nil
}

func lastApplied(u *unstructured.Unstructured) (content map[string]any) {
	if utiljson.Unmarshal([]byte(u.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &content) != nil {
		return nil
	}
	return content
}

// foreign returns the live labels of a place that a deploy keeps although its manifest lacks them.
func foreign(live *Object, p *Place, deployer Deployer) labels.Set {
	pairs := p.Get(live.Object).Pairs
	applied := lastApplied(live.Unstructured)
	appliedPairs, clientSide := p.Get(applied).Pairs, applied != nil && !deployer.ServerSide
	// Only a client-side apply merges a selector key by key, and not within a list.
	if p.Immutable || p.Role == OwnSelector || p.Role == Selector && (!clientSide || slices.ContainsFunc(p.Path, isElement)) {
		return without(pairs, func(key string) bool { return !isDeployToolKey(live, p, key) })
	}
	var ours, others []map[string]any
	for _, entry := range live.GetManagedFields() {
		if name := strings.TrimPrefix(entry.Manager, StandIn); name == deployer.Name {
			ours = append(ours, fieldsOf(entry))
		} else {
			others = append(others, fieldsOf(entry))
		}
	}
	return without(pairs, func(key string) bool {
		ownsKey := func(fields map[string]any) bool { return owns(fields, p.Path.With(yamledit.Step{Key: key})) }
		switch {
		case isDeployToolKey(live, p, key):
			return false
		case IsHelper(key):
			return true
		case clientSide:
			return appliedPairs.Has(key)
		}
		return slices.ContainsFunc(ours, ownsKey) || !slices.ContainsFunc(others, ownsKey)
	})
}

func isElement(step yamledit.Step) bool { return step.IsElement }

// isDeployToolKey reports whether the server or a deploy tool adds the key after the manifests are rendered.
func isDeployToolKey(live *Object, p *Place, key string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	switch {
	case prefix == "kapp.k14s.io", key == "rollouts-pod-template-hash":
		return true
	case p.Role != Metadata:
		return false
	case key == "app.kubernetes.io/managed-by":
		return live.GetAnnotations()["meta.helm.sh/release-name"] != ""
	case key == "app.kubernetes.io/instance":
		return managedByArgoCD(live)
	}
	return key == corev1.LabelMetadataName || prefix == "applyset.kubernetes.io" || prefix == "argocd.argoproj.io" ||
		strings.HasSuffix(prefix, ".toolkit.fluxcd.io")
}

func managedByArgoCD(o *Object) bool {
	return o.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "" || o.GetLabels()["argocd.argoproj.io/instance"] != "" ||
		slices.ContainsFunc(o.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == "argocd-controller" || entry.Manager == "argocd-application-controller"
		})
}

// syncedBy names the GitOps controller that would undo a write to the object.
func syncedBy(o *Object) string {
	own, annotations := o.GetLabels(), o.GetAnnotations()
	switch {
	case own["kustomize.toolkit.fluxcd.io/name"] != "" && annotations["kustomize.toolkit.fluxcd.io/reconcile"] != "disabled":
		return "Flux"
	case own["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case managedByArgoCD(o):
		return "Argo CD"
	}
	return ""
}
