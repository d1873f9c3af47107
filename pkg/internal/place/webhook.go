package place

import (
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/stream"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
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
	f.Field = yamledit.Path{{Key: "webhooks"}, stream.StepTo(w.index, nil)}.String()
	return f
}

func readWebhooks(o *Object, n *yamledit.Node) []Webhook {
	var webhooks []Webhook
	for i, item := range yamledit.Items(n, "webhooks") {
		policy, service := yamledit.Text(item, "failurePolicy"), yamledit.Get(item, "clientConfig", "service")
		w := Webhook{
			Name:        yamledit.Text(item, "name"),
			Mutating:    strings.HasPrefix(o.ID.Kind, "Mutating"),
			FailsClosed: policy == "Fail" || policy == "" && !strings.HasSuffix(o.ID.APIVersion, "/v1beta1"),
			OnCreate:    seesPods(item, "CREATE"),
			OnUpdate:    seesPods(item, "UPDATE"),
			Conditional: len(yamledit.Items(item, "matchConditions")) > 0,
			Service:     finding.Object{Namespace: yamledit.Text(service, "namespace"), Name: yamledit.Text(service, "name")},
			Objects:     readState(yamledit.Get(item, "objectSelector")),
			Namespaces:  readState(yamledit.Get(item, "namespaceSelector")),
			owner:       o, index: i, line: lineOf(o, item),
		}
		if w.OnCreate || w.OnUpdate {
			webhooks = append(webhooks, w)
		}
	}
	return webhooks
}

func seesPods(webhook *yamledit.Node, operation string) bool {
	return slices.ContainsFunc(yamledit.Items(webhook, "rules"), func(r *yamledit.Node) bool {
		lists := func(field string, wanted ...string) bool {
			return slices.ContainsFunc(yamledit.Texts(r, field), func(text string) bool {
				return text == "*" || slices.Contains(wanted, text)
			})
		}
		return lists("operations", operation) && lists("apiGroups", "") && lists("apiVersions", "v1") &&
			lists("resources", "pods", "*/*", "pods/*") && yamledit.Text(r, "scope") != "Cluster"
	})
}
