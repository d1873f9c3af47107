package manifest

// Object is a Kubernetes object in a file.
type Object struct {
	APIVersion, Kind string
	piece            *piece
	// path leads from the root of the piece to the object.
	path  Path
	edits func() []Edit
}

// File returns the name of the object's file.
func (o *Object) File() string { return o.piece.file.Name }

// Document returns the number of the object's document, from 1.
func (o *Object) Document() int { return o.piece.document }

// Line returns the line in the file of one of the object's nodes.
func (o *Object) Line(n *Node) int { return o.piece.line + n.Line }

// Edit says that the object has edits, which are asked for each time its piece is written.
// During a visit that is done from the tree at hand; later it waits for Flush, which parses again.
func (o *Object) Edit(edits func() []Edit) { o.edits, o.piece.stale = edits, true }

// findObjects passes over documents that are no Kubernetes object.
func (p *piece) findObjects(parsed *tree, found func(*Object, *Node)) error {
	var open func(n *Node, path Path, fallback objectType) error
	open = func(n *Node, path Path, fallback objectType) error {
		own := typeOf(n, fallback)
		if !wrapsObjects(n, own) {
			if own.apiVersion != "" && own.kind != "" && IsMap(n) {
				o := &Object{APIVersion: own.apiVersion, Kind: own.kind, piece: p, path: path}
				p.objects = append(p.objects, o)
				found(o, resolve(n))
			}
			return nil
		}
		if items := Get(n, "items"); !IsNull(items) && !IsList(items) {
			return p.fault(items.Line, "the items of a "+own.kind+" must be a list, not "+Describe(items), "")
		}
		for i, item := range Items(n, "items") {
			if err := open(item, path.With(Step{Key: "items"}, element(i)), own.ofItems()); err != nil {
				return err
			}
		}
		return nil
	}
	p.objects, p.splices = nil, nil
	switch {
	case p.owner == nil:
		return open(parsed.root, nil, objectType{})
	case p.file.isJSON:
		return open(parsed.root, nil, p.owner.itemType)
	}
	return open(parsed.root.Content[0], onlyElement, p.owner.itemType)
}

var onlyElement = Path{element(0)}

// write turns the edits of the piece's objects into splices.
func (p *piece) write(parsed *tree) (err error) {
	if !p.stale {
		return nil
	}
	p.stale = false
	root, prunes := &patch{}, false
	for _, o := range p.objects {
		if o.edits == nil {
			continue
		}
		for _, edit := range o.edits() {
			root.below(o.path).add(edit)
			prunes = prunes || edit.Prune > 0
		}
	}
	if prunes {
		root.prune(parsed.root)
	}
	var ok bool
	if p.splices, ok = spliceInto(parsed, root, p.file.lineEnd(parsed.text), false); !ok {
		return p.fault(parsed.root.Line, "the edit can't be written into this document without changing other data",
			"Write the maps to be edited in plain block style")
	}
	return nil
}
