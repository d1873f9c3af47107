package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/krm-labels/krm-labels/cmd/krm-labels/internal/migrate"
)

func (a *app) migrateCommand() *cobra.Command {
	var write bool
	var image string
	cmd := &cobra.Command{
		Use:   "migrate DIR",
		Short: "Turn a kustomization's labels into a config that builds the same",
		Long: `migrate turns the labels: and commonLabels: of a kustomization into a config and a
transformers: entry. It builds before and after, with the kustomize on PATH or else its own,
shows any difference, and refuses --write if there is one.

The builds run the kustomization's plugins and Helm charts, so use it only on one you trust.`,
		Example: `  # See what would be written, then write it
  krm-labels migrate overlays/prod
  krm-labels migrate overlays/prod --write`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usagef("migrate takes one folder, the one with the kustomization")
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.migrate(cmd.Context(), args[0], image, write) },
	}
	cmd.Flags().BoolVar(&write, "write", false, "write the config and the kustomization")
	cmd.Flags().StringVar(&image, "image", "", "run the function as a container from this `IMAGE`, not as a program on PATH")
	return cmd
}

func (a *app) migrate(ctx context.Context, dir, image string, write bool) error {
	ctx, stop := catchSignals(ctx)
	defer stop()
	p, err := migrate.Propose(ctx, dir, image)
	switch {
	case errors.Is(err, migrate.ErrNoLabels):
		a.say(err.Error())
		return nil
	case errors.Is(err, migrate.ErrNoKustomization):
		return usageError{err}
	case err != nil:
		return err
	}
	var diff strings.Builder
	var changes []replacement
	// The config comes first, so that the kustomization never names a file that is not there.
	for _, file := range []migrate.File{p.Config, p.Kustomization} {
		diff.WriteString(udiff.Unified(file.Path, file.Path, string(file.Old), string(file.New)))
		changes = append(changes, replacement{file.Path, file.Old, file.New})
	}
	if err := a.showDiff(diff.String()); err != nil {
		return err
	}
	for _, warning := range p.Warnings {
		a.say("warning: " + warning)
	}
	if len(p.Differences) > 0 {
		for _, difference := range p.Differences {
			a.say("difference: " + difference)
		}
		for _, cause := range p.Causes {
			a.say("cause: " + cause)
		}
		return fmt.Errorf("with %s the build would not be the same. No file was written", p.Builder)
	}
	outcome := "Add --write to write both files."
	if write {
		if err := replaceFiles(ctx, changes); err != nil {
			return err
		}
		outcome = fmt.Sprintf("Wrote %s and %s.", p.Config.Path, p.Kustomization.Path)
	}
	a.say(fmt.Sprintf("With %s the build is identical. %s", p.Builder, outcome))
	return nil
}

func (a *app) embeddedKustomizeCommand() *cobra.Command {
	return &cobra.Command{
		Use: migrate.EmbeddedCommand, Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			out, err := migrate.BuildEmbedded(args[0])
			if err != nil {
				return err
			}
			return a.print(out)
		},
	}
}
