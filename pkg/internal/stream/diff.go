package stream

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const contextLines = 3

var secretData = regexp.MustCompile(`\b(data|stringData)\\?["']?\s*:`)

// diffLine is a line of the old text, the new text or both.
type diffLine struct {
	mark     byte
	text     string
	inSecret bool
}

// Diff returns the file's edits as a unified diff. It shows no unchanged line of a Secret,
// since diffs end up in logs.
func (f *File) Diff() string {
	if !f.Changed() {
		return ""
	}
	var out strings.Builder
	name := diffName(f.Name)
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", name, name)
	lines := f.diffLines()
	oldLine, newLine, done := 0, 0, 0
	for start, end := nextHunk(lines, 0); start < end; start, end = nextHunk(lines, end) {
		oldLine, newLine, done = oldLine+start-done, newLine+start-done, end
		oldCount, newCount := countWithout(lines[start:end], '+'), countWithout(lines[start:end], '-')
		fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n", oldLine+min(oldCount, 1), oldCount, newLine+min(newCount, 1), newCount)
		oldLine, newLine = oldLine+oldCount, newLine+newCount
		for _, line := range lines[start:end] {
			if line.inSecret && secretData.MatchString(line.text) {
				line.text = "(a line with a Secret's data)\n"
			}
			out.WriteString(string(line.mark) + line.text)
			if !strings.HasSuffix(line.text, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	return out.String()
}

// diffLines compares piece by piece: the library's time grows with the square of a file's edits.
func (f *File) diffLines() []diffLine {
	var lines []diffLine
	add := func(mark byte, text string, inSecret bool) {
		for line := range strings.Lines(text) {
			lines = append(lines, diffLine{mark, line, inSecret})
		}
	}
	done := 0
	for pieces := f.pieces(); len(pieces) > 0; {
		// In JSON several pieces can share a line.
		start, end, count := bytes.LastIndexByte(f.text[:pieces[0].start], '\n')+1, 0, 0
		for ; count == 0 || count < len(pieces) && pieces[count].start < end; count++ {
			if last := pieces[count].end - 1; last >= end {
				line, _, _ := bytes.Cut(f.text[last:], []byte("\n"))
				end = min(last+len(line)+1, len(f.text))
			}
		}
		group := pieces[:count]
		inSecret := slices.ContainsFunc(group, (*piece).holdsSecret)
		add(' ', string(f.text[done:start]), false)
		old, at := string(f.text[start:end]), 0
		for _, edit := range udiff.Lines(old, string(f.edited(start, end, group))) {
			add(' ', old[at:edit.Start], inSecret)
			add('-', old[edit.Start:edit.End], inSecret)
			add('+', edit.New, inSecret)
			at = edit.End
		}
		add(' ', old[at:], inSecret)
		pieces, done = pieces[count:], end
	}
	add(' ', string(f.text[done:]), false)
	return lines
}

func (p *piece) holdsSecret() bool {
	return slices.ContainsFunc(p.objects, func(o *Object) bool { return o.Kind == "Secret" })
}

// nextHunk returns the lines of the first hunk at or after from; none is left when they are equal.
func nextHunk(lines []diffLine, from int) (start, end int) {
	isContext := func(i int) bool { return i < len(lines) && lines[i].mark == ' ' && !lines[i].inSecret }
	isChange := func(i int) bool { return i < len(lines) && lines[i].mark != ' ' }
	for end = from; end < len(lines) && !isChange(end); {
		end++
	}
	if end == len(lines) {
		return end, end
	}
	for start = end; start > max(from, end-contextLines) && isContext(start-1); {
		start--
	}
	for {
		for isChange(end) {
			end++
		}
		gap := 0
		for gap < 2*contextLines && isContext(end+gap) {
			gap++
		}
		if !isChange(end + gap) {
			return start, end + min(gap, contextLines)
		}
		end += gap
	}
}

func countWithout(lines []diffLine, mark byte) int {
	count := 0
	for _, line := range lines {
		if line.mark != mark {
			count++
		}
	}
	return count
}

// diffName spells a name so that patch and git read it back whole.
func diffName(name string) string {
	quoted := strconv.Quote(name)
	switch {
	case name == "":
		return "stdin"
	case quoted != `"`+name+`"`:
		return quoted
	case strings.Contains(name, " "):
		return name + "\t"
	}
	return name
}
