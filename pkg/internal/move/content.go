package move

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// lookup returns what a path leads to, or nil. An element that has a name is found by it, since a webhook may have added others.
func lookup(node any, path yamledit.Path) any {
	for _, step := range path {
		if !step.IsElement {
			fields, _ := node.(map[string]any)
			node = fields[step.Key]
			continue
		}
		list, _ := node.([]any)
		index := int(step.Index)
		if step.Key != "" && (index >= len(list) || nameOf(list[index]) != step.Key) {
			index = slices.IndexFunc(list, func(element any) bool { return nameOf(element) == step.Key })
		}
		if index < 0 || index >= len(list) {
			return nil
		}
		node = list[index]
	}
	return node
}

func nameOf(element any) string {
	fields, _ := element.(map[string]any)
	if name, named := fields["name"].(string); named {
		return name
	}
	name, _, _ := unstructured.NestedString(fields, "metadata", "name")
	return name
}

// store sets or, with nil, removes the value at a path. It creates maps, and does nothing where an element is missing.
func store(content map[string]any, path yamledit.Path, value any) {
	parent, last := lookup(content, path.Parent()), path[len(path)-1]
	switch parent := parent.(type) {
	case map[string]any:
		if value == nil {
			delete(parent, last.Key)
		} else {
			parent[last.Key] = value
		}
	case []any:
		if _, isText := value.(string); isText && int(last.Index) < len(parent) {
			parent[last.Index] = value
		}
	case nil:
		if value != nil && !last.IsElement && !path[len(path)-2].IsElement {
			store(content, path.Parent(), map[string]any{last.Key: value})
		}
	}
}

// Get returns what the place holds in an object.
func (p *Place) Get(content map[string]any) Value {
	node := lookup(content, p.Path)
	if p.Role == KeyName {
		return Value{Names: node}
	}
	fields, exists := node.(map[string]any)
	if !p.IsLabelSelector {
		return Value{Pairs: pairsOf(fields)}
	}
	v := Value{Pairs: pairsOf(fields["matchLabels"]), IsLabelSelector: exists, source: p.source}
	expressions, _ := fields["matchExpressions"].([]any)
	for _, expression := range expressions {
		var e metav1.LabelSelectorRequirement
		if fields, isMap := expression.(map[string]any); isMap && runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &e) == nil {
			v.Expressions = append(v.Expressions, e)
		}
	}
	return v
}

func pairsOf(node any) labels.Set {
	fields, _ := node.(map[string]any)
	pairs := make(labels.Set, len(fields))
	for key, value := range fields {
		pairs[key] = fmt.Sprint(value)
	}
	return pairs
}

// nonString returns a key of the place whose value is no string.
func (p *Place) nonString(content map[string]any) (string, bool) {
	fields, _ := lookup(content, p.Path).(map[string]any)
	if p.IsLabelSelector {
		fields, _ = fields["matchLabels"].(map[string]any)
	}
	for key, value := range fields {
		if _, isText := value.(string); !isText {
			return key, true
		}
	}
	return "", false
}

// Set makes the place hold v in an object.
func (p *Place) Set(content map[string]any, v Value) {
	var node any
	switch {
	case p.Role == KeyName:
		node = runtime.DeepCopyJSONValue(v.Names)
	case v.IsLabelSelector:
		// A LabelSelector always converts.
		node, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(&metav1.LabelSelector{MatchLabels: v.Pairs, MatchExpressions: v.Expressions})
	case len(v.Pairs) > 0:
		fields := map[string]any{}
		for key, value := range v.Pairs {
			fields[key] = value
		}
		node = fields
	}
	store(content, p.Path, node)
}

func keyPath(keys ...string) yamledit.Path {
	path := make(yamledit.Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return path
}
