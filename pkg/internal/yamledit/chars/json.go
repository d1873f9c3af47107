package chars

import "bytes"

// JSONEnd returns the offset after the value that starts at an offset.
func JSONEnd(text []byte, at int) int {
	for depth := 0; at < len(text); {
		switch text[at] {
		case '"':
			at = QuotedEnd(text, at)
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

// SkipSeparators moves to the next value or closing bracket.
func SkipSeparators(text []byte, at int) int {
	for at < len(text) && (IsSpace(text[at]) || text[at] == ',' || text[at] == ':') {
		at++
	}
	return at
}
