package labels

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/config"
	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/configfile"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
	"github.com/krm-labels/krm-labels/pkg/internal/rule"
)

type (
	// Config is a krm-labels/v1 config: Labels and Annotations (rules, in order), Places, Strict
	// and Ignore. Its fields and those of Rule and Place are the ones of docs/config.md.
	Config = config.Config
	// Rule is one set of changes and the places that get it. IncludeMetadata, IncludeTemplates
	// and Overwrite are pointers, which are nil for their default.
	Rule = config.Rule
	// Place teaches where a kind keeps one map of labels.
	Place = config.Place

	// Finding is one thing that a run has to say: a Code, a Severity, an Object, a Field, a Message
	// and a Fix, with File and Line where they are known. docs/findings.md lists the codes.
	Finding = finding.Finding
	// Object names the object of a Finding by APIVersion, Kind, Namespace and Name.
	Object = finding.Object
	// Severity says whether a Finding fails a run.
	Severity = finding.Severity
)

// An error always fails a run, a warning does under Config.Strict, and an info never.
const (
	SeverityError   = finding.SeverityError
	SeverityWarning = finding.SeverityWarning
	SeverityInfo    = finding.SeverityInfo
)

// File is YAML documents or JSON objects, in UTF-8 or UTF-16. Lists are opened.
type File struct {
	// Name appears in findings, and may be empty.
	Name string
	Data []byte
}

// Options are the settings of a run that are no part of its config.
type Options struct {
	// Verbose gives each info a finding of its own. Without it, each code has one total.
	Verbose bool
	// Namespace is that of objects that name none, for Check and Pin.
	Namespace string
}

// Error is the type of every error here.
type Error = finding.Error

// ParseConfig reads a Labels config, a ConfigMap or kpt's SetLabels.
func ParseConfig(file File) (Config, error) {
	parsed, faults := configfile.Parse(file.Name, file.Data)
	return parsed, configError(faults)
}

func validate(c Config) error {
	if faults := rule.Validate(c); len(faults) > 0 {
		return configError(faults)
	}
	return configError(place.Validate(c))
}

func configError(faults []Finding) error {
	if len(faults) == 0 {
		return nil
	}
	return &Error{Findings: escaped(faults), InConfig: true}
}

func inputError(err error) error {
	return &Error{Findings: escaped(finding.Of(err))}
}

func escaped(findings []Finding) []Finding {
	for i, f := range findings {
		findings[i] = finding.Escaped(f)
	}
	return findings
}

// judge drops what the config ignores, puts errors first and reports whether the run fails.
func judge(findings []Finding, c Config) (kept []Finding, failed bool) {
	kept = slices.DeleteFunc(findings, func(f Finding) bool { return slices.Contains(c.Ignore, f.Code) })
	order := []Severity{SeverityError, SeverityWarning, SeverityInfo}
	slices.SortStableFunc(kept, func(a, b Finding) int { return slices.Index(order, a.Severity) - slices.Index(order, b.Severity) })
	return escaped(kept), len(kept) > 0 && (kept[0].Severity == SeverityError || c.Strict && kept[0].Severity == SeverityWarning)
}
