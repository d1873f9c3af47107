package place

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/krm-labels/krm-labels/pkg/config"
	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/stream"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// Object is all that is kept of an object once its tree is dropped.
type Object struct {
	// ID has generateName for the name of an object that has none.
	ID finding.Object
	// Group is the current one, also for an object of the old extensions group.
	Group  string
	Source *stream.Object
	// Places starts with the object's own labels.
	Places   []*Place
	Webhooks []Webhook

	Runner Runner
	// Targeted is set when at least one rule picks the object.
	Targeted bool
	// MadeAnew is set for an object that is never updated, only created.
	MadeAnew   bool
	Controlled bool
	// Suspended is set only if the object has also never started.
	Suspended bool
	// Fleeting is set for a Job that is deleted as soon as it ends.
	Fleeting       bool
	Gated          bool
	ManualSelector bool
	ExternalName   bool
	// NamespaceGiven is set when the namespace comes from the caller, not from the manifest.
	NamespaceGiven bool
	SelectorOrigin Origin
}

// Runner is the program that handed an object over.
type Runner uint8

// The runners that mark their items.
const (
	NoRunner Runner = iota
	Kustomize
	Kpt
)

// RunnerOf tells by an item's annotations.
func RunnerOf(item *yamledit.Node) Runner {
	switch annotations := yamledit.Get(item, "metadata", "annotations"); {
	case yamledit.Get(annotations, "kustomize.config.k8s.io/id") != nil:
		return Kustomize
	case yamledit.Get(annotations, "internal.config.kubernetes.io/seqindent") != nil:
		return Kpt
	}
	return NoRunner
}

// Is reports whether o is of the kind.
func (o *Object) Is(group, kind string) bool { return o.ID.Kind == kind && o.Group == group }

// IsCustom reports whether something other than Kubernetes' own controllers makes o's pods.
func (o *Object) IsCustom() bool { return !isBuiltInGroup(o.Group) }

// Labels returns the place of the object's own labels.
func (o *Object) Labels() *Place { return o.Places[0] }

// Annotations returns the object's own annotations in the input.
func (o *Object) Annotations() Set {
	if beside := o.Labels().Annotations; beside != nil {
		return beside.Before.Pairs
	}
	return nil
}

// Gvk returns the type as it is written, with kustomize's knowledge of its scope.
func (o *Object) Gvk() resid.Gvk {
	group, version := resid.ParseGroupVersion(o.ID.APIVersion)
	return resid.NewGvk(group, version, o.ID.Kind)
}

// Find returns the first map of labels with the role, or nil.
func (o *Object) Find(role Role) *Place {
	for _, p := range o.Places {
		if p.Role == role && !p.IsAnnotations {
			return p
		}
	}
	return nil
}

func (o *Object) at(path yamledit.Path) *Place {
	if i := slices.IndexFunc(o.Places, func(p *Place) bool { return slices.Equal(p.Path, path) }); i >= 0 {
		return o.Places[i]
	}
	return nil
}

// Finding starts a finding about o as a whole.
func (o *Object) Finding(code string) finding.Finding { return o.finding(code, o.Labels().line) }

func (o *Object) finding(code string, line int32) finding.Finding {
	f := finding.Finding{Code: code, Severity: finding.SeverityOf(code), Object: o.ID}
	// A line of a runner's ResourceList is of no use to anyone, and kustomize's paths are invented.
	switch o.Runner {
	case NoRunner:
		f.File, f.Document, f.Line = o.Source.File(), o.Source.Document(), int(line)
	case Kpt:
		f.File = o.Annotations().Get("internal.config.kubernetes.io/path")
		if index, err := strconv.Atoi(o.Annotations().Get("internal.config.kubernetes.io/index")); err == nil {
			f.Document = index + 1
		}
	}
	return f
}

// passesThrough reports whether the object never reaches a cluster.
func (t *Table) passesThrough(o *Object, n *yamledit.Node) bool {
	switch {
	case yamledit.Get(n, "metadata") == nil, o.ID.APIVersion == "builtin", o.Is("kpt.dev", "Kptfile"):
		return true
	case o.Group == "kustomize.config.k8s.io", o.Group == "fn.kpt.dev", o.ID.APIVersion == config.APIVersion:
		return true
	case o.Is("", "ConfigMap") && config.IsSource(t.cfg, o.ID.Name, func() map[string]string { return dataOf(n) }):
		return true
	}
	local := yamledit.Get(n, "metadata", "annotations", "config.kubernetes.io/local-config")
	return local != nil && local.Value != "false"
}

func dataOf(configMap *yamledit.Node) map[string]string {
	data := map[string]string{}
	for _, entry := range yamledit.Entries(yamledit.Get(configMap, "data")) {
		data[entry.Key.Value] = entry.Value.Value
	}
	return data
}

func newObject(source *stream.Object, n *yamledit.Node) *Object {
	metadata := yamledit.Get(n, "metadata")
	group, _ := resid.ParseGroupVersion(source.APIVersion)
	return &Object{
		ID: finding.Object{
			APIVersion: source.APIVersion, Kind: source.Kind, Namespace: yamledit.Text(metadata, "namespace"),
			Name: cmp.Or(yamledit.Text(metadata, "name"), yamledit.Text(metadata, "generateName")),
		},
		Group: currentGroup(group, source.Kind), Source: source, Runner: RunnerOf(n),
	}
}

// readTraits notes what the checks need besides the places.
func (o *Object) readTraits(n *yamledit.Node) {
	spec := yamledit.Get(n, "spec")
	o.MadeAnew = yamledit.Text(n, "metadata", "name") == "" && o.ID.Name != "" || o.isReplacedOnSync()
	o.Controlled = slices.ContainsFunc(yamledit.Items(n, "metadata", "ownerReferences"), func(owner *yamledit.Node) bool {
		return yamledit.IsTrue(owner, "controller")
	})
	o.Suspended = yamledit.IsTrue(spec, "suspend") && yamledit.Text(n, "status", "startTime") == ""
	o.Fleeting = yamledit.Text(spec, "ttlSecondsAfterFinished") == "0"
	o.Gated = len(yamledit.Items(spec, "schedulingGates")) > 0
	o.ManualSelector = yamledit.IsTrue(spec, "manualSelector")
	o.ExternalName = yamledit.Text(spec, "type") == "ExternalName"
	switch {
	case o.Is("", "ReplicationController"):
		o.SelectorOrigin = originOf(o, n)
	case o.Group == "admissionregistration.k8s.io":
		o.Webhooks = readWebhooks(o, n)
	}
}

func (o *Object) isReplacedOnSync() bool {
	const fluxForce = "kustomize.toolkit.fluxcd.io/force"
	annotations := o.Annotations()
	return annotations.Has("helm.sh/hook") || annotations.Has("argocd.argoproj.io/hook") ||
		strings.Contains(annotations.Get("argocd.argoproj.io/sync-options"), "Force=true") ||
		strings.EqualFold(cmp.Or(annotations.Get(fluxForce), o.Labels().Before.Pairs.Get(fluxForce)), "enabled")
}
