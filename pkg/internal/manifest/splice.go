package manifest

import (
	"bytes"
	"cmp"
	"slices"
)

// splice replaces the bytes from start to end of a piece.
type splice struct {
	start, end int
	text       string
}

func growth(splices []splice) int {
	size := 0
	for _, s := range splices {
		size += len(s.text) - (s.end - s.start)
	}
	return size
}

func appendSpliced(out, text []byte, splices []splice) []byte {
	at := 0
	for _, s := range splices {
		out = append(append(out, text[at:s.start]...), s.text...)
		at = s.end
	}
	return append(out, text[at:]...)
}

// spliceInto returns the splices that make the text of t hold its patched data, or false when
// they would not. With keepLast, no new entry goes after the last one of the root.
func spliceInto(t *tree, p *patch, eol string, keepLast bool) ([]splice, bool) {
	w := &writer{source: source{text: t.text, isJSON: t.isJSON}, hasAnchors: t.hasAnchors, root: t.root, keepLast: keepLast}
	w.renderer = renderer{eol: eol, quoteAll: isJSONLike(t.root)}
	// The writer works on whole lines, so it is lent a last line end.
	if w.unterminated = !isLineStart(t.text, len(t.text)); w.unterminated {
		w.text = append(slices.Clip(t.text), eol...)
	}
	w.sync(t.root, p, slot{layout: defaultLayout})

	// Splices at one offset stay in the order they were made in, which is innermost first.
	slices.SortStableFunc(w.splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	at := 0
	for _, s := range w.splices {
		if s.start < at || s.end < s.start || s.end > len(w.text) {
			return nil, false
		}
		at = s.end
	}
	// Whether a tab is allowed depends on what comes before it.
	doubtful := w.doubtful || t.hasAnchors || bytes.IndexByte(t.text, '\t') >= 0
	if !doubtful && !w.unterminated || len(w.splices) == 0 && !doubtful {
		return w.splices, true
	}

	want := patched(t.root, p)
	holdsWanted := func(text []byte) bool {
		got, err := parse(text)
		return err == nil && same(got.root, want) && (got.isJSON || !t.isJSON)
	}
	out := appendSpliced(nil, w.text, w.splices)
	if !w.unterminated {
		return w.splices, holdsWanted(out)
	}
	// The lent line end stays only where it has become part of a block scalar.
	for _, text := range [][]byte{bytes.TrimSuffix(out, []byte(eol)), out} {
		if bytes.Equal(text, t.text) {
			return nil, same(t.root, want)
		}
		if holdsWanted(text) {
			return []splice{{0, len(t.text), string(text)}}, true
		}
	}
	return nil, false
}
