package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// sees reports whether a webhook's selectors let the pods through. A namespace that the input
// does not define is taken to have no label but its name.
func sees(side *match.Index, w *place.Webhook, pods *place.Place, namespace string) bool {
	labels, _ := side.NamespaceLabels(cmp.Or(pods.Object.ID.Namespace, namespace, "default"))
	return w.Objects.Matches(side.State(pods).Pairs) && w.Namespaces.Matches(labels)
}

// webhookCheck has what the checks of webhooks look up.
type webhookCheck struct {
	*checker
	// services has the Services by name.
	services map[string][]*place.Object
	reaches  map[string]string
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
	wc := webhookCheck{checker: c, services: map[string][]*place.Object{}, reaches: map[string]string{}}
	for _, o := range c.objects {
		switch {
		case o.Is("", "Pod"):
			wc.relabelled(o.Labels(), relabelling)
		case len(webhooks) > 0 && o.Is("", "Service"):
			wc.services[o.ID.Name] = append(wc.services[o.ID.Name], o)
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
		if sees(c.before, w, pod, "") || sees(c.after, w, pod, "") {
			c.add(f, "the mutating webhook "+w.Name+" sees the update, and the server refuses it if the webhook changes the Pod's spec", fix, causes...)
			return
		}
	}
}

// ownPods returns pods behind the webhook's Service that the webhook sees, or nil.
func (c webhookCheck) ownPods(w *place.Webhook, side *match.Index) *place.Place {
	for _, service := range c.services[w.Service.Name] {
		selector := service.Find(place.PodSelector)
		if selector == nil || !mayBeSame(service.ID.Namespace, w.Service.Namespace) {
			continue
		}
		for _, pods := range side.Select(place.Pods, side.State(selector), w.Service.Namespace, nil).Places {
			if sees(side, w, pods, w.Service.Namespace) {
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
	pods := c.ownPods(w, c.after)
	if pods == nil || !c.standing && c.ownPods(w, c.before) != nil {
		return
	}
	causes := changedKeys(w.Objects.Keys(), pods)
	if namespace := c.after.Namespace(w.Service.Namespace); namespace != nil {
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
	seen := func(side *match.Index) *match.Selection {
		selector := w.Objects
		if !selector.Exists() {
			selector = place.Everywhere.Selector
		}
		matching := side.Select(place.Pods, selector, "", nil).Places
		return &match.Selection{Places: slices.DeleteFunc(slices.Clone(matching), func(p *place.Place) bool { return !sees(side, w, p, "") })}
	}
	now := seen(c.after)
	s := newShift(seen(c.before), now)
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
