package match

import "github.com/krm-labels/krm-labels/pkg/internal/place"

// subjects is the label maps that selectors can find.
type subjects struct {
	byKind     map[string][]*place.Place
	namespaces map[string]*place.Place
}

func subjectsOf(objects []*place.Object) subjects {
	s := subjects{map[string][]*place.Place{}, map[string]*place.Place{}}
	for _, o := range objects {
		if o.Is("", "Namespace") {
			s.namespaces[o.ID.Name] = o.Labels()
		}
		for _, p := range o.Places {
			if kind := kindOf(p); kind != "" {
				s.byKind[kind] = append(s.byKind[kind], p)
			}
		}
	}
	return s
}

// kindOf returns the kind under which a selector finds p, or "" when p holds no object's labels.
func kindOf(p *place.Place) string {
	switch {
	case p.LabelsPods():
		return place.Pods
	case p.Role != place.Metadata || p.IsAnnotations:
		return ""
	case p.Object.IsCustom() && p.Object.Group != "monitoring.coreos.com":
		// A Knative Service, for one, is no Service.
		return ""
	}
	return p.Object.ID.Kind
}

// Subjects returns every label map that a selector of the kind could match.
func (x *Index) Subjects(kind string) []*place.Place { return x.subjects().byKind[kind] }

// Namespace returns the labels of a Namespace of the input, or nil.
func (x *Index) Namespace(name string) *place.Place { return x.subjects().namespaces[name] }
