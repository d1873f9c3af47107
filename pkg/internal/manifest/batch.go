package manifest

import (
	"bytes"
	"errors"
	"io"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// batchSize is the text that one parser gets at a time. Setting a parser up costs about a third
// of parsing a small object, and a batch's trees are all held at once.
const batchSize = 16 << 10

// eachParsed calls work for each piece with the outcome of parsing it, from several goroutines.
// It returns the first error in the order of the pieces.
func eachParsed(pieces []*piece, work func(i int, parsed *tree, err error) error) error {
	var starts []int
	size := 0
	for i, p := range pieces {
		if size += p.end - p.start; i == 0 || size > batchSize {
			starts, size = append(starts, i), p.end-p.start
		}
	}
	starts = append(starts, len(pieces))
	return inParallel(len(starts)-1, func(batch int) error {
		first, end := starts[batch], starts[batch+1]
		for i, parsed := range parseTogether(pieces[first:end]) {
			var err error
			if parsed == nil {
				parsed, err = parse(pieces[first+i].text())
			}
			if err := work(first+i, parsed, err); err != nil {
				return err
			}
		}
		return nil
	})
}

// parseTogether gives the trees that parse would, and nil for a piece that must be parsed alone:
// one that is unusual in any way, or all of them if one is at fault.
func parseTogether(pieces []*piece) []*tree {
	trees := make([]*tree, len(pieces))
	if len(pieces) == 1 {
		return trees
	}
	stream := make([]byte, 0, batchSize+len(pieces)*len("---\n"))
	// markers has the line of the marker before each piece that takes part.
	markers, line := make([]int, len(pieces)), 1
	for i, p := range pieces {
		if text := p.text(); isOrdinary(text) {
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
			return make([]*tree, len(pieces))
		}
		shiftLines(&document, 0, -marker)
		// The parser lets an alias reach into an earlier document, and inspect does not.
		if t := (&tree{text: pieces[i].text(), root: document.Content[0]}); t.inspect() == nil {
			trees[i] = t
		}
	}
	if !errors.Is(decoder.Decode(new(Node)), io.EOF) {
		return make([]*tree, len(pieces))
	}
	return trees
}

// isOrdinary holds for whole lines of YAML that are no JSON and bring no marker of their own.
// Other line breaks need no test: they put the next marker on another line than expected.
func isOrdinary(text []byte) bool {
	first := skipSpace(text, 0)
	return bytes.HasSuffix(text, []byte("\n")) && first < len(text) && text[first] != '{' &&
		!hasToken(text, "---") && !bytes.HasPrefix(text, byteOrderMark)
}
