package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/krm-labels/krm-labels/cmd/internal/cli"
)

// baselineSource reads what is live from files.
func (a *app) baselineSource() cli.Source {
	var paths []string
	var namespace string
	return cli.Source{
		AddFlags: func(cmd *cobra.Command) {
			cmd.Flags().StringArrayVar(&paths, "baseline", nil,
				"what is live: the previous render or kubectl get -o yaml, as a `FILE`, a folder or - (repeatable)")
			cmd.Flags().StringVarP(&namespace, "namespace", "n", "", "the `NAMESPACE` of objects that name none")
			cmd.PreRunE = func(*cobra.Command, []string) error {
				if slices.Contains(paths, "-") && a.ReadsStdin() {
					return cli.Usagef("the baseline and the manifests can't both come from stdin. Give the manifests with -f")
				}
				if len(paths) == 0 && cmd.Name() == "pin" {
					return cli.Usagef("pin needs --baseline: the previous render, or the output of kubectl get -o yaml")
				}
				return nil
			}
		},
		Read: func(context.Context, *cli.Input) (*cli.Live, error) {
			if len(paths) == 0 {
				return nil, nil
			}
			files, err := a.ReadPaths(paths)
			for i := range files {
				files[i].Name = cmp.Or(files[i].Name, "the baseline")
			}
			return &cli.Live{Files: files, Namespace: namespace}, err
		},
	}
}
