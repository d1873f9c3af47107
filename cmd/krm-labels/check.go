package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/labels"
)

const checkScope = "Only label places were judged (labels, selectors and template annotations); the server may refuse other fields."

func (a *app) checkCommand() *cobra.Command {
	var live baselineFlags
	var format string
	cmd := &cobra.Command{
		Use:   "check [--baseline OLD] [-f NEW]",
		Short: "Report what the API server would refuse, and change nothing",
		Long: `check reports the findings that hold in manifests from any source. With --baseline it
also says which differences in labels, selectors and template annotations the API server
will refuse as an update. It needs no cluster, and judges label places only.`,
		Example: `  # Against what is live
  kubectl get -f new.yaml --ignore-not-found -o yaml > live.yaml
  krm-labels check --baseline live.yaml -f new.yaml

  # Against the previous render, for CI
  kustomize build | krm-labels check --baseline previous.yaml --format json`,
		Args:              noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return a.check(live, format) },
	}
	live.add(cmd)
	a.addInputFlags(cmd, placesUsage)
	addChoice(cmd, &format, "format", "text is for people, json for programs", "text", "json")
	return cmd
}

func (a *app) check(live baselineFlags, format string) error {
	old, err := a.readBaseline(live)
	if err != nil {
		return err
	}
	files, err := a.readManifests()
	if err != nil {
		return err
	}
	options := labels.Options{Verbose: a.verbose, Namespace: live.namespace}
	if format == "text" {
		if served, err := a.serve(files, func(config labels.Config) ([]byte, []labels.Finding, error) {
			report, err := labels.Check(config, old, files, options)
			return files[0].Data, report.Findings, err
		}); served {
			return err
		}
	}
	config, err := a.config(labels.Config{}, nil)
	if err != nil {
		return err
	}
	report, err := labels.Check(config, old, files, options)
	if report.Objects == 0 {
		// A check that passes on an error page or a wrong folder would be worse than none.
		err = cmp.Or(err, errors.New("the input holds no object that reaches a cluster, so nothing was checked"))
	}
	if format == "json" {
		return cmp.Or(a.print(jsonReport(report, err)), quietly(err))
	}
	if report.Objects == 0 {
		return err
	}
	return cmp.Or(a.print(a.textReport(report, len(live.paths) > 0)), quietly(err))
}

func (a *app) textReport(report labels.Report, hasBaseline bool) []byte {
	type heading struct {
		object labels.Object
		file   string
	}
	var order []heading
	groups, counts := map[heading][]labels.Finding{}, map[labels.Severity]int{}
	for _, f := range report.Findings {
		if isInfo(f) && !a.verbose {
			continue
		}
		h := heading{f.Object, f.File}
		if groups[h] == nil {
			order = append(order, h)
		}
		f.Object, f.File = labels.Object{}, ""
		groups[h] = append(groups[h], f)
		counts[f.Severity]++
	}
	var out bytes.Buffer
	for _, h := range order {
		if out.WriteString(h.object.String()); h.file != "" {
			out.WriteString(" in " + h.file)
		}
		for _, f := range groups[h] {
			out.WriteString("\n  " + f.String())
		}
		out.WriteString("\n\n")
	}
	fmt.Fprintf(&out, "Checked %s", count(report.Objects, "object"))
	if hasBaseline {
		fmt.Fprintf(&out, ", compared %d with the baseline", report.Compared)
	}
	fmt.Fprintf(&out, ": %s, %s.\n%s\n", count(counts[labels.SeverityError], "error"), count(counts[labels.SeverityWarning], "warning"), checkScope)
	return out.Bytes()
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// jsonReport also covers input that can't be read, so that a program always gets JSON.
func jsonReport(report labels.Report, err error) []byte {
	if err != nil {
		report.Findings = finding.Of(err)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(struct { // Strings and numbers always encode.
		Passed   bool             `json:"passed"`
		Objects  int              `json:"objects"`
		Compared int              `json:"compared"`
		Scope    string           `json:"scope"`
		Findings []labels.Finding `json:"findings"`
	}{err == nil, report.Objects, report.Compared, checkScope, append([]labels.Finding{}, report.Findings...)})
	return out.Bytes()
}
