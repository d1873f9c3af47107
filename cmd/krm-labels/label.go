package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/krm-labels/krm-labels/cmd/internal/cli"
	"github.com/krm-labels/krm-labels/pkg/labels"
)

const labelHelp = `krm-labels sets labels on Kubernetes manifests. Selectors, pod templates and volume
claim templates each have a switch of their own, and every other byte is copied through.

With a ResourceList on stdin it is a KRM function for kustomize and kpt. Its config is:

  apiVersion: krm-labels/v1
  kind: Labels
  metadata:
    name: release
  labels:
  - pairs:
      app.kubernetes.io/version: r2
    includeTemplates: true
    includeSelectors: false
    includeVolumeClaimTemplates: false

A v1 ConfigMap works too: the include... keys of its data are switches, the rest pairs.

Exit codes: 0 success, 1 an error in the manifests (or a warning under --strict),
2 bad usage or config, 3 a difference under --diff.`

const labelExamples = `  # Label the objects and their pods, and leave selectors and claims alone
  krm-labels app.kubernetes.io/version=r2 --include-templates < app.yaml

  # Set one label and remove another
  kustomize build | krm-labels team=blue owner-

  # See what a config would change in a folder, then change it
  krm-labels --config labels.yaml -f manifests --diff
  krm-labels --config labels.yaml -f manifests --in-place`

// argumentRule is the rule that the arguments and switches spell.
type argumentRule struct {
	flags                          *pflag.FlagSet
	rule                           labels.Rule
	metadata, templates, overwrite bool
}

func newArgumentRule() *argumentRule {
	r := &argumentRule{flags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	r.flags.BoolVar(&r.metadata, "include-metadata", true, "label each object's own metadata")
	r.flags.BoolVar(&r.templates, "include-templates", false, "label pod and job templates (default as --include-selectors)")
	r.flags.BoolVar(&r.rule.IncludeSelectors, "include-selectors", false, "label selectors, which are immutable in a live workload")
	r.flags.BoolVar(&r.rule.IncludeVolumeClaimTemplates, "include-volume-claim-templates", false,
		"label claim templates, which are immutable in a live StatefulSet")
	r.flags.BoolVar(&r.overwrite, "overwrite", true, "change a key that an object has already")
	r.flags.BoolVar(&r.rule.Sanitize, "sanitize", false, "make values legal instead of refusing them")
	return r
}

// parse returns the rule for the arguments, or none if there are none.
func (r *argumentRule) parse(cmd *cobra.Command, args []string) (rules []labels.Rule, err error) {
	if len(args) == 0 {
		// A switch that did nothing would be the kind of silence that this tool is against.
		r.flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = cli.Usagef("--%s is for key=value arguments, and there are none. A config's rules have their own switches", flag.Name)
			}
		})
		return nil, err
	}
	r.rule.Pairs = map[string]string{}
	for _, arg := range args {
		if key, value, isPair := strings.Cut(arg, "="); isPair {
			r.rule.Pairs[key] = value
		} else if key, isRemoval := strings.CutSuffix(arg, "-"); isRemoval && key != "" {
			r.rule.Remove = append(r.rule.Remove, key)
		} else if near := cmd.SuggestionsFor(arg); len(near) > 0 && arg != "" {
			return nil, cli.Usagef("%q is neither key=value nor key-. Did you mean the command %s?", arg, near[0])
		} else {
			return nil, cli.Usagef("%q is neither key=value nor key-. Give files with -f, and turn a switch off as --switch=false", arg)
		}
	}
	for _, key := range r.rule.Remove {
		if _, isSet := r.rule.Pairs[key]; isSet {
			return nil, cli.Usagef("%q is both set and removed", key)
		}
	}
	r.rule.IncludeMetadata, r.rule.Overwrite = &r.metadata, &r.overwrite
	if r.flags.Changed("include-templates") {
		r.rule.IncludeTemplates = &r.templates
	}
	return []labels.Rule{r.rule}, nil
}

func (a *app) labelCommand(source cli.Source) *cobra.Command {
	arguments := newArgumentRule()
	var dest cli.Destination
	cmd := &cobra.Command{
		Use:                        "krm-labels [KEY=VALUE | KEY-]...",
		Short:                      "Set labels on Kubernetes manifests",
		Long:                       labelHelp,
		Example:                    labelExamples,
		Args:                       cobra.ArbitraryArgs,
		ValidArgsFunction:          cobra.NoFileCompletions,
		SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			rules, err := arguments.parse(cmd, args)
			if err != nil {
				return err
			}
			return a.label(cmd, source, rules, dest)
		},
	}
	cmd.Flags().AddFlagSet(arguments.flags)
	a.AddInputFlags(cmd)
	cmd.Flag("config").Usage = "read the rules from a `FILE`; arguments are one more rule, last"
	dest.AddFlags(cmd)
	return cmd
}

func (a *app) label(cmd *cobra.Command, source cli.Source, fromArguments []labels.Rule, dest cli.Destination) error {
	return a.Transform(cmd.Context(), source, dest, func(in *cli.Input) (*cli.Edited, error) {
		config, files := in.Config, in.Files
		if !in.FromRunner && !cmd.Flag("config").Changed && len(fromArguments) == 0 {
			// A ResourceList that does not parse was not taken for one.
			return nil, cmp.Or(cli.Unparsable(files), cli.Usagef("nothing to do: give key=value arguments or --config, or a ResourceList on stdin. See `krm-labels --help`"))
		}
		argumentsField := fmt.Sprintf("labels[%d].", len(config.Labels))
		config.Labels = slices.Concat(config.Labels, fromArguments)
		result, err := labels.Apply(config, files, in.Options)
		if failure, ok := errors.AsType[*labels.Error](err); ok && failure.InConfig {
			for i, f := range failure.Findings {
				if strings.HasPrefix(f.Field, argumentsField) {
					failure.Findings[i].Field = "arguments"
				}
			}
		}
		return &cli.Edited{Result: result, Patches: func() []byte { return nil }}, err
	})
}
