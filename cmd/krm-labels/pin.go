package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/krm-labels/krm-labels/pkg/labels"
)

func (a *app) pinCommand() *cobra.Command {
	var live baselineFlags
	var dest destination
	var format string
	cmd := &cobra.Command{
		Use:   "pin --baseline OLD [-f NEW]",
		Short: "Put immutable labels back as they are live, so that the update is accepted",
		Long: `pin gives the new manifests with their immutable label places as in the baseline: claim
templates, selectors, a Job's template. Pods still get the new labels, except those that a
pinned selector needs. It checks its own output, and fails if labels alone can't cure a refusal.`,
		Example: `  kubectl get -f new.yaml --ignore-not-found -o yaml > live.yaml
  krm-labels pin --baseline live.yaml -f new.yaml | kubectl apply -f -

  # As plain kustomize patches, which work under Flux
  kustomize build | krm-labels pin --baseline live.yaml --format patches`,
		Args:              noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(live.paths) == 0 {
				return usagef("pin needs --baseline: the previous render, or the output of kubectl get -o yaml")
			}
			old, err := a.readBaseline(live)
			if err != nil {
				return err
			}
			dest.patches = format == "patches"
			return a.transform(cmd.Context(), dest, func(config labels.Config, files []labels.File, hasRunner bool) (*labels.Result, []byte, error) {
				pinned, err := labels.Pin(config, old, files, labels.Options{Verbose: a.verbose, Namespace: live.namespace})
				if err != nil {
					return nil, nil, err
				}
				if !hasRunner {
					a.say(fmt.Sprintf("Compared %d of %s with the baseline.", pinned.Compared, count(pinned.Objects, "object")))
				}
				if dest.patches {
					return &pinned.Result, pinned.Patches(), nil
				}
				return &pinned.Result, nil, nil
			})
		},
	}
	live.add(cmd)
	a.addInputFlags(cmd, placesUsage)
	dest.addFlags(cmd)
	addChoice(cmd, &format, "format", "patches prints the edits as the patches: of a kustomization", "manifests", "patches")
	return cmd
}
