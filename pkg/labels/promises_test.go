package labels_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/krm-labels/krm-labels/pkg/labels"
)

var (
	anyKind   = rapid.SampledFrom([]string{"Deployment", "StatefulSet", "CronJob", "Service", "PodDisruptionBudget", "ConfigMap"})
	anyKey    = rapid.SampledFrom([]string{"appl", "fleet", "acme.test/band", "acme.test/version", "y", "123"})
	anyValue  = rapid.SampledFrom([]string{"blue", "green", "blue", "1.10", "yes", "", "2026-01-02", "1e3"})
	anyProse  = rapid.SampledFrom([]string{"naïve 🚀", "two\n# lines", `a: "b", {c}`, "tab\there", "\u2028\x1b[0m", "it's"})
	anySwitch = rapid.SampledFrom([]*bool{nil, nil, new(true), new(false)})
)

func somePairs(t *rapid.T, values *rapid.Generator[string], least int) object {
	pairs := object{}
	for key, value := range rapid.MapOfN(anyKey, values, least, 3).Draw(t, "pairs") {
		pairs[key] = value
	}
	return pairs
}

func someObject(t *rapid.T, name string, shared object) object {
	pairs := func(least int) object {
		if rapid.Bool().Draw(t, "shared") {
			return maps.Clone(shared)
		}
		return somePairs(t, anyValue, least)
	}
	withMetadata := func(holder, metadata, required object) object {
		own := pairs(0)
		if maps.Copy(own, required); len(own) > 0 || rapid.Bool().Draw(t, "empty map") {
			metadata["labels"] = own
		}
		if rapid.Bool().Draw(t, "annotated") {
			metadata["annotations"] = somePairs(t, rapid.SampledFrom([]string{"naïve 🚀", "two\n# lines"}), 1)
		}
		if len(metadata) > 0 {
			holder["metadata"] = metadata
		}
		return holder
	}
	pods := func(required object) object {
		return withMetadata(object{"spec": object{"containers": []any{object{"name": "main", "args": []any{"déjà", "one\ntwo"}}}}}, object{}, required)
	}
	kind, selector := anyKind.Draw(t, "kind"), pairs(1)
	o := withMetadata(object{"apiVersion": "v1", "kind": kind}, object{"name": name}, nil)
	switch kind {
	case "Deployment", "StatefulSet":
		spec := object{"replicas": 2.0, "template": pods(selector)}
		if rapid.IntRange(0, 5).Draw(t, "has selector") < 5 {
			spec["selector"] = object{"matchLabels": selector}
		}
		if o["apiVersion"], o["spec"] = "apps/v1", spec; kind == "StatefulSet" {
			spec["volumeClaimTemplates"] = []any{withMetadata(object{"spec": object{"storageClassName": "fast"}}, object{}, nil)}
		}
	case "CronJob":
		o["apiVersion"], o["spec"] = "batch/v1", object{"jobTemplate": withMetadata(object{"spec": object{"template": pods(nil)}}, object{}, nil)}
	case "Service":
		o["spec"] = object{"selector": selector, "clusterIP": "None"}
	case "PodDisruptionBudget":
		o["apiVersion"], o["spec"] = "policy/v1", object{"selector": object{"matchLabels": selector}}
	default:
		o["data"] = maps.Clone(shared)
	}
	return o
}

func someRule(t *rapid.T, values *rapid.Generator[string]) labels.Rule {
	rule := labels.Rule{
		Pairs:           rapid.MapOfN(anyKey, values, 0, 2).Draw(t, "pairs"),
		Remove:          rapid.SliceOfN(rapid.SampledFrom([]string{"appl", "y", "acme.test/*", "*e*", "*"}), 0, 1).Draw(t, "remove"),
		IncludeMetadata: anySwitch.Draw(t, "metadata"), IncludeTemplates: anySwitch.Draw(t, "templates"),
		IncludeVolumeClaimTemplates: rapid.Bool().Draw(t, "claims"),
	}
	if rapid.IntRange(0, 3).Draw(t, "targeted") == 3 {
		rule.Targets = []types.Selector{{ResId: resid.ResId{Gvk: resid.Gvk{Kind: anyKind.Draw(t, "target")}}}}
	}
	return rule
}

// trial is one run of the product on generated input.
type trial struct {
	spelt
	config labels.Config
	result *labels.Result
	err    error
}

// forAllTrials fails unless at least a tenth of the trials count, which property reports.
func forAllTrials(t *testing.T, property func(*rapid.T, trial) bool) {
	t.Helper()
	tried, counted := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		shared := somePairs(t, anyValue, 1)
		objects := make([]object, rapid.IntRange(1, 4).Draw(t, "objects"))
		for i := range objects {
			objects[i] = someObject(t, fmt.Sprint("item-", i), shared)
		}
		run := trial{spelt: spell(t, objects)}
		if diff := cmp.Diff(objects, asKubectl(t, run.data)); diff != "" {
			t.Fatalf("the test spelt its input wrongly:\n%s\n%s", run.data, diff)
		}
		for range rapid.IntRange(1, 3).Draw(t, "rules") {
			rule := someRule(t, anyValue)
			rule.IncludeSelectors = rapid.Bool().Draw(t, "selectors")
			run.config.Labels = append(run.config.Labels, rule)
		}
		if rapid.Bool().Draw(t, "annotates") {
			run.config.Annotations = []labels.Rule{someRule(t, anyProse)}
		}
		input := bytes.Clone(run.data)
		run.result, run.err = labels.Apply(run.config, []labels.File{{Data: input}}, labels.Options{})
		t.Logf("config: %s\ninput:\n%s\nerror: %v", jsonOf(run.config), asUTF8(t, run.data), run.err)
		if !bytes.Equal(input, run.data) {
			t.Fatalf("the caller's bytes were changed")
		}
		if run.err != nil && strings.Contains(run.err.Error(), "nothing to do") {
			return
		}
		if tried++; property(t, run) {
			counted++
		}
	})
	if counted*10 < tried {
		t.Errorf("only %d of %d trials tested the property", counted, tried)
	}
}

