package main

import "github.com/spf13/cobra"

func (a *app) checkCommand() *cobra.Command {
	cmd := a.withBaseline(false, a.CheckCommand)
	cmd.Long = `check reports the findings that hold in manifests from any source. With --baseline it
also says which differences in labels, selectors and template annotations the API server
will refuse as an update. It needs no cluster, and judges label places only.`
	cmd.Example = `  # Against what is live
  kubectl get -f new.yaml --ignore-not-found -o yaml > live.yaml
  krm-labels check --baseline live.yaml -f new.yaml

  # Against the previous render, for CI
  kustomize build | krm-labels check --baseline previous.yaml --format json`
	return cmd
}

func (a *app) pinCommand() *cobra.Command {
	cmd := a.withBaseline(true, a.PinCommand)
	cmd.Long = `pin gives the new manifests with their immutable label places as in the baseline: claim
templates, selectors, a Job's template. Pods still get the new labels, except those that a
pinned selector needs. It checks its own output, and fails if labels alone can't cure a refusal.`
	cmd.Example = `  kubectl get -f new.yaml --ignore-not-found -o yaml > live.yaml
  krm-labels pin --baseline live.yaml -f new.yaml | kubectl apply -f -

  # As plain kustomize patches, which work under Flux
  kustomize build | krm-labels pin --baseline live.yaml --format patches`
	return cmd
}
