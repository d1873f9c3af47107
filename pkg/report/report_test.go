package report_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/report"
)

var awkward = finding.Finding{
	Code: finding.InvalidLabel, Severity: finding.SeverityError, File: "./a:b/c,d %0A#?\n.yaml", Line: 3,
	Object: finding.Object{Kind: "Pod", Name: "a\n::error::b"}, Message: "100%0A {0} [here](https://example.test)",
}

func TestGitHubKeepsNamesAndValuesText(t *testing.T) {
	got := string(report.GitHub(report.Check{Objects: 1, Findings: []finding.Finding{awkward, {Severity: finding.SeverityInfo, Line: 2, Message: "piped"}}}))
	want := `::error file=a%3Ab/c%2Cd %250A#?%0A.yaml,line=3,title=invalid-label::Pod/a\n::error::b: 100%250A {0} [here](https://example.test)
::notice title=invalid-input::piped
Checked 1 object: 1 error, 0 warnings.
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSARIFKeepsNamesAndValuesText(t *testing.T) {
	findings := []finding.Finding{awkward, {Severity: finding.SeverityWarning, File: "/a b/é.yaml", Message: "a[0]"}}
	var log struct {
		Runs []struct {
			Results []struct {
				Message   struct{ Text string }
				Locations []struct {
					PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
				}
			}
		}
	}
	if err := json.Unmarshal(report.SARIF(report.Check{Findings: findings}, ""), &log); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, result := range log.Runs[0].Results {
		got = append(got, result.Message.Text, result.Locations[0].PhysicalLocation.ArtifactLocation.URI)
	}
	want := []string{
		`Pod/a\\n::error::b: 100%0A {{0}} \[here\](https://example.test)`, "a%3Ab/c,d%20%250A%23%3F%0A.yaml",
		"a[0]", "file:///a%20b/%C3%A9.yaml",
	}
	if runtime.GOOS == "windows" {
		want[3] = strings.TrimPrefix(want[3], "file://")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFoldCountsRepeatsButNamesEveryBadFile(t *testing.T) {
	var findings []finding.Finding
	for i := range 30 {
		name := fmt.Sprint(i)
		findings = append(findings,
			finding.Finding{Code: finding.NoRoom, Object: finding.Object{Kind: "A", Name: name}, Message: "same"},
			finding.Finding{Code: finding.DuplicateKey, Object: finding.Object{Kind: "A", Name: name}, Message: name},
			finding.Finding{Code: finding.FileSkipped, File: name, Message: "bad"})
	}
	lines := string(report.Lines(report.Fold(findings)))
	for text, want := range map[string]int{
		"A/0: same (the same in A/1, A/2, A/3, A/4, A/5 and 24 more) [no-room]\n": 1,
		"[no-room]": 1, "[duplicate-key]": 21, "10 more like these": 1, "[file-skipped]": 30,
	} {
		if got := strings.Count(lines, text); got != want {
			t.Errorf("%q is there %d times, want %d:\n%s", text, got, want, lines)
		}
	}
}
