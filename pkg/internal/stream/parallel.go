package stream

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel hands out the numbers below count in order, until work fails. Every number below
// a failed one has been done, so the error is always the first in the input.
func inParallel(count int, work func(int) error) error {
	errs := make([]error, count)
	try := func(i int64) {
		// No caller could catch a panic in here.
		defer func() {
			if cause := recover(); cause != nil {
				errs[i] = fmt.Errorf("a fault in krm-labels itself, which is worth reporting: %v", cause)
			}
		}()
		errs[i] = work(int(i))
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
				if try(i); errs[i] != nil {
					next.Store(int64(count))
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}
