package main

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/labels"
)

// The exit codes are part of the compatibility promise.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitDiffers = 3
)

// version is set by the linker in a release.
var version string

type streams struct {
	in       io.Reader
	out, err io.Writer
}

// app holds the streams and the flags that all commands share.
type app struct {
	streams
	files      []string
	configFile string
	strict     bool
	ignore     []string
	verbose    bool
	maxInput   byteSize
	// readConfig reads --config once, since it may be a pipe.
	readConfig func() (labels.Config, error)
}

// usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitCode ends a run that has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func codeOf(err error) exitCode {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return code
	}
	failure, isFailure := errors.AsType[*labels.Error](err)
	if _, isUsage := errors.AsType[usageError](err); isUsage || isFailure && failure.InConfig {
		return exitUsage
	}
	return exitFailed
}

// quietly keeps only the exit code of an error that has been shown.
func quietly(err error) error {
	if err == nil {
		return nil
	}
	return codeOf(err)
}

func run(args []string, s streams) int {
	a := &app{streams: s, maxInput: defaultMaxInput}
	a.readConfig = sync.OnceValues(a.parseConfigFile)
	root := a.labelCommand()
	root.AddCommand(a.checkCommand(), a.pinCommand(), a.migrateCommand(), a.embeddedKustomizeCommand())
	root.Version = buildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	root.SetIn(s.in)
	root.SetOut(s.out)
	root.SetErr(s.err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usagef("%w. See `%s --help`", err, cmd.CommandPath())
	})

	err := root.Execute()
	if _, shown := errors.AsType[exitCode](err); err != nil && !shown {
		a.printOutcome(finding.Of(err), true)
	}
	return int(codeOf(err))
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return version
}

// addInputFlags gives a command the flags of every command that reads manifests.
func (a *app) addInputFlags(cmd *cobra.Command, configUsage string) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&a.files, "filename", "f", nil, "read a `FILE`, or the .yaml, .yml and .json files below a folder, instead of stdin (repeatable)")
	flags.StringVar(&a.configFile, "config", "", configUsage)
	flags.BoolVar(&a.strict, "strict", false, "fail on warnings")
	flags.StringSliceVar(&a.ignore, "ignore", nil, "drop the warnings with this `CODE` (repeatable)")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "also say what was done or left, and fold no repeats")
	flags.Var(&a.maxInput, "max-input", "refuse more input than this `SIZE`, such as 1GiB")
	for _, name := range []string{"filename", "config"} {
		cobra.CheckErr(cmd.MarkFlagFilename(name, "yaml", "yml", "json"))
	}
}

// config returns the config of --config, or else the runner's, with the flags about findings.
func (a *app) config(fromRunner labels.Config, runnerErr error) (labels.Config, error) {
	config, err := fromRunner, runnerErr
	if a.configFile != "" {
		config, err = a.readConfig()
	}
	config.Strict = config.Strict || a.strict
	config.Ignore = slices.Concat(config.Ignore, a.ignore)
	return config, err
}

func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usagef("%s takes no argument such as %q. Give files with -f", cmd.Name(), args[0])
	}
	return nil
}
