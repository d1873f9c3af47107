package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/krm-labels/krm-labels/pkg/labels"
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
}

// inputFlags are the flags of every command that reads manifests.
type inputFlags struct {
	files      []string
	configFile string
	strict     bool
	ignore     []string
	verbose    bool
	maxInput   byteSize
}

// AddInputFlags gives a command the flags that Read obeys.
func (a *App) AddInputFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&a.files, "filename", "f", nil, "read a `FILE`, or the .yaml, .yml and .json files below a folder, instead of stdin (repeatable)")
	flags.StringVar(&a.configFile, "config", "", "take places, strict and ignore from a config `FILE`")
	flags.BoolVar(&a.strict, "strict", false, "fail on warnings")
	flags.StringSliceVar(&a.ignore, "ignore", nil, "drop the warnings with this `CODE` (repeatable)")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "also say what was done or left, and fold no repeats")
	flags.Var(&a.maxInput, "max-input", "refuse more input than this `SIZE`, such as 1GiB")
	for _, name := range []string{"filename", "config"} {
		cobra.CheckErr(cmd.MarkFlagFilename(name, "yaml", "yml", "json"))
	}
}

// Read returns the manifests and the config that the flags name, with what source reads around them.
func (a *App) Read(ctx context.Context, source Source) (*Input, error) {
	in, err := a.readManifests(ctx)
	if err != nil {
		return nil, err
	}
	return in, a.complete(ctx, in, source)
}

// ReadsStdin reports whether the manifests come from stdin, which then can't answer a question.
func (a *App) ReadsStdin() bool { return a.readsStdin() }

func (a *App) readManifests(context.Context) (*Input, error) {
	files, err := a.readFiles()
	if err != nil {
		// A bad config is the more useful thing to hear of.
		_, configErr := a.readConfig()
		return nil, cmp.Or(configErr, err)
	}
	return &Input{Files: files, Options: labels.Options{Verbose: a.verbose}}, nil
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
