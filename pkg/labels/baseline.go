package labels

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/baseline"
	"github.com/krm-labels/krm-labels/pkg/internal/check"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
	"github.com/krm-labels/krm-labels/pkg/internal/plan"
)

// Check reports the findings that hold in the files. With live, which is the previous render or
// the output of kubectl get, it also says which updates the API server will refuse. It judges
// label places only. Of the config it reads Places, Strict and Ignore.
//
// When the findings fail the check, both the report and an error come back.
func Check(c Config, live, files []File, options Options) (Report, error) {
	compared, err := compare(c, live, files, options)
	if err != nil {
		return Report{}, err
	}
	findings, failed := judge(check.Standing(compared.objects, compared.twins, check.Options{Verbose: options.Verbose}), c)
	if failed {
		err = &Error{Findings: findings}
	}
	return compared.report(findings), err
}

// Pin returns the files with their immutable label places as they are in live, so that the
// update is accepted while pods still get the new labels. It fails if its own output would not
// pass Check. Of the config it reads Places, Strict and Ignore.
func Pin(c Config, live, files []File, options Options) (*Pinned, error) {
	compared, err := compare(c, live, files, options)
	if err != nil {
		return nil, err
	}
	plan.Pin(compared.objects, compared.twins)
	if err := compared.write(compared.objects); err != nil {
		return nil, err
	}
	left, err := compared.recheck(c, options)
	if err != nil {
		return nil, err
	}
	findings, failed := judge(slices.Concat(left, check.Pinned(compared.objects, check.Options{Verbose: options.Verbose})), c)
	if failed {
		return nil, &Error{Findings: findings}
	}
	return &Pinned{Result{compared.report(findings), compared.files}, compared.objects}, nil
}

// comparison is an input paired with what is live.
type comparison struct {
	input
	live  []*place.Object
	twins []baseline.Twins
}

func compare(c Config, live, files []File, options Options) (comparison, error) {
	if err := validate(c); err != nil {
		return comparison{}, err
	}
	old, err := read(live, onlyPlaces(c), nil)
	if err != nil {
		return comparison{}, err
	}
	baseline.PlaceIn(old.objects, options.Namespace)
	return compareWith(old.objects, c, files, options)
}

func compareWith(live []*place.Object, c Config, files []File, options Options) (comparison, error) {
	in, err := read(files, onlyPlaces(c), nil)
	if err != nil {
		return comparison{}, err
	}
	baseline.PlaceIn(in.objects, options.Namespace)
	twins, err := baseline.Match(live, in.objects)
	if err != nil {
		return comparison{}, inputError(err)
	}
	return comparison{in, live, twins}, nil
}

func onlyPlaces(c Config) Config {
	c.Labels, c.Annotations = nil, nil
	return c
}

func (compared comparison) report(findings []Finding) Report {
	return Report{Findings: findings, Objects: len(compared.objects), Compared: len(compared.twins)}
}

// recheck reads the written output afresh, and returns what would still be refused.
func (compared comparison) recheck(c Config, options Options) ([]Finding, error) {
	output := make([]File, len(compared.files))
	for i, f := range compared.files {
		output[i] = File{f.Name, f.Bytes()}
	}
	again, err := compareWith(compared.live, c, output, options)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(check.Standing(again.objects, again.twins, check.Options{}), func(f Finding) bool {
		// A release-like key in an immutable place is what pin is for.
		return f.Severity != SeverityError && (f.Code != finding.ImmutablePlace || f.Key != "")
	}), nil
}
