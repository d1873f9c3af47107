package main

import (
	"github.com/spf13/cobra"

	"github.com/krm-labels/krm-labels/cmd/internal/cli"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := a.withBaseline(false, a.CheckCommand)
	cmd.Long = `check reports the findings that hold in manifests from any source. With a baseline it
judges the input applied over it: which updates the API server will refuse, and which
Services, policies and other readers lose or gain pods, during the rollout or after it.
It needs no cluster, and judges label places only.`
	cmd.Example = `  # Against what is live
  kubectl get -f new.yaml --ignore-not-found -o yaml > live.yaml &&
    krm-labels check --baseline live.yaml -f new.yaml

  # A pull request, against the branch that it goes into
  krm-labels check -k overlays/prod --baseline-git origin/main --format github

  # Every object has a team
  krm-labels check --require team -f manifests`
	return cmd
}

func (a *app) pinCommand() *cobra.Command {
	cmd := a.withBaseline(true, a.PinCommand)
	cmd.Use = "pin (--baseline OLD | --baseline-git REF) [-f NEW | -k DIR]"
	cmd.Long = `pin gives the new manifests with their immutable label places as in the baseline: claim
templates, selectors, a Job's template. Every selector keeps selecting its running pods and
its new ones, so pods keep an old label where that takes it. pin lists what it put back on
stderr, and fails if labels alone can't cure a refusal.`
	cmd.Example = `  kubectl get -f new.yaml --ignore-not-found -o yaml > live.yaml &&
    krm-labels pin --baseline live.yaml -f new.yaml | kubectl apply -f -

  # As plain kustomize patches, which work under Flux
  krm-labels pin -k overlays/prod --baseline-git origin/main --format patches`
	return cmd
}

func (a *app) usesCommand() *cobra.Command {
	cmd := a.UsesCommand(cli.Source{})
	cmd.Long = `uses lists each place that carries a label, selects on it, or names its key as a fieldRef
does, with its file, line and field. Run it before you change or remove a label.
It exits 0 whether or not it finds any.`
	cmd.Example = `  krm-labels uses tier app=web -f manifests
  krm-labels uses app.kubernetes.io/version -k overlays/prod --format json`
	return cmd
}
