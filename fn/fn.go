// Package fn is the KRM edge: it answers a ResourceList in the way that its runner shows best.
package fn

import (
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/labels"
)

// Work does the job on the ResourceList, given its functionConfig or why that can't be read.
// It returns the list with its items as they should go back.
type Work func(config labels.Config, configErr error) (output []byte, findings []labels.Finding, err error)

// Reply is the answer to a runner.
type Reply struct {
	// Stdout is a ResourceList that has every item: kpt deletes the file of one that does not
	// come back. After a failure they are unchanged.
	Stdout []byte
	// Stderr is what to print as well. kustomize shows nothing else, while kpt shows the results
	// and would show a message twice.
	Stderr []labels.Finding
	// Err is set when the exit code must not be 0.
	Err error
}

// Serve answers input, and returns nil without calling work if that is no ResourceList.
func Serve(input []byte, work Work) *Reply {
	list := labels.OpenResourceList(input)
	if list == nil {
		return nil
	}
	output, findings, err := work(list.Config())
	if err != nil {
		output, findings = input, finding.Of(err)
	}
	reply := &Reply{Stdout: output, Err: err}
	if !list.FromKpt() {
		reply.Stderr = findings
	}
	if len(findings) == 0 {
		return reply
	}
	if reply.Stdout, err = withResults(output, findings); err != nil {
		findings = slices.Concat(findings, finding.Of(err))
		return &Reply{Stdout: input, Stderr: findings, Err: errors.Join(reply.Err, err)}
	}
	return reply
}

func withResults(list []byte, findings []labels.Finding) ([]byte, error) {
	nodes := make([]*yaml.Node, len(findings))
	for i, f := range findings {
		nodes[i] = &yaml.Node{}
		if err := nodes[i].Encode(resultOf(f)); err != nil {
			return nil, err
		}
	}
	return labels.AddResults(list, nodes)
}

func resultOf(f labels.Finding) framework.Result {
	result := framework.Result{Message: f.Message, Severity: framework.Severity(f.Severity)}
	if f.Fix != "" {
		result.Message += ". " + f.Fix
	}
	if f.Code != "" {
		// kpt prints no tags, and the code is what a user needs for ignore:.
		result.Message += " [" + f.Code + "]"
		result.Tags = map[string]string{"code": f.Code}
	}
	if f.File != "" {
		result.File = &framework.File{Path: f.File, Index: max(f.Document-1, 0)}
	}
	if f.Object == (labels.Object{}) {
		// A field needs a resourceRef, so the place goes into the message.
		f.Severity, f.Fix, f.Code, f.Message = "", "", "", result.Message
		result.Message = f.String()
		return result
	}
	result.ResourceRef = &yaml.ResourceIdentifier{
		TypeMeta: yaml.TypeMeta{APIVersion: f.Object.APIVersion, Kind: f.Object.Kind},
		NameMeta: yaml.NameMeta{Name: f.Object.Name, Namespace: f.Object.Namespace},
	}
	if f.Field != "" {
		result.Field = &framework.Field{Path: f.Field}
		if f.Old != nil {
			result.Field.CurrentValue = *f.Old
		}
		if f.New != nil {
			result.Field.ProposedValue = *f.New
		}
	}
	return result
}
