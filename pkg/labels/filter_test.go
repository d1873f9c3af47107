package labels_test

import (
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/krm-labels/krm-labels/pkg/labels"
)

func TestFilterRunsTheSameEngineOnNodes(t *testing.T) {
	const folded = "first\n  indented\nlast\n"
	nodes := []*yaml.RNode{
		yaml.MustParse(statefulSet),
		yaml.MustParse("apiVersion: v1\nkind: Service\nmetadata:\n  name: db\n  annotations:\n    note: >\n      first\n        indented\n      last\nspec:\n  selector: {app: db}\n"),
		yaml.MustParse("replicas: 1\n"),
	}
	var codes []string
	filter := labels.Filter{
		Config: labels.Config{Labels: []labels.Rule{{Pairs: map[string]string{"version": "1.10"}, IncludeSelectors: true}}},
		Report: func(f labels.Finding) { codes = append(codes, f.Code) },
	}
	out, err := filter.Filter(nodes)
	if err != nil {
		t.Fatal(err)
	}
	if got := out[1].MustString(); !strings.Contains(got, `selector: {app: db, version: "1.10"}`) || out[1].GetAnnotations()["note"] != folded {
		t.Errorf("the Service is:\n%s", got)
	}
	if len(nodes[0].GetLabels()) > 0 || out[2] != nodes[2] {
		t.Error("a given node was changed, or one without edits was replaced")
	}
	if got := strings.Join(codes, " "); got != "immutable-place label-set" {
		t.Errorf("reported %q", got)
	}

	filter.Config.Strict = true
	if out, err := filter.Filter(nodes); out != nil || findingsOf(err)[0].Code != "immutable-place" {
		t.Errorf("under Strict: %v, %v", out, err)
	}
}

// Filter is given nodes, so a position in the text that it makes of them would mislead.
func TestFilterErrorsCiteNoLine(t *testing.T) {
	for name, c := range map[string]struct{ node, want string }{
		"a finding":    {statefulSet, "selector-mismatch"},
		"a wrong type": {"apiVersion: v1\nkind: Service\nmetadata:\n  name: db\n  labels: [a]\n", "Service/db"},
	} {
		t.Run(name, func(t *testing.T) {
			filter := labels.Filter{Config: labels.Config{Labels: []labels.Rule{{Pairs: map[string]string{"app": "other"}, IncludeTemplates: new(true)}}}}
			_, err := filter.Filter([]*yaml.RNode{yaml.MustParse(c.node)})
			if err == nil || !strings.Contains(err.Error(), c.want) || regexp.MustCompile(`(line|document) \d`).MatchString(err.Error()) {
				t.Errorf("want an error with %q and no position, got %v", c.want, err)
			}
			for _, f := range findingsOf(err) {
				if f.Line != 0 || f.Document != 0 {
					t.Errorf("a position in %#v", f)
				}
			}
		})
	}
}
