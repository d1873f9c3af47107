// Command api uses every name and field that the first release exported. It must compile against
// that release and today's code, and print the same with both. It prints no message's wording.
package main

import (
	"encoding/json"
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/krm-labels/krm-labels/fn"
	"github.com/krm-labels/krm-labels/pkg/labels"
)

// The signatures, exactly.
var (
	_ func(labels.Config, []labels.File, labels.Options) (*labels.Result, error)                = labels.Apply
	_ func(labels.Config, []labels.File, []labels.File, labels.Options) (labels.Report, error)  = labels.Check
	_ func(labels.Config, []labels.File, []labels.File, labels.Options) (*labels.Pinned, error) = labels.Pin
	_ func(labels.File) (labels.Config, error)                                                  = labels.ParseConfig
	_ func([]byte) *labels.ResourceList                                                         = labels.OpenResourceList
	_ func([]byte, []*yaml.Node) ([]byte, error)                                                = labels.AddResults
	_ func([]byte, fn.Work) *fn.Reply                                                           = fn.Serve

	_ kio.Filter   = labels.Filter{}
	_ error        = (*labels.Error)(nil)
	_ fmt.Stringer = labels.Finding{}
	_ fmt.Stringer = labels.Object{}
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {old: x}
  annotations: {from: copied}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
`

const resourceList = `apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
functionConfig: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {team: blue}}
`

var input = []labels.File{{Name: "web.yaml", Data: []byte(deployment)}}

func main() {
	compare()
	apply()
	checkAndPin()
	fail()
	filter()
	serve()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compare() {
	text := "a"
	object := labels.Object{APIVersion: "v1", Kind: "Service", Namespace: "prod", Name: "web"}
	finding := labels.Finding{
		Code: "no-target", Severity: labels.SeverityWarning, Object: object, Field: "spec", Key: "k", Old: &text, New: &text,
		File: "a.yaml", Document: 1, Line: 2, Message: "message", Fix: "Fix",
	}
	place := labels.Place{Group: "acme.io", Kind: "Farm", Path: "spec/labels", Role: "template", Immutable: true}
	options := labels.Options{Verbose: true, Namespace: "prod"}
	fmt.Println(object == labels.Object{}, finding == labels.Finding{}, place == labels.Place{}, options == labels.Options{})
	fmt.Println(labels.ResourceList{} == labels.ResourceList{}, map[labels.Object]int{object: 1}, map[labels.Finding]int{finding: 1}[finding])

	const severity labels.Severity = "info"
	fmt.Println(string(labels.SeverityError), string(labels.SeverityWarning), labels.SeverityInfo == severity)
	fmt.Println(object.String(), string(must(json.Marshal(finding))))
}

func apply() {
	yes := true
	config := labels.Config{
		Labels: []labels.Rule{{
			Pairs: map[string]string{"team": "blue+"}, Remove: []string{"old"}, FromAnnotations: map[string]string{"to": "from"},
			IncludeMetadata: &yes, IncludeSelectors: false, IncludeTemplates: &yes, IncludeVolumeClaimTemplates: true,
			Fields:    []types.FieldSpec{{Path: "spec/extra", CreateIfNotPresent: true}},
			Overwrite: &yes, Sanitize: true, Ignore: []string{"immutable-place"},
			Targets: []types.Selector{{ResId: resid.ResId{Name: "web"}}}, Exclude: []types.Selector{{LabelSelector: "frozen"}},
		}},
		Annotations: []labels.Rule{{Pairs: map[string]string{"note": "n"}}},
		Places:      []labels.Place{{Group: "acme.io", Kind: "Farm", Path: "spec/pods/labels", Role: "template"}},
		Strict:      true,
		Ignore:      []string{"no-target"},
	}
	fmt.Printf("%s", must(yaml.Marshal(config)))
	result := must(labels.Apply(config, input, labels.Options{}))
	fmt.Printf("%v %v\n%s%s", result.Changed(0), result.Diff(0) != "", result.File(0), result.Stream())
	var report labels.Report = result.Report
	fmt.Println(report.Objects, report.Compared, result.Findings[0].Code)
}

func checkAndPin() {
	config := must(labels.ParseConfig(labels.File{Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {tier: a, includeSelectors: 'true'}}")}))
	next := []labels.File{{Data: must(labels.Apply(config, input, labels.Options{})).Stream()}}

	report, err := labels.Check(labels.Config{}, input, next, labels.Options{Namespace: "prod"})
	first := report.Findings[0]
	fmt.Println(err != nil, report.Compared, first.Severity, first.Code, first.Object.Name, first.Field)

	pinned := must(labels.Pin(labels.Config{}, input, next, labels.Options{}))
	var result labels.Result = pinned.Result
	fmt.Printf("%d\n%s%s", pinned.Compared, result.Stream(), pinned.Patches())
}

func fail() {
	_, err := labels.Apply(labels.Config{Labels: []labels.Rule{{Pairs: map[string]string{"a b": "c"}}}}, input, labels.Options{})
	var failure *labels.Error
	fmt.Println(errors.As(err, &failure), failure.InConfig, failure.Findings[0].Severity, failure.Error() != "")
	own := &labels.Error{Findings: []labels.Finding{{Severity: labels.SeverityError, Message: "mine"}}, InConfig: false}
	fmt.Println(own.Error())
}

func filter() {
	reported := false
	nodes := must(labels.Filter{
		Config: labels.Config{Labels: []labels.Rule{{Pairs: map[string]string{"team": "blue"}}}},
		Report: func(labels.Finding) { reported = true },
	}.Filter([]*yaml.RNode{yaml.MustParse(deployment)}))
	fmt.Println(nodes[0].GetLabels(), reported)
}

func serve() {
	list := labels.OpenResourceList([]byte(resourceList))
	fmt.Println(list.FromKpt(), must(list.Config()).Labels[0].Pairs)
	fmt.Printf("%s", must(labels.AddResults([]byte(resourceList), []*yaml.Node{yaml.MustParse("message: hello").YNode()})))

	var work fn.Work = func(config labels.Config, configErr error) ([]byte, []labels.Finding, error) {
		return must(labels.Apply(config, []labels.File{{Data: []byte(resourceList)}}, labels.Options{})).Stream(), nil, configErr
	}
	reply := fn.Serve([]byte(resourceList), work)
	copied := fn.Reply{Stdout: reply.Stdout, Stderr: []labels.Finding(reply.Stderr), Err: reply.Err}
	fmt.Printf("%s%d %v\n", copied.Stdout, len(copied.Stderr), copied.Err)
}
