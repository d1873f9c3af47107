package yamledit

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit/chars"
)

// Splice replaces the bytes from start to end of a text.
type Splice struct {
	Start, End int
	Text       string
}

// Growth returns how many bytes the splices add.
func Growth(splices []Splice) int {
	size := 0
	for _, s := range splices {
		size += len(s.Text) - (s.End - s.Start)
	}
	return size
}

// AppendSpliced appends text, with its splices made, to out.
func AppendSpliced(out, text []byte, splices []Splice) []byte {
	at := 0
	for _, s := range splices {
		out = append(append(out, text[at:s.Start]...), s.Text...)
		at = s.End
	}
	return append(out, text[at:]...)
}

// Options says how new entries are written.
type Options struct {
	// LineEnd ends each new line.
	LineEnd string
	// Before names, for a new key of a block map, the key that it goes before. Any other goes last.
	Before map[string]string
	// KeepLast lets no new entry go after the last one of the root.
	KeepLast bool
}

// Splices returns what makes the text of t hold its edited data, or false when nothing does.
func (t *Tree) Splices(edits []Edit, options Options) ([]Splice, bool) {
	p, eol := newPatch(t.Root, edits), options.LineEnd
	w := &writer{source: source{text: t.Text, isJSON: t.isJSON}, hasAnchors: t.HasAnchors, root: t.Root, options: options}
	w.renderer = renderer{eol: eol, quoteAll: isJSONLike(t.Root)}
	// The writer works on whole lines, so it is lent a last line end.
	if w.unterminated = !chars.IsLineStart(t.Text, len(t.Text)); w.unterminated {
		w.text = append(slices.Clip(t.Text), eol...)
	}
	w.sync(t.Root, p, slot{layout: defaultLayout})

	// Splices at one offset stay in the order they were made in, which is innermost first.
	slices.SortStableFunc(w.splices, func(a, b Splice) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	at := 0
	for _, s := range w.splices {
		if s.Start < at || s.End < s.Start || s.End > len(w.text) {
			return nil, false
		}
		at = s.End
	}
	// Whether a tab is allowed depends on what comes before it.
	doubtful := w.doubtful || t.HasAnchors || bytes.IndexByte(t.Text, '\t') >= 0
	if !doubtful && !w.unterminated || len(w.splices) == 0 && !doubtful {
		return w.splices, true
	}

	want := patched(t.Root, p)
	holdsWanted := func(text []byte) bool {
		got, err := Parse(text)
		return err == nil && Same(got.Root, want) && (got.isJSON || !t.isJSON)
	}
	out := AppendSpliced(nil, w.text, w.splices)
	if !w.unterminated {
		return w.splices, holdsWanted(out)
	}
	// The lent line end stays only where it has become part of a block scalar.
	for _, text := range [][]byte{bytes.TrimSuffix(out, []byte(eol)), out} {
		if bytes.Equal(text, t.Text) {
			return nil, Same(t.Root, want)
		}
		if holdsWanted(text) {
			return []Splice{{0, len(t.Text), string(text)}}, true
		}
	}
	return nil, false
}
