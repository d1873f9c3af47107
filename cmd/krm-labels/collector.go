package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Parsing makes much garbage and keeps little, so on a small heap the collector would run all the
// time. A fixed headroom spaces its runs out. A large heap in turn may grow less than Go would let it.
const (
	heapHeadroom      = 8 << 20
	heapGrowthPercent = 55
	// minHeap is what Go takes a smaller heap to be.
	minHeap = 4 << 20
)

// paceCollector sets the heap's next goal, now and after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}

func gcPercent(live uint64) int { return heapGrowthPercent + int(100*heapHeadroom/max(live, minHeap)) }
