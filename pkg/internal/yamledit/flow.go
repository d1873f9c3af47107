package yamledit

import (
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit/chars"
)

// changeFlowMap edits a {...} map, YAML or JSON, that keeps at least one entry.
// A comma after the last entry stays if there was one, and none appears if there was not.
func (w *writer) changeFlowMap(n *Node, change mapChange, own layout) {
	w.doubtful = true
	lastKept := len(change.dropped) - 1
	for change.dropped[lastKept] {
		lastKept--
	}
	for i, dropped := range change.dropped {
		if dropped {
			w.dropFlowEntry(n, i, i > lastKept)
		}
	}

	var added []string
	for entry := range slices.Chunk(change.added, 2) {
		added = append(added, w.flowEntry(entry[0], entry[1], own))
	}
	end, comma := w.flowEntryEnd(n, lastKept)
	_, trailingComma := w.flowEntryEnd(n, len(change.dropped)-1)

	if after := max(end, comma+1); len(added) > 0 && own.multiline && chars.EndsLine(w.text, after) {
		// New lines go below a comment on the last entry, which so stays with it.
		if comma < 0 {
			w.splice(end, end, ",")
		}
		lines := own.pad + strings.Join(added, ","+w.eol+own.pad)
		if trailingComma >= 0 {
			lines += ","
		}
		below := chars.NextLine(w.text, after)
		w.splice(below, below, lines+w.eol)
		return
	}
	if len(added) > 0 {
		separator := own.separator(",")
		if own.multiline {
			separator = "," + w.eol + own.pad
		}
		w.splice(end, end, separator+strings.Join(added, separator))
	}
	if comma >= 0 && trailingComma < 0 {
		w.splice(comma, comma+1, "")
	}
}

// flowEntryEnd returns the end of the i-th entry, and the offset of its comma or -1.
func (w *writer) flowEntryEnd(n *Node, i int) (end, comma int) {
	key, value := n.Content[2*i], n.Content[2*i+1]
	end = w.valueEnd(key, value)
	// Without its space, the colon of "key: " would become part of the key.
	if isEmpty(value) && w.has(end, ' ') {
		end++
	}
	return end, w.commaAfter(end)
}

func (w *writer) dropFlowEntry(n *Node, i int, isTail bool) {
	start := w.entryStart(n.Content[2*i])
	end, comma := w.flowEntryEnd(n, i)
	end = max(end, comma+1)
	switch {
	case chars.StartsLine(w.text, start) && chars.EndsLine(w.text, end):
		start, end = chars.LineStart(w.text, start), chars.NextLine(w.text, end)
	case !isTail:
		end = chars.SkipBlanks(w.text, end)
	case !chars.StartsLine(w.text, start):
		start = chars.SkipBlanksBack(w.text, start)
	}
	w.splice(start, end, "")
}
