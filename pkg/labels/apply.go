package labels

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/check"
	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
	"github.com/krm-labels/krm-labels/pkg/internal/plan"
	"github.com/krm-labels/krm-labels/pkg/internal/rule"
	"github.com/krm-labels/krm-labels/pkg/internal/stream"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// Apply runs the config on the files, which are one input: a selector in one file follows the
// pods in another. It fails if the result would be invalid, or on a warning under Strict.
func Apply(c Config, files []File, options Options) (*Result, error) {
	if err := validate(c); err != nil {
		return nil, err
	}
	if rule.DoesNothing(c) {
		return nil, configError([]Finding{{
			Severity: SeverityError, Message: "the config has nothing to do",
			Fix: "Give a rule with pairs, remove or fromAnnotations, and leave one of its switches on",
		}})
	}
	rules := plan.New(c)
	// An object's own edits are spliced while its tree is at hand, which spares a second parse.
	in, err := read(files, c, func(o *place.Object) {
		rules.Apply(o)
		plan.Submit(o)
	})
	if err != nil {
		return nil, err
	}
	sides := match.NewSides(in.objects)
	followed := plan.Follow(in.objects, sides.Before)
	findings, failed := judge(check.Transformed(in.objects, sides, rules.UnmatchedTargets(in.objects),
		check.Options{Verbose: options.Verbose, Ignores: rules.Ignores}), c)
	if failed {
		return nil, &Error{Findings: findings}
	}
	if err := in.write(followed); err != nil {
		return nil, err
	}
	return &Result{Report: Report{Findings: findings, Objects: len(in.objects)}, files: in.files}, nil
}

// input is files and the objects in them that reach a cluster.
type input struct {
	files   []*stream.File
	objects []*place.Object
}

// read calls visit, unless it is nil, for each object and from several goroutines.
func read(files []File, c Config, visit func(*place.Object)) (input, error) {
	var in input
	for _, file := range files {
		in.files = append(in.files, stream.Open(file.Name, file.Data))
	}
	table := place.NewTable(c)
	objects, err := stream.Scan(in.files, func(source *stream.Object, n *yamledit.Node) *place.Object {
		o := table.Read(source, n)
		if o != nil && visit != nil {
			visit(o)
		}
		return o
	})
	if err != nil {
		return in, inputError(err)
	}
	in.objects = slices.DeleteFunc(objects, func(o *place.Object) bool { return o == nil })
	return in, nil
}

// write splices the edits of objects that changed after they were read.
func (in input) write(changed []*place.Object) error {
	for _, o := range changed {
		plan.Submit(o)
	}
	if err := stream.Flush(in.files); err != nil {
		return inputError(err)
	}
	return nil
}
