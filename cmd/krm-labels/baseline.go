package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/krm-labels/krm-labels/pkg/labels"
)

const placesUsage = "take places, strict and ignore from a config `FILE`"

// baselineFlags say what is live.
type baselineFlags struct {
	paths     []string
	namespace string
}

func (b *baselineFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&b.paths, "baseline", nil,
		"what is live: the previous render or kubectl get -o yaml, as a `FILE`, a folder or - (repeatable)")
	cmd.Flags().StringVarP(&b.namespace, "namespace", "n", "", "the `NAMESPACE` of objects that name none")
}

// readBaseline allows an empty one, which is what kubectl prints before the first install.
func (a *app) readBaseline(b baselineFlags) ([]labels.File, error) {
	if slices.Contains(b.paths, stdinName) && a.readsStdin() {
		return nil, usagef("the baseline and the manifests can't both come from stdin. Give the manifests with -f")
	}
	files, err := a.readPaths(b.paths)
	for i := range files {
		files[i].Name = cmp.Or(files[i].Name, "the baseline")
	}
	return files, err
}
