package main

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/labels"
)

const (
	// namesPerLine and linesPerCode keep a large input from burying its first message.
	namesPerLine = 5
	linesPerCode = 20
)

// say prints one line on stderr. Like every message, it goes through Finding, which escapes control characters.
func (a *app) say(text string) {
	_, _ = fmt.Fprintln(a.err, labels.Finding{Message: text}) // There is nowhere left to report to.
}

// printFindings shows errors and warnings, folded, or with --verbose everything.
func (a *app) printFindings(findings []labels.Finding) {
	if !a.verbose {
		findings = fold(slices.DeleteFunc(slices.Clone(findings), isInfo))
	}
	out := bufio.NewWriter(a.err)
	for _, f := range findings {
		_, _ = fmt.Fprintln(out, f)
	}
	_ = out.Flush()
}

// printOutcome also says why a run failed when it has only warnings to show.
func (a *app) printOutcome(findings []labels.Finding, failed bool) {
	a.printFindings(findings)
	if failed && len(findings) > 0 && findings[0].Severity == labels.SeverityWarning {
		a.say("error: under strict, a warning fails the run")
	}
}

func isInfo(f labels.Finding) bool { return f.Severity == labels.SeverityInfo }

// fold gives each cause one line, which names the other objects that share it.
func fold(findings []labels.Finding) []labels.Finding {
	type cause struct{ code, field, message string }
	var firsts []labels.Finding
	repeats := map[cause][]string{}
	for _, f := range findings {
		c := cause{f.Code, f.Field, f.Message}
		if others, seen := repeats[c]; seen && f.Object != (labels.Object{}) {
			repeats[c] = append(others, f.Object.String())
		} else {
			firsts, repeats[c] = append(firsts, f), others
		}
	}
	total, shown := map[string]int{}, map[string]int{}
	for _, f := range firsts {
		total[f.Code]++
	}
	var lines []labels.Finding
	for _, f := range firsts {
		if others := repeats[cause{f.Code, f.Field, f.Message}]; len(others) > namesPerLine {
			f.Message += fmt.Sprintf(" (the same in %s and %d more)", strings.Join(others[:namesPerLine], ", "), len(others)-namesPerLine)
		} else if len(others) > 0 {
			f.Message += " (the same in " + strings.Join(others, ", ") + ")"
		}
		switch shown[f.Code]++; {
		case shown[f.Code] <= linesPerCode:
			lines = append(lines, f)
		case shown[f.Code] == linesPerCode+1:
			message := fmt.Sprintf("%d more like these; --verbose lists them", total[f.Code]-linesPerCode)
			lines = append(lines, labels.Finding{Code: f.Code, Severity: f.Severity, Message: message})
		}
	}
	return lines
}
