// Package finding holds the one record that serves results, stderr and JSON.
package finding

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Severity says whether a finding fails a run.
type Severity string

// An error always fails a run, a warning does under strict, and an info never.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Object names a Kubernetes object.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// String gives Kind/name, or Kind/namespace/name.
func (o Object) String() string {
	if o.Namespace != "" {
		return o.Kind + "/" + o.Namespace + "/" + o.Name
	}
	return o.Kind + "/" + o.Name
}

// Finding is one thing that a run has to say.
type Finding struct {
	// Code is empty for input or a config that can't be read.
	Code     string   `json:"code,omitempty"`
	Severity Severity `json:"severity"`
	Object   Object   `json:"object,omitzero"`
	// Field is a path such as spec.volumeClaimTemplates[0].metadata.labels.
	Field string `json:"field,omitempty"`
	// Key is the key within Field, when the finding is about one.
	Key string `json:"key,omitempty"`
	// Old and New are Key's values in a change; nil stands for absent.
	Old *string `json:"old,omitempty"`
	New *string `json:"new,omitempty"`
	// File, Document and Line are zero where they are not known. Both numbers count from 1.
	File     string `json:"file,omitempty"`
	Document int    `json:"document,omitempty"`
	Line     int    `json:"line,omitempty"`
	Message  string `json:"message"`
	// Fix says what to do.
	Fix string `json:"fix,omitempty"`
}

// String gives the finding as one line that ends in its code.
func (f Finding) String() string {
	subject := f.Field
	if f.Object != (Object{}) {
		subject = strings.TrimSpace(f.Object.String() + " " + f.Field)
	}
	parts := []string{string(f.Severity), f.position(), subject, f.Message}
	line := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
	if f.Fix != "" {
		line += ". " + f.Fix
	}
	if f.Code != "" {
		line += " [" + f.Code + "]"
	}
	return printable(line)
}

func (f Finding) position() string {
	var parts []string
	if f.File != "" {
		parts = append(parts, f.File)
	}
	// A coded finding is placed well enough by its object.
	if f.Document > 0 && f.Code == "" {
		parts = append(parts, fmt.Sprintf("document %d", f.Document))
	}
	if f.Line > 0 {
		parts = append(parts, fmt.Sprintf("line %d", f.Line))
	}
	return strings.Join(parts, ", ")
}

// Escaped returns f with control characters spelt out, because runners print its fields on terminals.
func Escaped(f Finding) Finding {
	for _, text := range []*string{
		&f.Object.APIVersion, &f.Object.Kind, &f.Object.Namespace, &f.Object.Name,
		&f.Field, &f.Key, &f.File, &f.Message, &f.Fix,
	} {
		*text = printable(*text)
	}
	for _, value := range []**string{&f.Old, &f.New} {
		if *value != nil {
			*value = new(printable(**value))
		}
	}
	return f
}

func printable(text string) string {
	hidden := func(r rune) bool { return !unicode.IsGraphic(r) || r == utf8.RuneError }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if hidden(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Fault is a finding that stops a run before it has a result.
type Fault struct{ Finding }

func (f *Fault) Error() string { return f.String() }

// NewFault returns f as an error.
func NewFault(f Finding) *Fault {
	f.Severity = Error
	return &Fault{f}
}

// Of returns the finding in err, or one that holds its text.
func Of(err error) Finding {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Finding
	}
	return Finding{Severity: Error, Message: err.Error()}
}
