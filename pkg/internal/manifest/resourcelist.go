package manifest

import (
	"bytes"
	"errors"
	"slices"
)

const resourceListKind = "ResourceList"

// ResourceList is a file that is the input or output of a KRM function.
type ResourceList struct {
	// FunctionConfig has the file's line numbers. Both are nil where the list has none.
	FunctionConfig, FirstItem *Node
}

// resourceList returns the document and its tree, cut or whole, or nil for any other file.
func (f *File) resourceList() (*piece, *tree) {
	if len(f.documents) != 1 {
		return nil, nil
	}
	document := f.documents[0]
	var parsed *tree
	if document.list != nil {
		parsed = document.list.envelope
	} else if bytes.Contains(document.text(), []byte(resourceListKind)) {
		// Scan reports a document that does not parse.
		parsed, _ = document.parse()
	}
	if parsed == nil {
		return nil, nil
	}
	if own := typeOf(parsed.root, objectType{}); own.kind != resourceListKind || !own.isUntypedList() {
		return nil, nil
	}
	return document, parsed
}

// OpenResourceList returns nil for data that is anything else.
func OpenResourceList(data []byte) *ResourceList {
	if utf16Order(data) == nil && !bytes.Contains(data, []byte(resourceListKind)) {
		return nil
	}
	f, err := Open("", data)
	if err != nil {
		return nil
	}
	document, parsed := f.resourceList()
	if document == nil {
		return nil
	}
	items := Items(parsed.root, "items")
	if l := document.list; l != nil {
		cut := bytes.Count(f.text[l.start:l.end], []byte{f.newline})
		if !f.isJSON {
			cut-- // The stand-in has a line end of its own.
		}
		shiftLines(parsed.root, items[0].Line, cut)
		items = nil
		if first, err := parse(l.items[0].text()); err == nil && f.isJSON {
			items = []*Node{first.root}
		} else if err == nil {
			items = Items(first.root)
		}
	}
	shiftLines(parsed.root, 0, document.line)
	list := &ResourceList{FunctionConfig: Get(parsed.root, "functionConfig")}
	if len(items) > 0 {
		list.FirstItem = items[0]
	}
	return list
}

// AddResults returns a ResourceList with more results, and all else as it was.
func AddResults(data []byte, results []*Node) ([]byte, error) {
	f, err := Open("", data)
	if err != nil {
		return nil, err
	}
	document, parsed := f.resourceList()
	if document == nil {
		return nil, errors.New("the input is no ResourceList")
	}
	change := &patch{}
	change.add(Edit{Op: Set, Key: "results", Value: NewList(slices.Concat(Items(parsed.root, "results"), results)...)})
	l := document.list
	// The last item can take no line end that it did not come with.
	keepLast := l != nil && !f.isJSON && !isLineStart(f.text, l.end)
	splices, ok := spliceInto(parsed, change, f.lineEnd(document.text()), keepLast)
	if !ok {
		return nil, document.fault(1, "results can't be added to this ResourceList", "Write it in block style or as JSON")
	}
	envelope := appendSpliced(nil, parsed.text, splices)
	head, tail := f.text[:document.start], f.text[document.end:]
	if l == nil {
		return encode(slices.Concat(head, envelope, tail), f.order), nil
	}
	start, end, err := standInSpan(envelope, f.isJSON)
	if err != nil {
		return nil, err
	}
	return encode(slices.Concat(head, envelope[:start], f.text[l.start:l.end], envelope[end:], tail), f.order), nil
}

// standInSpan finds where the items go back into an envelope.
func standInSpan(envelope []byte, isJSON bool) (start, end int, err error) {
	parsed, err := parse(envelope)
	if err != nil {
		return 0, 0, err
	}
	s := source{text: envelope, isJSON: parsed.isJSON}
	at := s.start(Items(parsed.root, "items")[0])
	if isJSON {
		return at, at + len(jsonStandIn), nil
	}
	start = at - len("- ")
	return start, start + len(yamlStandIn), nil
}
