package labels

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/model"
	"github.com/krm-labels/krm-labels/pkg/internal/plan"
	"github.com/krm-labels/krm-labels/pkg/internal/stream"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// input is files, and a Change for each object in them that reaches a cluster.
type input struct {
	files   []*stream.File
	changes []*plan.Change
	reader  model.Reader
	// rules is nil where nothing is planned while reading.
	rules *plan.Rules
	// err joins the errors of the files that can't be read.
	err error
}

// read plans and splices an object's own edits while its tree is at hand, which spares a second parse.
func read(files []File, reader model.Reader, rules *plan.Rules) *input {
	in := &input{reader: reader, rules: rules}
	for _, file := range files {
		in.files = append(in.files, stream.Open(file.Name, file.Data))
	}
	in.changes, in.err = stream.Scan(in.files, in.visit)
	in.changes = slices.DeleteFunc(in.changes, func(c *plan.Change) bool { return c == nil })
	return in
}

func (in *input) visit(source *stream.Object, n *yamledit.Node) *plan.Change {
	o := in.reader.Read(source, n)
	switch {
	case o == nil:
		return nil
	case in.rules == nil:
		return &plan.Change{Before: o, After: o}
	}
	change := in.rules.Plan(o)
	submit(change)
	return change
}

func submit(c *plan.Change) {
	if c.Edited() {
		c.Before.Source.Edit(c.Edits)
	} else {
		c.Before.Source.Edit(nil)
	}
}

func (in *input) objects() []*model.Object {
	objects := make([]*model.Object, len(in.changes))
	for i, c := range in.changes {
		objects[i] = c.Before
	}
	return objects
}

// write splices the edits that were planned after their objects were read.
func (in *input) write(set plan.ChangeSet) error {
	for i, c := range set.Changes {
		if early := in.changes[i]; c != early && !slices.EqualFunc(c.After.States(), early.After.States(), model.State.Equal) {
			submit(c)
		}
	}
	return inputError(stream.Flush(in.files))
}

// skipped turns the errors of unreadable files into warnings, if the run is to keep going.
func (in *input) skipped(keepGoing bool) ([]Finding, error) {
	if in.err == nil || !keepGoing {
		return nil, inputError(in.err)
	}
	findings := finding.Of(in.err)
	for i := range findings {
		f := &findings[i]
		f.Code, f.Severity, f.Message = finding.FileSkipped, SeverityWarning, "the file is passed over: "+f.Message
	}
	return findings, nil
}
