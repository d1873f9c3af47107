package main

import "testing"

func TestASmallHeapMayGrowMostInProportion(t *testing.T) {
	for live, want := range map[uint64]int{0: 255, 4 << 20: 255, 40 << 20: 75, 1 << 30: 55} {
		if got := gcPercent(live); got != want {
			t.Errorf("with %d bytes live, the heap may grow by %d%%, want %d%%", live, got, want)
		}
	}
}
