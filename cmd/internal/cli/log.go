package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
)

const logFlag = "log-file"

// openLog starts the file of --log-file afresh. It does so before the flags are parsed, so that
// the log has the reason for a bad flag too.
func (a *App) openLog(cmd *cobra.Command, args []string) (closeLog func(), err error) {
	path, at := lastValue(cmd, args, logFlag)
	if path == "" {
		return func() {}, nil
	}
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		for i, arg := range args {
			_, value, _ := strings.Cut(arg, "=")
			if i != at && (isFile(old, arg) || isFile(old, value)) {
				return nil, Usagef("--log-file would overwrite %s, which this run reads. Give the log another name", path)
			}
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, Usagef("--log-file: %w", err)
	}
	a.log = file
	return func() { _ = file.Close() }, nil // stderr has had the same lines.
}

func isFile(info os.FileInfo, path string) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(info, other)
}

// lastValue finds a flag of cmd in arguments that may not parse, and the index of the one with its value.
func lastValue(cmd *cobra.Command, args []string, flag string) (value string, at int) {
	if cmd.Flags().Lookup(flag) == nil {
		return "", 0
	}
	for i, arg := range args {
		if joined, ok := strings.CutPrefix(arg, "--"+flag+"="); ok {
			value, at = joined, i
		} else if arg == "--"+flag && i+1 < len(args) {
			value, at = args[i+1], i+1
		}
	}
	return value, at
}
