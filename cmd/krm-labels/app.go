package main

import "github.com/krm-labels/krm-labels/cmd/internal/cli"

// version is set by the linker in a release.
var version string

// app adds this program's commands to the shared ones.
type app struct{ *cli.App }

func run(args []string, streams cli.Streams) int {
	a := &app{cli.New(streams, version)}
	root := a.withBaseline(false, a.labelCommand)
	root.AddCommand(a.checkCommand(), a.pinCommand(), a.usesCommand(), a.migrateCommand(), a.embeddedKustomizeCommand())
	return a.Run(root, args)
}
