package finding

import (
	"errors"
	"strings"
)

// Error is the failure of a run, which then gives no output.
type Error struct {
	// Findings has the cause, and whatever else the run found.
	Findings []Finding
	// InConfig is set when the cause is in the config, not in the manifests.
	InConfig bool
}

// Error lists the errors and warnings, one on a line.
func (e *Error) Error() string {
	var lines []string
	for _, f := range e.Findings {
		if f.Severity != SeverityInfo {
			lines = append(lines, f.String())
		}
	}
	return strings.Join(lines, "\n")
}

// NewError returns the failure that f causes.
func NewError(f Finding) error {
	f.Severity = SeverityError
	return &Error{Findings: []Finding{f}}
}

// Of returns the findings of an Error, those of each of several joined errors, or else one that holds the text of err.
func Of(err error) []Finding {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var findings []Finding
		for _, inner := range joined.Unwrap() {
			findings = append(findings, Of(inner)...)
		}
		return findings
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Findings
	}
	return []Finding{{Severity: SeverityError, Message: err.Error()}}
}
