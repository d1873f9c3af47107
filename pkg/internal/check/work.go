package check

import (
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// work says what was done at a place, or left.
func (c *checker) work(p *place.Place) {
	if p.Changed() {
		c.info(finding.LabelSet, p.Finding, func() string {
			var parts []string
			for change := range p.Changes() {
				parts = append(parts, describe(p.Object, change))
			}
			if !p.Before.SameExpressions(p.After) || len(parts) == 0 {
				parts = append(parts, "the selector becomes "+p.After.String())
			}
			return strings.Join(parts, "; ")
		})
	}
	if p.Kept != "" {
		c.info(finding.SelectorKept, p.Finding, func() string { return "left as it is, because " + p.Kept })
	}
	if p.Reached {
		c.inference(p)
	}
}

func (c *checker) inference(p *place.Place) {
	if p.Inferred && p.Role == place.PodTemplate && !p.IsAnnotations {
		c.info(finding.TemplateInferred, p.Finding, func() string {
			return "taken for a pod template by its name and containers; an entry under places: says otherwise"
		})
	}
}

// servicesWithoutSelector warns those who come from kustomize, which would have made one.
func (c *checker) servicesWithoutSelector() {
	var bare []*place.Place
	for _, o := range c.objects {
		if p := o.Find(place.PodSelector); p != nil && o.Is("", "Service") && !o.ExternalName &&
			len(p.Wanted) > 0 && p.Fault == "" && p.Before.Empty() && p.After.Empty() {
			bare = append(bare, p)
		}
	}
	if len(bare) == 0 {
		return
	}
	backed := map[string][]string{}
	for _, o := range c.objects {
		if o.Is("", "Endpoints") {
			backed[o.ID.Name] = append(backed[o.ID.Name], o.ID.Namespace)
		} else if o.Is("discovery.k8s.io", "EndpointSlice") {
			service := o.Labels().After.Pairs.Get("kubernetes.io/service-name")
			backed[service] = append(backed[service], o.ID.Namespace)
		}
	}
	for _, p := range bare {
		id := p.Object.ID
		if !slices.ContainsFunc(backed[id.Name], func(namespace string) bool { return mayBeSame(namespace, id.Namespace) }) {
			c.add(p.Finding(finding.ServiceWithoutSelector), "the Service has no selector and gets none, though kustomize would give it one",
				"If it should select pods, write the selector or add a fields entry with create: true", cause{p, p.Wanted[0].Key})
		}
	}
}

// mayBeSame holds an unset namespace to be any.
func mayBeSame(a, b string) bool { return a == b || a == "" || b == "" }
