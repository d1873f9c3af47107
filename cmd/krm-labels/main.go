// Command krm-labels sets labels on Kubernetes manifests, as a KRM function or on a pipe or files.
package main

import (
	"os"
	"runtime"
)

// Parsing makes much garbage and keeps little, so with a small heap the collector would run all
// the time. This block counts as live and spaces the runs out; it is never touched, so it takes no memory.
const heapFloor = 20 << 20

func main() {
	floor := make([]byte, heapFloor)
	code := run(os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr})
	runtime.KeepAlive(floor)
	os.Exit(code)
}
