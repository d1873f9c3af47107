package configfile

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/krm-labels/krm-labels/pkg/config"
	"github.com/krm-labels/krm-labels/pkg/internal/rule"
)

const (
	labelsHeader    = "apiVersion: krm-labels/v1\nkind: Labels\n"
	configMapHeader = "apiVersion: v1\nkind: ConfigMap\n"
)

var sameConfig = cmp.Options{cmpopts.IgnoreUnexported(config.Config{}, resid.Gvk{}), cmpopts.EquateEmpty()}

func storedConfig(tb testing.TB) []byte {
	tb.Helper()
	data, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// The file has every field of krm-labels/v1 as released. It must never need an edit.
func TestAStoredV1ConfigOpensWhole(t *testing.T) {
	got, faults := Parse("", storedConfig(t))
	want := config.Config{
		Labels: []config.Rule{{
			Pairs:  map[string]string{"release": "1.10", "on": "true", "empty": ""},
			Remove: []string{"acme.test/*"}, FromAnnotations: map[string]string{"inject": "acme.test/inject"},
			IncludeMetadata: new(false), IncludeSelectors: true, IncludeTemplates: new(true), IncludeVolumeClaimTemplates: true,
			Fields:    []types.FieldSpec{{Gvk: resid.Gvk{Group: "g", Version: "v1", Kind: "K"}, Path: "spec/labels", CreateIfNotPresent: true}},
			Overwrite: new(false), Sanitize: true, Ignore: []string{"no-target"},
			Targets: []types.Selector{{
				ResId:         resid.ResId{Gvk: resid.Gvk{Group: "apps", Version: "v1", Kind: "Deployment"}, Name: "web.*", Namespace: "prod"},
				LabelSelector: "tier=front", AnnotationSelector: "owner",
			}},
			Exclude: []types.Selector{{ResId: resid.ResId{Name: "old"}}},
		}},
		Annotations: []config.Rule{{Pairs: map[string]string{"Acme.test/note": "two words"}}},
		Places:      []config.Place{{Group: "acme.test", Kind: "Pool", Path: "spec/pools[]/labels", Role: "template", Immutable: true}},
		Strict:      true, Ignore: []string{"duplicate-key"},
	}
	if diff := cmp.Diff(want, got, sameConfig); diff != "" || faults != nil {
		t.Errorf("faults %v, -want +got:\n%s", faults, diff)
	}
}

func TestShortForms(t *testing.T) {
	for text, want := range map[string]config.Rule{
		configMapHeader + "data: {team: blue, includeTemplates: 'true', includeMetadata: no, include-in-backup: yes}": {
			Pairs: map[string]string{"team": "blue", "include-in-backup": "yes"}, IncludeTemplates: new(true), IncludeMetadata: new(false),
		},
		"apiVersion: fn.kpt.dev/v1alpha1\nkind: SetLabels\nlabels: {team: blue}": {
			Pairs: map[string]string{"team": "blue"}, IncludeSelectors: true, IncludeVolumeClaimTemplates: true,
		},
	} {
		got, faults := Parse("", []byte(text))
		if diff := cmp.Diff([]config.Rule{want}, got.Labels, sameConfig); diff != "" || faults != nil {
			t.Errorf("%s\nfaults %v, -want +got:\n%s", text, faults, diff)
		}
	}
}

var mistakes = map[string]string{
	labelsHeader + "labels:\n- pairs: {a: b}\n  includeTemplate: true": `line 5: labels[0]: unknown field "includeTemplate". Did you mean includeTemplates?`,
	labelsHeader + "labels:\n- targets: [{knid: A}]":                   `line 4: labels[0].targets[0]: unknown field "knid". Did you mean kind?`,
	labelsHeader + "includeTemplates: true":                            "line 3: includeTemplates: includeTemplates is a field of a rule. Put it in an entry under labels:",
	labelsHeader + "labels: {a: b}":                                    "line 3: labels: want a list of rules, got a map",
	labelsHeader + "labels:\n- pairs:\n    a:":                         "line 5: labels[0].pairs.a: want a value, got nothing",
	labelsHeader + "labels:\n- pairs:\n    a: b\n    a: c":             "line 6: labels[0].pairs.a: the key is given twice",
	labelsHeader + "labels:\n- pairs:\n    a: b\n    c: d+e":           `line 6: labels[0].pairs: "d+e" is not a legal value for c`,
	labelsHeader + "labels:\n- includeSelectors: maybe":                `want true or false, got "maybe"`,
	labelsHeader + "labels:\n- includeSelectors:":                      "want true or false, got nothing",
	labelsHeader + "labels:\n- remove: old":                            "want a list, got a single value",
	labelsHeader + "labels:\n- targets: [{name: '*'}]":                 "regular expressions",
	labelsHeader + "labels:\n- exclude: [{labelSelector: 'a in b'}]":   "is no selector",
	labelsHeader + "labels:\n- fields: [{kind: A}]":                    "has an empty step",
	labelsHeader + "labels:\n- fromAnnotations: {a: b/c/d}":            `"b/c/d" is not a legal key`,
	labelsHeader + "ignore: [no-targets]":                              `line 3: ignore: unknown code "no-targets". Did you mean no-target?`,
	labelsHeader + "ignore: [selector-mismatch]":                       "only warnings can be ignored",
	labelsHeader + "annotations:\n- includeSelectors: true":            "line 4: annotations[0].includeSelectors: includeSelectors is for labels only",
	labelsHeader + "annotations:\n- pairs: {config.k8s.io/id: a}":      "belongs to kustomize, kpt or Helm",
	labelsHeader + "places:\n- {kind: A, path: a/b, role: templates}":  "Did you mean template?",
	labelsHeader + "places:\n- {kind: A, path: spec.a, role: none}":    "is no path to a map",
	labelsHeader + "---\n" + labelsHeader:                              "a config is one document, and this has 2",
	configMapHeader + "data:\n  includeTemplate: 'true'":               "line 4: data.includeTemplate: unknown switch includeTemplate. Did you mean includeTemplates?",
	configMapHeader + "data:\n  include-selectors: 'true'":             "Did you mean includeSelectors?",
	configMapHeader + "data:\n  a: b\n  c: d e":                        `line 5: data: "d e" is not a legal value for c`,
	"apiVersion: krm-labels/v2\nkind: Labels":                          `"krm-labels/v2 Labels" is no config of this function`,
	"# nothing yet": "the config is empty",
	"labels: []":    "the config has no apiVersion and kind",
}

func TestAMistakeIsNamedWithItsPlace(t *testing.T) {
	for text, want := range mistakes {
		if _, faults := Parse("", []byte(text)); len(faults) != 1 || !strings.Contains(faults[0].String(), want) {
			t.Errorf("%s\ngot %v\nwant one fault with %q", text, faults, want)
		}
	}
}

// FuzzParse demands a message for what is refused, and that what is accepted survives being written and read again.
func FuzzParse(f *testing.F) {
	f.Add(storedConfig(f))
	for text := range mistakes {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		cfg, faults := Parse("", data)
		for _, fault := range faults {
			if fault.Message == "" || strings.ContainsAny(fault.String(), "\n\r\x1b") {
				t.Fatalf("a fault that is no line of text: %#v", fault)
			}
		}
		if len(faults) > 0 {
			return
		}
		for _, r := range cfg.Labels {
			for key, value := range r.Pairs {
				if r.Sanitize {
					value = rule.Sanitize(value)
				}
				if problem := errors.Join(rule.ValidateKey(key, false), rule.ValidateValue(value)); problem != nil {
					t.Fatalf("%q: %q was accepted: %s", key, value, problem)
				}
			}
			rule.NewPatterns(r.Remove)
		}
		var node yaml.Node
		if err := node.Encode(cfg); err != nil {
			t.Skip("kyaml can't write this text")
		}
		node.Content = append(node.Content, yaml.MustParse(labelsHeader).Content()...)
		again, faults := Decode(&node, false)
		if diff := cmp.Diff(cfg, again, sameConfig); faults != nil || diff != "" && !strings.Contains(diff, `\n`) {
			t.Fatalf("faults %v, -first +second:\n%s", faults, diff)
		}
	})
}
