package yamledit

import (
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const (
	maxDepth = 1000
	// maxExpansion bounds a document's size with its aliases written out, in times its own size.
	maxExpansion = 100
)

// TooDeep is the message for a document that passes the limit of nesting.
var TooDeep = fmt.Sprintf("the document nests deeper than the limit of %d levels", maxDepth)

// ShapeError is valid YAML that kubectl refuses or that passes a limit.
type ShapeError struct {
	Line    int
	Message string
}

func (e *ShapeError) Error() string { return e.Message }

// extent is the size and height of a node with its aliases written out.
type extent struct{ size, height int }

type inspector struct {
	maxSize int
	// anchored has the anchored nodes that are complete, so an alias of any other is a cycle.
	anchored map[*Node]extent
}

// Inspect runs before anything else walks the tree, which lets the other walks follow aliases freely.
func (t *Tree) Inspect() error {
	if t.Root == nil {
		return nil
	}
	in := inspector{maxSize: maxExpansion * len(t.Text)}
	_, err := in.measure(t.Root, 0)
	t.HasAnchors = len(in.anchored) > 0
	return err
}

func (in *inspector) measure(n *Node, depth int) (extent, error) {
	total := extent{size: 1 + len(n.Value)}
	switch n.Kind {
	case yaml.AliasNode:
		var complete bool
		if total, complete = in.anchored[n.Alias]; !complete {
			return total, &ShapeError{n.Line, "an alias refers to a value that holds it"}
		}
	case yaml.MappingNode, yaml.SequenceNode:
		total.height = 1
	}
	if depth+total.height > maxDepth {
		return total, &ShapeError{n.Line, TooDeep}
	}
	for i, child := range n.Content {
		part, err := in.measure(child, depth+1)
		if err == nil && n.Kind == yaml.MappingNode && i%2 == 0 {
			err = checkEntry(child, n.Content[i+1])
		}
		if err != nil {
			return total, err
		}
		total = extent{total.size + part.size, max(total.height, part.height+1)}
		if total.size > in.maxSize {
			message := fmt.Sprintf("aliases expand the document past the limit of %d times its size", maxExpansion)
			return total, &ShapeError{child.Line, message}
		}
	}
	if n.Anchor != "" {
		if in.anchored == nil {
			in.anchored = map[*Node]extent{}
		}
		in.anchored[n] = total
	}
	return total, nil
}

func checkEntry(key, value *Node) error {
	// This is what "name: {{ .Values.name }}" parses as.
	if Resolve(key).Kind != yaml.ScalarNode {
		return &ShapeError{key.Line, "found " + Describe(key) + " where a key belongs"}
	}
	if isMerge(key) {
		for _, source := range mergeSources(value) {
			if !IsMap(source) {
				return &ShapeError{key.Line, "a merge key (<<) takes maps, not " + Describe(source)}
			}
		}
	}
	return nil
}
