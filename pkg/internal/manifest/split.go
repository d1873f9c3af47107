package manifest

import (
	"bytes"
	"iter"
)

// lines yields each line between start and end with its offset. A line includes its line end.
func (f *File) lines(start, end int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for at := start; at < end; {
			next := end
			if i := bytes.IndexByte(f.text[at:end], f.newline); i >= 0 {
				next = at + i + 1
			}
			if !yield(at, f.text[at:next]) {
				return
			}
			at = next
		}
	}
}

// splitYAML finds the documents that hold something. Markers, directives and byte-order marks stay
// between the pieces. YAML allows no marker inside a value, so lines are all that it takes.
func (f *File) splitYAML() []*piece {
	var documents []*piece
	current, filled, line := &piece{file: f}, false, 0
	restart := func(end, start, line int) {
		if filled {
			current.end = end
			documents = append(documents, current)
			current = &piece{file: f}
		}
		current.start, current.line, filled = start, line, false
	}
	for at, text := range f.lines(0, len(f.text)) {
		start, next := at, at+len(text)
		// Files that were joined with cat each bring their own mark.
		if rest, marked := bytes.CutPrefix(text, byteOrderMark); marked && (!filled || hasToken(rest, "---")) {
			start, text = at+len(byteOrderMark), rest
			restart(at, start, line)
		}
		switch {
		case (hasToken(text, "---") || hasToken(text, "...")) && isBlankOrComment(text[3:]):
			restart(start, next, line+1)
		case hasToken(text, "---"):
			restart(start, start, line)
			filled = true
		case filled:
		case bytes.HasPrefix(text, []byte("%YAML")):
			restart(start, next, line+1)
		default:
			filled = !isBlankOrComment(text)
		}
		line++
	}
	restart(len(f.text), 0, 0)
	return documents
}

// hasToken reports whether line starts with token and then white space.
func hasToken(line []byte, token string) bool {
	return len(line) >= len(token) && string(line[:len(token)]) == token &&
		(len(line) == len(token) || isSpace(line[len(token)]))
}

func isBlankOrComment(line []byte) bool {
	at := skipSpace(line, 0)
	if at == len(line) {
		return true
	}
	// A comment ends at any of YAML's line breaks, not only at the one that the file uses.
	return line[at] == '#' && skipSpaceAndComments(line, at) == len(line)
}
