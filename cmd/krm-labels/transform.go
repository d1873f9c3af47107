package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/krm-labels/krm-labels/fn"
	"github.com/krm-labels/krm-labels/pkg/labels"
	"github.com/krm-labels/krm-labels/pkg/repo"
)

// destination is where edited manifests go. The zero value is stdout.
type destination struct {
	inPlace, diff bool
	// patches is set when the job returns other text than the manifests.
	patches bool
}

func (d *destination) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&d.inPlace, "in-place", false, "write the files of -f; nothing is written unless all pass")
	cmd.Flags().BoolVar(&d.diff, "diff", false, "print a unified diff, and exit 3 if there is one")
}

// job edits the files. It returns patches only for a destination that asks for them.
type job func(config labels.Config, files []labels.File, hasRunner bool) (result *labels.Result, patches []byte, err error)

// transform is the frame of every command that edits: read, run the job, write.
func (a *app) transform(ctx context.Context, dest destination, do job) error {
	switch {
	case dest.inPlace && dest.diff, dest.patches && (dest.inPlace || dest.diff):
		return usagef("give only one of --in-place, --diff and --format patches")
	case dest.inPlace && a.readsStdin():
		return usagef("--in-place needs files. Give them with -f")
	}
	config, configErr := a.config(labels.Config{}, nil)
	files, err := a.readManifests()
	if err != nil {
		return cmp.Or(configErr, err)
	}
	served, err := a.serve(files, func(config labels.Config) ([]byte, []labels.Finding, error) {
		if dest != (destination{}) {
			// With exit 0 and no items on stdout, kpt would delete every file.
			return nil, nil, usagef("a ResourceList must come back as one, so --diff and --format patches can't be used on it")
		}
		result, _, err := do(config, files, true)
		if err != nil {
			return nil, nil, err
		}
		return result.Stream(), result.Findings, nil
	})
	if served {
		return err
	} else if configErr != nil {
		return configErr
	}

	result, patches, err := do(config, files, false)
	if err != nil {
		return err
	}
	a.printFindings(result.Findings)
	if result.Objects == 0 {
		a.say("note: the input holds no object that reaches a cluster, so nothing was changed")
	}
	switch {
	case dest.patches:
		return a.print(patches)
	case dest.diff:
		return a.printDiff(result, len(files))
	case dest.inPlace:
		return a.writeInPlace(ctx, result, files)
	}
	return a.print(result.Stream())
}

// serve answers as a KRM function if stdin is a ResourceList, and reports whether it was.
func (a *app) serve(files []labels.File, work func(labels.Config) ([]byte, []labels.Finding, error)) (bool, error) {
	if len(files) != 1 || files[0].Name != "" {
		return false, nil
	}
	reply := fn.Serve(files[0].Data, func(fromRunner labels.Config, runnerErr error) ([]byte, []labels.Finding, error) {
		config, err := a.config(fromRunner, runnerErr)
		if err != nil {
			return nil, nil, err
		}
		return work(config)
	})
	if reply == nil {
		return false, nil
	}
	a.printOutcome(reply.Stderr, reply.Err != nil)
	return true, cmp.Or(a.print(reply.Stdout), quietly(reply.Err))
}

func (a *app) print(data []byte) error {
	if _, err := a.out.Write(data); err != nil {
		return fmt.Errorf("the output is incomplete: %w", err)
	}
	return nil
}

func (a *app) writeInPlace(ctx context.Context, result *labels.Result, files []labels.File) error {
	var changes []repo.Change
	for i, file := range files {
		if result.Changed(i) {
			changes = append(changes, repo.Change{Path: file.Name, Old: file.Data, New: result.File(i)})
		}
	}
	if err := repo.Write(ctx, changes); err != nil {
		return err
	}
	for _, change := range changes {
		if a.verbose {
			a.say("wrote " + change.Path)
		}
	}
	return nil
}
