// Command krm-labels sets labels on Kubernetes manifests, as a KRM function or on a pipe or files.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/krm-labels/krm-labels/cmd/internal/cli"
)

// Parsing makes much garbage and keeps little, so on a small heap the collector would run all the
// time. The floor counts as live and spaces its runs out, and is never touched, so it takes no
// memory. A large heap in turn may grow less than Go would let it.
const (
	heapFloor         = 12 << 20
	heapGrowthPercent = 70
)

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapGrowthPercent)
	}
	floor := make([]byte, heapFloor)
	code := run(os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	runtime.KeepAlive(floor)
	os.Exit(code)
}
