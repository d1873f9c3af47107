package cli

import (
	"cmp"
	"os"
	"strings"
	"unicode"

	"github.com/krm-labels/krm-labels/pkg/labels"
)

func (a *App) printDiff(result *labels.Result, files int) error {
	var diff strings.Builder
	for i := range files {
		diff.WriteString(result.Diff(i))
	}
	if diff.Len() == 0 {
		return nil
	}
	return cmp.Or(a.ShowDiff(diff.String()), error(exitDiffers))
}

// ShowDiff prints a diff, coloured on a terminal.
func (a *App) ShowDiff(diff string) error {
	if IsTerminal(a.Out) {
		diff = forTerminal(diff, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
	}
	return a.Print([]byte(diff))
}

var lineColours = map[byte]string{'+': "\x1b[32m", '-': "\x1b[31m", '@': "\x1b[36m"}

// forTerminal colours a diff, and blanks out the control characters that JSON strings may hold.
func forTerminal(diff string, coloured bool) string {
	var out strings.Builder
	for line := range strings.Lines(diff) {
		colour := lineColours[line[0]]
		line = strings.Map(func(r rune) rune {
			if r != '\t' && !unicode.IsGraphic(r) {
				return unicode.ReplacementChar
			}
			return r
		}, strings.TrimRight(line, "\r\n"))
		if coloured && colour != "" {
			line = colour + line + "\x1b[0m"
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}
