package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Scan calls visit for each object, from several goroutines, and returns the results in the
// order of the input. visit must not keep the nodes, and may be called twice for an object.
func Scan[T any](files []*File, visit func(*Object, *Node) T) ([]T, error) {
	for {
		pieces := allPieces(files)
		results := make([][]T, len(pieces))
		var again atomic.Bool
		err := inParallel(len(pieces), func(i int) error {
			p := pieces[i]
			parsed, err := parse(p.text())
			_, parses := errors.AsType[*shapeError](err)
			switch {
			case p.owner != nil && (err != nil && !parses || err == nil && !p.isWholeItem(parsed)):
				// An alias may reach into another item, or the cut may have gone through a value.
				p.owner.mustParseWhole.Store(true)
				again.Store(true)
				return nil
			case err != nil:
				return p.explain(err)
			}
			if err := p.findObjects(parsed, func(o *Object, n *Node) { results[i] = append(results[i], visit(o, n)) }); err != nil {
				return err
			}
			return p.write(parsed)
		})
		if !again.Load() {
			return slices.Concat(results...), err
		}
		for _, f := range files {
			for _, document := range f.documents {
				if document.list != nil && document.list.mustParseWhole.Load() {
					document.list = nil
				}
			}
		}
	}
}

// Flush splices the edits that were set after the scan.
func Flush(files []*File) error {
	pieces := slices.DeleteFunc(allPieces(files), func(p *piece) bool { return !p.stale })
	return inParallel(len(pieces), func(i int) error {
		parsed, err := pieces[i].parse()
		if err != nil {
			return err
		}
		return pieces[i].write(parsed)
	})
}

func allPieces(files []*File) []*piece {
	var pieces []*piece
	for _, f := range files {
		pieces = append(pieces, f.pieces()...)
	}
	return pieces
}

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

// isWholeItem reports whether a piece that was cut from a list parsed as exactly one item.
func (p *piece) isWholeItem(parsed *tree) bool {
	return p.file.isJSON || len(Items(parsed.root)) == 1
}
