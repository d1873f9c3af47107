// Command krm-labels sets labels on Kubernetes manifests, as a KRM function or on a pipe or files.
package main

import (
	"os"

	"github.com/krm-labels/krm-labels/cmd/internal/cli"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	os.Exit(run(os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