func TestOutputIsAPlainEditOfThePlacesThatAreSwitchedOn(t *testing.T) {
	forAllTrials(t, func(t *rapid.T, run trial) bool {
		want := asKubectl(t, run.data)
		if succeeds := applyPlainly(want, run.config); succeeds != (run.err == nil) {
			t.Fatalf("should succeed: %v", succeeds)
		}
		if run.err != nil {
			return false
		}
		// A map that one rule empties and another fills may have been there all along.
		noEmptyMaps := cmpopts.IgnoreMapEntries(func(_ string, value any) bool {
			return slices.Contains([]string{`{}`, `{"labels":{}}`}, jsonOf(value))
		})
		if diff := cmp.Diff(want, asKubectl(t, run.result.Stream()), noEmptyMaps); diff != "" {
			t.Fatalf("output:\n%s\n-want +got:\n%s", run.result.Stream(), diff)
		}
		return run.result.Changed(0)
	})
}

func TestSelectorsKeepTheirPodsOrTheUserIsTold(t *testing.T) {
	forAllTrials(t, func(t *rapid.T, run trial) (counts bool) {
		if run.err != nil {
			return false
		}
		before, after := asKubectl(t, run.data), asKubectl(t, run.result.Stream())
		for i := range before {
			old, now := selected(before, i), selected(after, i)
			for code, want := range map[string]bool{
				"selector-loses-pods": slices.ContainsFunc(old, func(j int) bool { return !slices.Contains(now, j) }),
				"selector-gains-pods": len(old) > 0 && slices.ContainsFunc(now, func(j int) bool { return !slices.Contains(old, j) }),
			} {
				told := slices.ContainsFunc(run.result.Findings, func(f labels.Finding) bool {
					return f.Code == code && f.Object.Name == fmt.Sprint("item-", i)
				})
				if told != want {
					t.Fatalf("item-%d selected %v and selects %v, and %s is reported: %v", i, old, now, code, told)
				}
			}
			counts = counts || len(old) > 0
		}
		return counts
	})
}

func TestNothingElseChanges(t *testing.T) {
	forAllTrials(t, func(t *rapid.T, run trial) bool {
		if run.err != nil {
			return false
		}
		out := run.result.Stream()
		if marked := run.data[0] >= 0xEF; marked && !bytes.HasPrefix(out, run.data[:2]) {
			t.Fatalf("the encoding changed: % x", out[:2])
		}
		text := string(asUTF8(t, out))
		if lines, withCR := strings.Count(text, "\n"), strings.Count(text, "\r\n"); run.crlf && withCR != lines || !run.crlf && withCR > 0 {
			t.Fatalf("the line ends changed:\n%q", text)
		}
		rest := strings.ReplaceAll(text, "\r\n", "\n")
		for _, part := range run.untouchable {
			var found bool
			if _, rest, found = strings.Cut(rest, part); !found {
				t.Fatalf("%q was lost or moved:\n%s", part, text)
			}
		}
		if cmp.Equal(asKubectl(t, run.data), asKubectl(t, out)) && !bytes.Equal(run.data, out) {
			t.Fatalf("the text changed though the data did not:\n%s", text)
		}
		return run.result.Changed(0)
	})
}

func TestASecondRunChangesNothing(t *testing.T) {
	forAllTrials(t, func(t *rapid.T, run trial) bool {
		if run.err != nil {
			return false
		}
		first := run.result.Stream()
		before, after := asKubectl(t, run.data), asKubectl(t, first)
		for i := range before {
			// The documented exception: a selector that now has other pods follows those.
			if !slices.Equal(selected(before, i), selected(after, i)) {
				return false
			}
		}
		second, err := labels.Apply(run.config, []labels.File{{Data: first}}, labels.Options{})
		if err != nil || second.Changed(0) {
			t.Fatalf("a second run fails or changes this: %v\n%s", err, first)
		}
		return run.result.Changed(0)
	})
}

func TestAFailedRunGivesNothingAndSaysWhereAndWhatToDo(t *testing.T) {
	forAllTrials(t, func(t *rapid.T, run trial) bool {
		if run.err == nil {
			return false
		}
		f := findingsOf(run.err)[0]
		if run.result != nil || f.Severity != labels.SeverityError || f.Object.Name == "" || f.Field == "" || f.Fix == "" || f.Line == 0 {
			t.Fatalf("result %v, finding %#v", run.result, f)
		}
		return true
	})
}
