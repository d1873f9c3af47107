package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Parsing makes much garbage and keeps little, so on a small heap the collector would run all the
// time. It waits for minHeap instead. A large heap in turn may grow less than Go would let it.
const (
	minHeap           = 32 << 20
	heapGrowthPercent = 65
	// goMinHeap is Go's own least heap at 100 percent, which it scales by the percentage.
	goMinHeap = 4 << 20
)

// paceCollector sets the heap's next goal, now and after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(int(live[0].Value.Uint64())))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}

func gcPercent(live int) int {
	return max(heapGrowthPercent, (minHeap-live)/(max(live, goMinHeap)/100))
}
