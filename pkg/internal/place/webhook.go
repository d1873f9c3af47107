package place

import (
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/manifest"
)

// Webhook is an admission webhook that sees pods.
type Webhook struct {
	Name                  string
	Mutating, FailsClosed bool
	OnCreate, OnUpdate    bool
	// Conditional is set when matchConditions, which are not evaluated, may narrow what it sees.
	Conditional bool
	// Service is zero for a webhook that is called by URL.
	Service finding.Object
	// Objects and Namespaces are its selectors; one that does not exist lets everything through.
	Objects, Namespaces State

	owner *Object
	index int
	line  int32
}

// Finding starts a finding about w.
func (w *Webhook) Finding(code string) finding.Finding {
	f := w.owner.finding(code, w.line)
	f.Field = manifest.Path{{Key: "webhooks"}, manifest.StepTo(w.index, nil)}.String()
	return f
}

func readWebhooks(o *Object, n *manifest.Node) []Webhook {
	var webhooks []Webhook
	for i, item := range manifest.Items(n, "webhooks") {
		policy, service := manifest.Text(item, "failurePolicy"), manifest.Get(item, "clientConfig", "service")
		w := Webhook{
			Name:        manifest.Text(item, "name"),
			Mutating:    strings.HasPrefix(o.ID.Kind, "Mutating"),
			FailsClosed: policy == "Fail" || policy == "" && !strings.HasSuffix(o.ID.APIVersion, "/v1beta1"),
			OnCreate:    seesPods(item, "CREATE"),
			OnUpdate:    seesPods(item, "UPDATE"),
			Conditional: len(manifest.Items(item, "matchConditions")) > 0,
			Service:     finding.Object{Namespace: manifest.Text(service, "namespace"), Name: manifest.Text(service, "name")},
			Objects:     readState(manifest.Get(item, "objectSelector")),
			Namespaces:  readState(manifest.Get(item, "namespaceSelector")),
			owner:       o, index: i, line: lineOf(o, item),
		}
		if w.OnCreate || w.OnUpdate {
			webhooks = append(webhooks, w)
		}
	}
	return webhooks
}

func seesPods(webhook *manifest.Node, operation string) bool {
	return slices.ContainsFunc(manifest.Items(webhook, "rules"), func(r *manifest.Node) bool {
		lists := func(field string, wanted ...string) bool {
			return slices.ContainsFunc(manifest.Texts(r, field), func(text string) bool {
				return text == "*" || slices.Contains(wanted, text)
			})
		}
		return lists("operations", operation) && lists("apiGroups", "") && lists("apiVersions", "v1") &&
			lists("resources", "pods", "*/*", "pods/*") && manifest.Text(r, "scope") != "Cluster"
	})
}
