package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/krm-labels/krm-labels/pkg/labels"
)

// PinCommand returns pin. The caller adds Long and Example, which tell of its source.
func (a *App) PinCommand(source Source) *cobra.Command {
	var dest Destination
	cmd := &cobra.Command{
		Use:               "pin [-f NEW | -k DIR]",
		Short:             "Put immutable labels back as they are live, so that the update is accepted",
		Args:              NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.Transform(cmd.Context(), source, dest, func(in *Input) (*Edited, error) {
				pinned, err := labels.Pin(in.Config, in.Baseline, in.Files, in.Options)
				if err != nil {
					return nil, err
				}
				summary := fmt.Sprintf("Compared %d of %s with the baseline.", pinned.Compared, Count(pinned.Objects, "object"))
				return &Edited{Result: &pinned.Result, Patches: pinned.Patches, Summary: summary}, nil
			})
		},
	}
	source.addFlags(cmd)
	a.AddInputFlags(cmd)
	dest.AddFlags(cmd)
	return cmd
}
