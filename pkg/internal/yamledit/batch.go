package yamledit

import (
	"bytes"
	"errors"
	"io"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit/chars"
)

// ParseTogether gives the trees that parse would, and nil for a piece that must be parsed alone:
// one that is unusual in any way, or all of them if one is at fault.
func ParseTogether(pieces [][]byte) []*Tree {
	trees := make([]*Tree, len(pieces))
	if len(pieces) == 1 {
		return trees
	}
	stream := make([]byte, 0, 17<<10)
	// markers has the line of the marker before each piece that takes part.
	markers, line := make([]int, len(pieces)), 1
	for i, text := range pieces {
		if isOrdinary(text) {
			stream = append(append(stream, "---\n"...), text...)
			markers[i], line = line, line+1+bytes.Count(text, []byte("\n"))
		}
	}
	decoder := yaml.NewDecoder(bytes.NewReader(stream))
	for i, marker := range markers {
		if marker == 0 {
			continue
		}
		var document Node
		if decoder.Decode(&document) != nil || document.Line != marker {
			return make([]*Tree, len(pieces))
		}
		ShiftLines(&document, 0, -marker)
		// The parser lets an alias reach into an earlier document, and inspect does not.
		if t := (&Tree{Text: pieces[i], Root: document.Content[0]}); t.Inspect() == nil {
			trees[i] = t
		}
	}
	if !errors.Is(decoder.Decode(new(Node)), io.EOF) {
		return make([]*Tree, len(pieces))
	}
	return trees
}

// isOrdinary holds for whole lines of YAML that are no JSON and bring no marker of their own.
// Other line breaks need no test: they put the next marker on another line than expected.
func isOrdinary(text []byte) bool {
	first := chars.SkipSpace(text, 0)
	return bytes.HasSuffix(text, []byte("\n")) && first < len(text) && text[first] != '{' &&
		!chars.HasToken(text, "---") && !bytes.HasPrefix(text, chars.ByteOrderMark)
}
