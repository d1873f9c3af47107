package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// tree is a parsed text. Its lines count from the start of that text.
type tree struct {
	text []byte
	// root is nil for a text that holds nothing.
	root       *Node
	isJSON     bool
	hasAnchors bool
}

var errSecondDocument = errors.New("a second document starts after an unusual line break")

func parse(text []byte) (*tree, error) {
	t := &tree{text: text}
	if at := skipSpace(text, 0); at < len(text) && text[at] == '{' && json.Valid(text) {
		t.root, t.isJSON = (&jsonReader{text: text}).value(), true
	} else {
		var err error
		if t.root, err = parseYAML(text); err != nil {
			return nil, err
		}
	}
	return t, t.inspect()
}

func parseYAML(text []byte) (*Node, error) {
	// The parser would skip the mark, and its columns would then miss the text by one.
	if bytes.HasPrefix(text, byteOrderMark) {
		return nil, errors.New("a stray byte-order mark")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, next Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// The parser stops after one document, and would let what follows go unread.
	if err := decoder.Decode(&next); err == nil {
		return nil, errSecondDocument
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return document.Content[0], nil
}

func (p *piece) parse() (*tree, error) {
	parsed, err := parse(p.text())
	if err != nil {
		return nil, p.explain(err)
	}
	return parsed, nil
}

// shiftLines moves the nodes that lie after a line down.
func shiftLines(n *Node, after, by int) {
	if n.Line > after {
		n.Line += by
	}
	for _, child := range n.Content {
		shiftLines(child, after, by)
	}
}
