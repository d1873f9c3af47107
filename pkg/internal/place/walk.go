package place

import (
	"github.com/krm-labels/krm-labels/pkg/internal/stream"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// Read notes the places of an object, or returns nil for one that passes through.
func (t *Table) Read(source *stream.Object, n *yamledit.Node) *Object {
	o := newObject(source, n)
	if t.passesThrough(o, n) {
		return nil
	}
	w := walker{object: o, annotates: len(t.cfg.Annotations) > 0}
	list, known := t.placesOf(groupKind{o.Group, o.ID.Kind})
	for _, s := range list {
		w.walk(s, cursor{node: n})
	}
	if !known && infersIn(o.Group) {
		w.infer(yamledit.Get(n, "spec"), yamledit.Path{{Key: "spec"}})
	}
	for _, s := range t.fields {
		if o.Gvk().IsSelected(&s.field.gvk) {
			w.walk(s, cursor{node: n})
		}
	}
	o.pairSelectors()
	o.readTraits(n)
	return o
}

type walker struct {
	object *Object
	// annotates says that absent annotation maps are worth noting.
	annotates bool
}

// cursor is a position on the way down a Spec.
type cursor struct {
	// node is the value after so many steps; parent and holder are the two maps above it.
	node, parent, holder *yamledit.Node
	steps                int
	// prefix is the path of the first prefixSteps steps, where it differs from the Spec's keys.
	prefix      yamledit.Path
	prefixSteps int
	// inList is set on an element, whose step has had its list.
	inList bool
}

func (c cursor) path(s *Spec, steps int) yamledit.Path {
	if c.prefix == nil {
		return s.keys[:steps:steps]
	}
	return c.prefix.With(s.keys[c.prefixSteps:steps]...)
}

func (w *walker) walk(s *Spec, c cursor) {
	for ; ; c.steps, c.inList = c.steps+1, false {
		wantsList := c.steps > 0 && s.steps[c.steps-1].isList && !c.inList
		switch {
		case yamledit.IsNull(c.node):
			if c.steps > s.required && !c.inList {
				w.note(s, c)
			}
			return
		case yamledit.IsList(c.node) && (wantsList || s.field != nil && c.steps < len(s.steps)):
			w.walkElements(s, c)
			return
		case wantsList && s.field == nil:
			w.noteFault(s, c, "a list")
			return
		case !yamledit.IsMap(c.node):
			w.noteFault(s, c, "a map")
			return
		case c.steps == len(s.steps):
			w.note(s, c)
			return
		}
		c.node, c.parent, c.holder = yamledit.Get(c.node, s.steps[c.steps].key), c.node, c.parent
	}
}

func (w *walker) walkElements(s *Spec, c cursor) {
	list := c.path(s, c.steps)
	for i, element := range yamledit.Items(c.node) {
		inner := c
		inner.node, inner.inList = yamledit.Get(element), true
		inner.prefix, inner.prefixSteps = list.With(stream.StepTo(i, element)), c.steps
		w.walk(s, inner)
	}
}

func lineOf(o *Object, n *yamledit.Node) int32 { return int32(o.Source.Line(n)) }

// add returns a new place at path, or for a field the one that is there already.
func (w *walker) add(s *Spec, path yamledit.Path, near *yamledit.Node) (p *Place, isNew bool) {
	o := w.object
	if s.field != nil {
		p = o.at(path)
	}
	if isNew = p == nil; isNew {
		p = &Place{Spec: s, Object: o, Path: path, Details: noDetails, line: lineOf(o, near), Lock: s.lock}
		p.IsAnnotations = s.field != nil && s.field.OfAnnotations
		o.Places = append(o.Places, p)
	}
	if s.field != nil {
		p.Detail().Fields = append(p.Detail().Fields, s.field)
	}
	return p, isNew
}

func (w *walker) noteFault(s *Spec, c cursor, want string) {
	if p, _ := w.add(s, c.path(s, c.steps), c.node); p.Fault == "" {
		p.Detail().Fault = "want " + want + ", got " + yamledit.Describe(c.node)
	}
}

// note records the map at the cursor, or that it is absent from there on.
func (w *walker) note(s *Spec, c cursor) {
	missing, near := 0, c.node
	if yamledit.IsNull(c.node) {
		missing, near = len(s.steps)-c.steps+1, c.parent
	}
	// A selector that is absent matters only where it may be created, compared or missed.
	selectorAbsent := missing > 1 || missing == 1 && !s.IsLabelSelector()
	if selectorAbsent && s.lock == Open && (s.Role == OtherSelector || s.Role == PodSelector && s.IsLabelSelector()) {
		return
	}
	path := c.path(s, len(s.steps))
	if missing > 0 && s.field != nil && !s.field.Creates && w.object.at(path) == nil {
		return
	}
	p, isNew := w.add(s, path, near)
	if !isNew {
		return
	}
	p.Depth = int16(len(p.Path) - missing)
	p.readEntries(c.node)
	if s.IsLabelSelector() && !selectorAbsent {
		p.Before.Selector = readSelector(c.parent)
		p.readHolder(c.holder)
	}
	p.After = p.Before
	if s.annotations == nil {
		return
	}
	var metadata *yamledit.Node
	if missing <= 1 {
		metadata = c.parent
	}
	if s.lock == WhileNamed {
		if p.Detail().Revision = yamledit.Text(metadata, "name"); p.Revision == "" {
			p.Lock = Open
		}
	}
	w.noteAnnotations(p, c, metadata)
}

func (w *walker) noteAnnotations(p *Place, c cursor, metadata *yamledit.Node) {
	n := yamledit.Get(metadata, "annotations")
	if yamledit.IsNull(n) && !w.annotates && p.Lock == Open {
		return
	}
	beside := &Place{
		Spec: p.annotations, Object: p.Object, Path: c.path(p.annotations, len(p.steps)), Details: noDetails,
		line: p.line, Depth: min(p.Depth, int16(len(p.Path)-1)), Lock: p.Lock, IsAnnotations: true,
	}
	if p.Revision != "" {
		beside.Detail().Revision = p.Revision
	}
	switch {
	case yamledit.IsMap(n):
		beside.line, beside.Depth = lineOf(p.Object, n), int16(len(p.Path))
		beside.readEntries(n)
	case !yamledit.IsNull(n):
		beside.line = lineOf(p.Object, n)
		beside.Detail().Fault = "want a map, got " + yamledit.Describe(n)
	}
	beside.After = beside.Before
	p.Annotations, p.Object.Places = beside, append(p.Object.Places, beside)
}

// pairSelectors gives each own selector the pod templates that are nearest to it.
func (o *Object) pairSelectors() {
	for _, selector := range o.Places {
		if selector.Role != OwnSelector || selector.Fault != "" {
			continue
		}
		// A selector in a list's element speaks only for that element.
		nearest := len(selector.Path)
		for nearest > 0 && !selector.Path[nearest-1].IsElement {
			nearest--
		}
		for _, p := range o.Places {
			if p.Role != PodTemplate || p.IsAnnotations {
				continue
			}
			shared := 0
			for shared < min(len(p.Path), len(selector.Path)) && p.Path[shared] == selector.Path[shared] {
				shared++
			}
			if shared > nearest {
				nearest, selector.Detail().Templates = shared, nil
			}
			if shared == nearest {
				selector.Detail().Templates = append(selector.Detail().Templates, p)
			}
		}
		for _, p := range selector.Templates {
			p.Owned = !selector.Inferred && !selector.Before.Empty()
		}
	}
}
