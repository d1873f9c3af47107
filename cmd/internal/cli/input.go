package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/labels"
	"github.com/krm-labels/krm-labels/pkg/repo"
)

// Input is everything that a command read, as the arguments of the engine.
type Input struct {
	Config labels.Config
	Files  []labels.File
	// Baseline is nil when none was given.
	Baseline []labels.File
	Options  labels.Options
	// FromRunner says that Files is the ResourceList of kustomize or kpt.
	FromRunner bool

	source *repo.Input
}

// inputFlags are the flags of every command that reads manifests.
type inputFlags struct {
	files          []string
	kustomizations []string
	exclude        []string
	keepGoing      bool
	configFile     string
	strict         bool
	ignore         []string
	verbose        bool
	maxInput       byteSize
}

// AddInputFlags gives a command the flags that Read obeys.
func (a *App) AddInputFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&a.files, "filename", "f", nil, "read a `FILE`, or the manifests below a folder, instead of stdin (repeatable)")
	flags.StringArrayVarP(&a.kustomizations, "kustomize", "k", nil, "build the kustomization in `DIR` as the input, with no plugins")
	flags.StringArrayVar(&a.exclude, "exclude", nil, "in a folder, pass over what this gitignore `PATTERN` names, as a .krmignore does (repeatable)")
	flags.BoolVar(&a.keepGoing, "keep-going", false, "warn of a file that can't be read, and go on without it")
	flags.StringVar(&a.configFile, "config", "", "take places, strict and ignore from a config `FILE`")
	flags.BoolVar(&a.strict, "strict", false, "fail on warnings")
	flags.StringSliceVar(&a.ignore, "ignore", nil, "drop the warnings with this `CODE` (repeatable)")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "also say what was done or left, and fold no repeats")
	flags.Var(&a.maxInput, "max-input", "refuse more input than this `SIZE`, such as 1GiB")
	cobra.CheckErr(cmd.MarkFlagDirname("kustomize"))
	for _, name := range []string{"filename", "config"} {
		cobra.CheckErr(cmd.MarkFlagFilename(name, "yaml", "yml", "json"))
	}
}

// Read returns the manifests and the config that the flags name, with what source reads around them.
func (a *App) Read(ctx context.Context, source Source) (*Input, error) {
	in, err := a.readManifests()
	if err != nil {
		return nil, err
	}
	return in, a.complete(ctx, in, source)
}

func (a *App) readManifests() (*Input, error) {
	source, err := a.readSource()
	if err != nil {
		// A bad config is the more useful thing to hear of.
		_, configErr := a.readConfig()
		return nil, cmp.Or(configErr, err)
	}
	return &Input{Files: source.Files, Options: labels.Options{Verbose: a.verbose}, source: source}, nil
}

// complete adds the config and the baseline to the manifests. --config replaces a runner's config.
func (a *App) complete(ctx context.Context, in *Input, source Source) error {
	if a.configFile != "" {
		var err error
		if in.Config, err = a.readConfig(); err != nil {
			return err
		}
	}
	in.Config.Strict = in.Config.Strict || a.strict
	in.Config.Ignore = slices.Concat(in.Config.Ignore, a.ignore)
	return source.addTo(ctx, in)
}

// locate points findings about a build, and those of err, at their source files.
func (a *App) locate(in *Input, findings []labels.Finding, err error) {
	if len(a.kustomizations) == 0 {
		return
	}
	defer a.startBuild("Finding the sources")()
	if failure, ok := errors.AsType[*finding.Error](err); ok {
		findings = failure.Findings
	}
	for i, f := range findings {
		findings[i] = in.source.Locate(f)
	}
}
