package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// view is one side of a change.
type view struct {
	index *match.Index
	side  match.Side
}

// sees reports whether a webhook's selectors let the pods through. A namespace that the input
// does not define is taken to have no label but its name.
func (v view) sees(w *place.Webhook, pods *place.Place, namespace string) bool {
	labels, _ := v.index.NamespaceLabels(cmp.Or(pods.Object.ID.Namespace, namespace, "default"))
	return w.Objects.Matches(v.side(pods).Pairs) && w.Namespaces.Matches(labels)
}

// webhookCheck has what the checks of webhooks look up.
type webhookCheck struct {
	*checker
	old, now view
	// services has the Services by name, and namespaces the labels of the Namespaces.
	services   map[string][]*place.Object
	namespaces map[string]*place.Place
	reaches    map[string]string
}

func (c *checker) webhooks() {
	var webhooks, relabelling []*place.Webhook
	for _, o := range c.objects {
		for i := range o.Webhooks {
			w := &o.Webhooks[i]
			if webhooks = append(webhooks, w); w.Mutating && w.OnUpdate && !w.Conditional {
				relabelling = append(relabelling, w)
			}
		}
	}
	wc := webhookCheck{
		checker: c, old: view{c.before, match.Before}, now: view{c.after, match.After},
		services: map[string][]*place.Object{}, namespaces: map[string]*place.Place{}, reaches: map[string]string{},
	}
	for _, o := range c.objects {
		switch {
		case o.Is("", "Pod"):
			wc.relabelled(o.Labels(), relabelling)
		case len(webhooks) == 0:
		case o.Is("", "Service"):
			wc.services[o.ID.Name] = append(wc.services[o.ID.Name], o)
		case o.Is("", "Namespace"):
			wc.namespaces[o.ID.Name] = o.Labels()
		}
	}
	for _, w := range webhooks {
		wc.selectsItself(w)
		wc.reach(w)
	}
}

func (c webhookCheck) relabelled(pod *place.Place, webhooks []*place.Webhook) {
	if !pod.Changed() || pod.Object.MadeAnew {
		return
	}
	var causes []cause
	for change := range pod.Changes() {
		causes = append(causes, cause{pod, change.Key})
	}
	f := pod.Finding(finding.PodRelabelled)
	const fix = "Label the workload's template instead"
	if pod.Object.Controlled {
		c.add(f, "the Pod has a controller, so the change is lost when the Pod is replaced", fix, causes...)
		return
	}
	// On an update the server matches a webhook against the old object and the new.
	for _, w := range webhooks {
		if c.old.sees(w, pod, "") || c.now.sees(w, pod, "") {
			c.add(f, "the mutating webhook "+w.Name+" sees the update, and the server refuses it if the webhook changes the Pod's spec", fix, causes...)
			return
		}
	}
}

// ownPods returns pods behind the webhook's Service that the webhook sees, or nil.
func (c webhookCheck) ownPods(w *place.Webhook, v view) *place.Place {
	for _, service := range c.services[w.Service.Name] {
		selector := service.Find(place.PodSelector)
		if selector == nil || !mayBeSame(service.ID.Namespace, w.Service.Namespace) {
			continue
		}
		for _, pods := range v.index.Select(place.Pods, v.side(selector), w.Service.Namespace, nil).Places {
			if v.sees(w, pods, w.Service.Namespace) {
				return pods
			}
		}
	}
	return nil
}

func (c webhookCheck) selectsItself(w *place.Webhook) {
	if !w.FailsClosed || !w.OnCreate || w.Conditional {
		return
	}
	pods := c.ownPods(w, c.now)
	if pods == nil || !c.standing && c.ownPods(w, c.old) != nil {
		return
	}
	causes := changedKeys(w.Objects.Keys(), pods)
	if namespace := c.namespaces[w.Service.Namespace]; namespace != nil {
		causes = append(causes, changedKeys(w.Namespaces.Keys(), namespace)...)
	}
	c.add(w.Finding(finding.WebhookSelectsItself),
		fmt.Sprintf("the webhook %s fails closed and selects the pods of %s, which serve it, so they can't start once all are down", w.Name, pods.Object.ID),
		"Keep the label off those pods, or exempt them in its objectSelector or namespaceSelector", causes...)
}

// reach says which pods a webhook with selectors sees, or starts and stops seeing.
func (c webhookCheck) reach(w *place.Webhook) {
	if w.Objects.Empty() && w.Namespaces.Empty() {
		return
	}
	question := w.Objects.String() + w.Namespaces.String()
	text, known := c.reaches[question]
	if !known {
		text = c.describeReach(w)
		c.reaches[question] = text
	}
	if text != "" {
		c.info(finding.WebhookReach, w.Finding, func() string { return "the webhook " + w.Name + text })
	}
}

func (c webhookCheck) describeReach(w *place.Webhook) string {
	seen := func(v view) *match.Selection {
		selector := w.Objects
		if !selector.Exists() {
			selector = place.Everywhere.Selector
		}
		matching := v.index.Select(place.Pods, selector, "", nil).Places
		return &match.Selection{Places: slices.DeleteFunc(slices.Clone(matching), func(p *place.Place) bool { return !v.sees(w, p, "") })}
	}
	now := seen(c.now)
	s := newShift(seen(c.old), now)
	text := ""
	say := func(verb string, pods []*place.Place) {
		if len(pods) == 0 {
			return
		}
		if text != "" {
			text += ", and"
		}
		text += " " + verb + " the pods of " + names(pods)
	}
	say("starts seeing", s.gained)
	say("stops seeing", s.lost)
	if c.standing && text == "" {
		say("sees", now.Places)
	}
	return text
}
