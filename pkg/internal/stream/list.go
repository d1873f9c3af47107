package stream

import (
	"bytes"
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit/chars"
)

// list is a List, typed list or ResourceList whose items were cut out, so that they parse in
// parallel and no tree of the whole is ever held.
type list struct {
	// envelope is the document with a stand-in where the items were, from start to end.
	envelope   *yamledit.Tree
	start, end int
	items      []*piece
	itemType   objectType
}

const yamlStandIn, jsonStandIn = "- 0\n", "0"

// objectType is what a document says that it is.
type objectType struct{ apiVersion, kind string }

// typeOf falls back on the type of a typed list, whose items may leave their own out.
func typeOf(n *yamledit.Node, fallback objectType) objectType {
	own := objectType{yamledit.Text(n, "apiVersion"), yamledit.Text(n, "kind")}
	if own == (objectType{}) {
		return fallback
	}
	return own
}

// isUntypedList is false for a custom resource that happens to have one of these names.
func (t objectType) isUntypedList() bool {
	group, _, hasGroup := strings.Cut(t.apiVersion, "/")
	return (t.kind == "List" || t.kind == resourceListKind) && (!hasGroup || group == "config.kubernetes.io")
}

func (t objectType) ofItems() objectType {
	if t.isUntypedList() {
		return objectType{}
	}
	return objectType{t.apiVersion, strings.TrimSuffix(t.kind, "List")}
}

// wrapsObjects tells a list from an object whose kind merely ends in List. Such an object has a
// name, and if it has items they are no objects.
func wrapsObjects(n *yamledit.Node, own objectType) bool {
	switch {
	case own.isUntypedList():
		return true
	case !strings.HasSuffix(own.kind, "List") || yamledit.Get(n, "items") == nil:
		return false
	}
	items := yamledit.Items(n, "items")
	return yamledit.Text(n, "metadata", "name") == "" || len(items) > 0 && yamledit.Text(items[0], "apiVersion") != ""
}

// splitList returns nil for a document that is no list, or one that must be parsed whole.
// A cut inside a quoted or flow value leaves a piece that does not parse, and Scan then parses the whole.
func splitList(document *piece) *list {
	find, standIn := findYAMLItems, yamlStandIn
	if document.file.isJSON {
		find, standIn = findJSONItems, jsonStandIn
	}
	items := find(document)
	if len(items) == 0 {
		return nil
	}
	text, first := document.file.text, items[0]
	l := &list{start: chars.SkipBlanks(text, first.start), end: items[len(items)-1].end, items: items}
	envelope, err := yamledit.Parse(slices.Concat(text[document.start:l.start], []byte(standIn), text[l.end:document.end]))
	if err != nil || envelope.HasAnchors {
		return nil
	}
	own, left := typeOf(envelope.Root, objectType{}), yamledit.Items(envelope.Root, "items")
	if !wrapsObjects(envelope.Root, own) || len(left) != 1 || left[0].Line != first.line-document.line+1 {
		return nil
	}
	l.envelope, l.itemType = envelope, own.ofItems()
	for _, item := range items {
		item.owner, item.document = l, document.document
	}
	return l
}

// findYAMLItems cuts a block list under a top-level items key at its dashes.
func findYAMLItems(document *piece) []*piece {
	f, key := document.file, []byte("items:")
	if !bytes.Contains(document.text(), key) {
		return nil
	}
	var items []*piece
	inside, indent, line := false, 0, document.line-1
	for at, text := range f.lines(document.start, document.end) {
		line++
		if !inside {
			inside = chars.HasToken(text, string(key)) && isBlankOrComment(text[len(key):])
			continue
		}
		depth := chars.SkipBlanks(text, 0)
		switch {
		case len(items) > 0 && depth > indent, isBlankOrComment(text):
		case chars.HasToken(text[depth:], "-") && (len(items) == 0 || depth == indent):
			indent = depth
			items = append(items, &piece{file: f, start: at, line: line})
		default:
			return items
		}
		if len(items) > 0 {
			items[len(items)-1].end = at + len(text)
		}
	}
	return items
}
