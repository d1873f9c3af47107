package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/krm-labels/krm-labels/cmd/internal/cli"
	"github.com/krm-labels/krm-labels/pkg/repo"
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
				return cli.Usagef("migrate takes one folder, the one with the kustomization")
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
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	p, err := repo.Migrate(ctx, dir, repo.MigrateOptions{Image: image, Program: self})
	switch {
	case errors.Is(err, repo.ErrNoLabels):
		a.Say(err.Error())
		return nil
	case errors.Is(err, repo.ErrNoKustomization):
		return cli.Usagef("%w", err)
	case err != nil:
		return err
	}
	var diff strings.Builder
	for _, file := range p.Changes {
		diff.WriteString(udiff.Unified(file.Path, file.Path, string(file.Old), string(file.New)))
	}
	if err := a.ShowDiff(diff.String()); err != nil {
		return err
	}
	for _, warning := range p.Warnings {
		a.Say("warning: " + warning)
	}
	if len(p.Differences) > 0 {
		for _, difference := range p.Differences {
			a.Say("difference: " + difference)
		}
		for _, cause := range p.Causes {
			a.Say("cause: " + cause)
		}
		return fmt.Errorf("with %s the build would not be the same. No file was written", p.Builder)
	}
	outcome := "Add --write to write both files."
	if write {
		if err := repo.Write(ctx, p.Changes); err != nil {
			return err
		}
		outcome = fmt.Sprintf("Wrote %s and %s.", p.Changes[0].Path, p.Changes[1].Path)
	}
	a.Say(fmt.Sprintf("With %s the build is identical. %s", p.Builder, outcome))
	return nil
}

func (a *app) embeddedKustomizeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "embedded-kustomize", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			out, err := buildWithPlugins(args[0])
			if err != nil {
				return err
			}
			return a.Print(out)
		},
	}
}

func buildWithPlugins(dir string) ([]byte, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder, options.LoadRestrictions = krusty.ReorderOptionUnspecified, types.LoadRestrictionsNone
	options.PluginConfig = types.EnabledPluginConfig(types.BploUseStaticallyLinked)
	options.PluginConfig.FnpLoadingOptions.EnableExec, options.PluginConfig.HelmConfig.Command = true, "helm"
	resources, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}
