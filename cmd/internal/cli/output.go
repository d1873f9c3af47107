package cli

import (
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/report"
)

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Print writes to stdout.
func (a *App) Print(data []byte) error {
	if _, err := a.Out.Write(data); err != nil {
		return fmt.Errorf("the output is incomplete: %w", err)
	}
	return nil
}

// Say prints one line on stderr. Like every message, it goes through Finding, which escapes control characters.
func (a *App) Say(text string) { a.printLines([]finding.Finding{{Message: text}}) }

// PrintFindings shows errors and warnings on stderr, folded, or with --verbose everything.
func (a *App) PrintFindings(findings []finding.Finding) {
	if !a.verbose {
		findings = report.Fold(withoutInfos(findings))
	}
	a.printLines(findings)
}

// printOutcome also says why a run failed when it has only warnings to show.
func (a *App) printOutcome(findings []finding.Finding, failed bool) {
	a.PrintFindings(findings)
	if failed && len(findings) > 0 && findings[0].Severity == finding.SeverityWarning {
		a.Say("error: under strict, a warning fails the run")
	}
}

func (a *App) printLines(findings []finding.Finding) {
	text := report.Lines(findings)
	// Each gets its own write, so that a closed stderr does not empty the log. There is nowhere left to report to.
	for _, to := range []io.Writer{a.log, a.Err} {
		_, _ = to.Write(text)
	}
}

func withoutInfos(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return f.Severity == finding.SeverityInfo })
}

// Count gives "1 object" or "2 objects".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
