package stream

import "github.com/krm-labels/krm-labels/pkg/internal/yamledit"

// Object is a Kubernetes object in a file.
type Object struct {
	APIVersion, Kind string
	piece            *piece
	// path leads from the root of the piece to the object.
	path  yamledit.Path
	edits func() []yamledit.Edit
}

// File returns the name of the object's file.
func (o *Object) File() string { return o.piece.file.Name }

// Document returns the number of the object's document, from 1.
func (o *Object) Document() int { return o.piece.document }

// Line returns the line in the file of one of the object's nodes.
func (o *Object) Line(n *yamledit.Node) int { return o.piece.line + n.Line }

// Edit says that the object has edits, which are asked for, as a new list, each time its piece is written.
// It replaces the edits of an earlier call, and nil takes them back.
// During a visit that is done from the tree at hand; later it waits for Flush, which parses again.
func (o *Object) Edit(edits func() []yamledit.Edit) { o.edits, o.piece.stale = edits, true }

// findObjects passes over documents that are no Kubernetes object.
func (p *piece) findObjects(parsed *yamledit.Tree, found func(*Object, *yamledit.Node)) error {
	var open func(n *yamledit.Node, path yamledit.Path, fallback objectType) error
	open = func(n *yamledit.Node, path yamledit.Path, fallback objectType) error {
		own := typeOf(n, fallback)
		if !wrapsObjects(n, own) {
			if own.apiVersion != "" && own.kind != "" && yamledit.IsMap(n) {
				o := &Object{APIVersion: own.apiVersion, Kind: own.kind, piece: p, path: path}
				p.objects = append(p.objects, o)
				found(o, yamledit.Resolve(n))
			}
			return nil
		}
		p.isList = true
		if items := yamledit.Get(n, "items"); !yamledit.IsNull(items) && !yamledit.IsList(items) {
			return p.errorAt(items.Line, "the items of a "+own.kind+" must be a list, not "+yamledit.Describe(items), "")
		}
		for i, item := range yamledit.Items(n, "items") {
			if err := open(item, path.With(yamledit.Step{Key: "items"}, yamledit.Element(i)), own.ofItems()); err != nil {
				return err
			}
		}
		return nil
	}
	p.objects, p.splices = nil, nil
	switch {
	case p.owner == nil:
		return open(parsed.Root, nil, objectType{})
	case p.file.isJSON:
		return open(parsed.Root, nil, p.owner.itemType)
	}
	return open(parsed.Root.Content[0], onlyElement, p.owner.itemType)
}

var onlyElement = yamledit.Path{yamledit.Element(0)}

// write turns the edits of the piece's objects into splices.
func (p *piece) write(parsed *yamledit.Tree) error {
	if !p.stale {
		return nil
	}
	p.stale = false
	var edits []yamledit.Edit
	for _, o := range p.objects {
		if o.edits == nil {
			continue
		}
		own := o.edits()
		for i := 0; len(o.path) > 0 && i < len(own); i++ {
			own[i].Path, own[i].Prune = o.path.With(own[i].Path...), min(own[i].Prune, len(own[i].Path))
		}
		// Most pieces have one object, whose list then needs no copy.
		if edits == nil {
			edits = own
		} else {
			edits = append(edits, own...)
		}
	}
	return p.splice(parsed, edits, yamledit.Options{Before: keyOrder})
}

func (p *piece) splice(parsed *yamledit.Tree, edits []yamledit.Edit, options yamledit.Options) error {
	options.LineEnd = p.file.lineEnd(parsed.Text)
	splices, ok := parsed.Splices(edits, options)
	if !ok {
		return p.errorAt(parsed.Root.Line, "the edit can't be written into this document without changing other data",
			"Write the maps to be edited in plain block style")
	}
	p.splices = splices
	return nil
}

// StepTo returns the step to the element n, which is at index in its list. It is named by its
// name, or else by its metadata.name.
func StepTo(index int, n *yamledit.Node) yamledit.Step {
	step := yamledit.Element(index)
	step.Key = yamledit.Text(n, "name")
	if step.Key == "" {
		step.Key, step.NestedName = yamledit.Text(n, "metadata", "name"), true
	}
	return step
}

// keyOrder puts a new key where a person would write it.
var keyOrder = map[string]string{"metadata": "spec", "selector": "template"}
