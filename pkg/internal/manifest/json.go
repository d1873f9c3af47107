package manifest

import (
	"bytes"
	"encoding/json"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// JSON has a reader of its own because the YAML parser refuses some of it: the escape \/,
// surrogate pairs and long keys. encoding/json validates; the code here only finds positions.

// splitJSON cuts a file of JSON objects, and reports false for any other.
func (f *File) splitJSON() (documents []*piece, ok bool) {
	line, counted := 0, 0
	for at := skipJSONGap(f.text, 0); at < len(f.text); at = skipJSONGap(f.text, at) {
		if f.text[at] != '{' {
			return nil, false
		}
		end := jsonEnd(f.text, at)
		// After a first good value the file is JSON, and parse says what is wrong with a later one.
		if len(documents) == 0 && !json.Valid(f.text[at:end]) {
			return nil, false
		}
		line += bytes.Count(f.text[counted:at], []byte{f.newline})
		documents = append(documents, &piece{file: f, start: withIndentation(f.text, at), end: end, line: line})
		counted, at = at, end
	}
	return documents, len(documents) > 0
}

func skipJSONGap(text []byte, at int) int {
	at = skipSpace(text, at)
	if bytes.HasPrefix(text[at:], byteOrderMark) {
		return skipSpace(text, at+len(byteOrderMark))
	}
	return at
}

// withIndentation moves a start back over its indentation, from which new lines take theirs.
func withIndentation(text []byte, at int) int {
	if startsLine(text, at) {
		return skipBlanksBack(text, at)
	}
	return at
}

// jsonEnd returns the offset after the value that starts at an offset.
func jsonEnd(text []byte, at int) int {
	for depth := 0; at < len(text); {
		switch text[at] {
		case '"':
			at = quotedEnd(text, at)
		case '{', '[':
			depth++
			at++
		case '}', ']':
			depth--
			at++
		default:
			if depth == 0 {
				return at + max(bytes.IndexAny(text[at:], ",]} \t\r\n"), 1)
			}
			at++
		}
		if depth <= 0 {
			break
		}
	}
	return at
}

// skipSeparators moves to the next value or closing bracket.
func skipSeparators(text []byte, at int) int {
	for at < len(text) && (isSpace(text[at]) || text[at] == ',' || text[at] == ':') {
		at++
	}
	return at
}

// findJSONItems cuts the array under a top-level items key.
func findJSONItems(document *piece) []*piece {
	f, text := document.file, document.file.text[:document.end]
	if !bytes.Contains(document.text(), []byte(`"items"`)) || document.document > 1 && !json.Valid(document.text()) {
		return nil
	}
	for at := skipSeparators(text, skipSpace(text, document.start)+1); text[at] != '}'; {
		value := skipSeparators(text, jsonEnd(text, at))
		if !bytes.HasPrefix(text[at:], []byte(`"items"`)) || text[value] != '[' {
			at = skipSeparators(text, jsonEnd(text, value))
			continue
		}
		var items []*piece
		line, counted := document.line, document.start
		for at = skipSeparators(text, value+1); text[at] != ']'; {
			line += bytes.Count(text[counted:at], []byte{f.newline})
			item := &piece{file: f, start: withIndentation(text, at), end: jsonEnd(text, at), line: line}
			items = append(items, item)
			counted, at = at, skipSeparators(text, item.end)
		}
		return items
	}
	return nil
}

// jsonReader builds nodes from valid JSON. Their Column is the offset in the text, plus one.
type jsonReader struct {
	text     []byte
	at, line int
}

func (r *jsonReader) skip() {
	next := skipSeparators(r.text, r.at)
	r.line += bytes.Count(r.text[r.at:next], []byte("\n"))
	r.at = next
}

func (r *jsonReader) value() *Node {
	r.skip()
	n := &Node{Kind: yaml.ScalarNode, Line: r.line + 1, Column: r.at + 1}
	if first := r.text[r.at]; first == '{' || first == '[' {
		n.Kind, n.Tag, n.Style = yaml.MappingNode, yaml.NodeTagMap, yaml.FlowStyle
		if first == '[' {
			n.Kind, n.Tag = yaml.SequenceNode, yaml.NodeTagSeq
		}
		r.at++
		for r.skip(); r.text[r.at] != '}' && r.text[r.at] != ']'; r.skip() {
			n.Content = append(n.Content, r.value())
		}
		r.at++
		return n
	}
	token := r.text[r.at:jsonEnd(r.text, r.at)]
	r.at += len(token)
	n.Value = string(token)
	switch token[0] {
	case '"':
		n.Tag, n.Style, n.Value = yaml.NodeTagString, yaml.DoubleQuotedStyle, n.Value[1:len(token)-1]
		if bytes.IndexByte(token, '\\') >= 0 {
			_ = json.Unmarshal(token, &n.Value) // The text was validated.
		}
	case 'n':
		n.Tag = yaml.NodeTagNull
	case 't', 'f':
		n.Tag = yaml.NodeTagBool
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		n.Tag = yaml.NodeTagFloat
	}
	return n
}
