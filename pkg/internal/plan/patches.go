package plan

import (
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/krm-labels/krm-labels/pkg/internal/place"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// Patches writes the changes of the objects as the patches: field of a kustomization.
func Patches(objects []*place.Object) []byte {
	type kindName struct{ kind, name string }
	namesakes := map[kindName]int{}
	for _, o := range objects {
		namesakes[kindName{o.ID.Kind, o.ID.Name}]++
	}
	var out strings.Builder
	for _, o := range objects {
		patch := jsonPatch{list: yamledit.NewList(), added: map[string]bool{}}
		for _, p := range o.Places {
			if p.Changed() {
				patch.change(p)
			}
		}
		if len(patch.list.Content) == 0 {
			continue
		}
		out.WriteString("- target:\n")
		writeIndented(&out, targetNode(o, namesakes[kindName{o.ID.Kind, o.ID.Name}] > 1))
		out.WriteString("  patch: |\n")
		writeIndented(&out, patch.list)
	}
	if out.Len() == 0 {
		return []byte("patches: []\n")
	}
	return []byte("patches:\n" + out.String())
}

func writeIndented(out *strings.Builder, n *yamledit.Node) {
	for line := range strings.Lines(yamledit.Render(n)) {
		out.WriteString("    " + line)
	}
}

// targetNode escapes the name, which kustomize reads as a regular expression.
func targetNode(o *place.Object, hasNamesake bool) *yamledit.Node {
	gvk, namespace := o.Gvk(), o.ID.Namespace
	if o.NamespaceGiven {
		namespace = ""
	}
	if namespace == "" && hasNamesake {
		namespace = resid.NewResId(gvk, o.ID.Name).EffectiveNamespace()
	}
	var fields place.Set
	for _, field := range []place.Pair{
		{Key: "group", Value: gvk.Group}, {Key: "version", Value: gvk.Version}, {Key: "kind", Value: gvk.Kind},
		{Key: "name", Value: regexp.QuoteMeta(o.ID.Name)}, {Key: "namespace", Value: regexp.QuoteMeta(namespace)},
	} {
		if field.Value != "" {
			fields = append(fields, field)
		}
	}
	return pairsNode(fields)
}

// jsonPatch is the RFC 6902 operations of one object.
type jsonPatch struct {
	list *yamledit.Node
	// added has the pointers that an operation has already tested or created.
	added map[string]bool
}

func (j *jsonPatch) change(p *place.Place) {
	j.guardElements(p)
	path, value, exists := p.Path, pairsNode(p.After.Pairs), len(p.After.Pairs) > 0
	if p.IsLabelSelector() {
		path, value, exists = path.Parent(), selectorNode(p.After), p.After.Exists()
	}
	if p.Lock == place.Open && p.InInput() {
		for c := range p.Changes() {
			if key := p.Path.With(yamledit.Step{Key: c.Key}); c.Has {
				j.op("add", key, yamledit.NewString(c.New))
			} else {
				j.op("remove", key, nil)
			}
		}
		return
	}
	for depth := int(p.Depth) + 1; depth < len(path); depth++ {
		j.once("add", path[:depth], yamledit.NewMap())
	}
	// A locked map is given whole, so the patch still holds when a later release adds a key.
	if path[len(path)-1].IsElement {
		j.op("replace", path, value)
		return
	}
	if j.op("add", path, value); !exists {
		j.op("remove", path, nil)
	}
}

// guardElements makes the patch fail, not pin the wrong claim, when the list is later reordered.
func (j *jsonPatch) guardElements(p *place.Place) {
	for i, step := range p.Path {
		if !step.IsElement || step.Key == "" {
			continue
		}
		name := p.Path[:i+1].With(yamledit.Step{Key: "name"})
		if step.NestedName {
			name = p.Path[:i+1].With(yamledit.Step{Key: "metadata"}, yamledit.Step{Key: "name"})
		}
		j.once("test", name, yamledit.NewString(step.Key))
	}
}

func (j *jsonPatch) once(op string, path yamledit.Path, value *yamledit.Node) {
	if at := pointer(path); !j.added[at] {
		j.added[at] = true
		j.op(op, path, value)
	}
}

func (j *jsonPatch) op(op string, path yamledit.Path, value *yamledit.Node) {
	n := pairsNode(place.Set{{Key: "op", Value: op}, {Key: "path", Value: pointer(path)}})
	if value != nil {
		n.Content = append(n.Content, yamledit.NewString("value"), value)
	}
	j.list.Content = append(j.list.Content, n)
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func pointer(path yamledit.Path) string {
	var out strings.Builder
	for _, step := range path {
		if step.IsElement {
			out.WriteString("/" + strconv.Itoa(int(step.Index)))
		} else {
			out.WriteString("/" + pointerEscapes.Replace(step.Key))
		}
	}
	return out.String()
}
