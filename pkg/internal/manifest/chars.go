package manifest

import "bytes"

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func isSpace(c byte) bool { return isBlank(c) || c == '\n' || c == '\r' }

// breakWidth returns the size of the line break at an offset, or 0. The parser also counts
// NEL, LS and PS, so its line numbers are of no use unless we do.
func breakWidth(text []byte, at int) int {
	switch text[at] {
	case '\n':
		return 1
	case '\r':
		if at+1 < len(text) && text[at+1] == '\n' {
			return 2
		}
		return 1
	case 0xC2:
		if bytes.HasPrefix(text[at:], []byte("\u0085")) {
			return 2
		}
	case 0xE2:
		if bytes.HasPrefix(text[at:], []byte("\u2028")) || bytes.HasPrefix(text[at:], []byte("\u2029")) {
			return 3
		}
	}
	return 0
}

func skipBlanks(text []byte, at int) int {
	for at < len(text) && isBlank(text[at]) {
		at++
	}
	return at
}

func skipBlanksBack(text []byte, at int) int {
	for at > 0 && isBlank(text[at-1]) {
		at--
	}
	return at
}

func skipSpace(text []byte, at int) int {
	for at = skipBlanks(text, at); at < len(text) && breakWidth(text, at) > 0; {
		at = skipBlanks(text, at+breakWidth(text, at))
	}
	return at
}

func skipSpaceAndComments(text []byte, at int) int {
	for at = skipSpace(text, at); at < len(text) && text[at] == '#'; {
		at = skipSpace(text, nextLine(text, at))
	}
	return at
}

// nextLine returns the start of the line after the one that holds at.
func nextLine(text []byte, at int) int {
	for ; at < len(text); at++ {
		if c := text[at]; c > '\r' && c < 0xC2 {
			continue
		}
		if width := breakWidth(text, at); width > 0 {
			return at + width
		}
	}
	return len(text)
}

// endsLine reports whether nothing but a comment follows at on its line.
func endsLine(text []byte, at int) bool {
	at = skipBlanks(text, at)
	return at == len(text) || text[at] == '#' || breakWidth(text, at) > 0
}

func isLineStart(text []byte, at int) bool {
	return at == 0 || text[at-1] == '\n' || text[at-1] == '\r' ||
		at >= 2 && breakWidth(text, at-2) == 2 || at >= 3 && breakWidth(text, at-3) == 3
}

func lineStart(text []byte, at int) int {
	for !isLineStart(text, at) {
		at--
	}
	return at
}

// startsLine reports whether only indentation comes before at on its line.
func startsLine(text []byte, at int) bool { return isLineStart(text, skipBlanksBack(text, at)) }

// indentation returns the white space that starts the line that holds at.
func indentation(text []byte, at int) string {
	start := lineStart(text, at)
	return string(text[start:skipBlanks(text, start)])
}

// quotedEnd returns the offset after the quoted scalar that opens at an offset.
func quotedEnd(text []byte, at int) int {
	mark := text[at]
	for at++; at < len(text); at++ {
		switch {
		case mark == '"' && text[at] == '\\':
			at++
		case text[at] != mark:
		case mark == '\'' && at+1 < len(text) && text[at+1] == mark:
			at++
		default:
			return at + 1
		}
	}
	return len(text)
}
