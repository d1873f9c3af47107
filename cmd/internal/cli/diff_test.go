package cli

import "testing"

func TestADiffOnATerminalIsColouredAndHasNoOtherControlCharacters(t *testing.T) {
	const diff = "@@ -1 +1 @@\n-a\r\n+\tb\u009b\n c\n"
	for coloured, want := range map[bool]string{
		true:  "\x1b[36m@@ -1 +1 @@\x1b[0m\n\x1b[31m-a\x1b[0m\n\x1b[32m+\tb\uFFFD\x1b[0m\n c\n",
		false: "@@ -1 +1 @@\n-a\n+\tb\uFFFD\n c\n",
	} {
		if got := forTerminal(diff, coloured); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
