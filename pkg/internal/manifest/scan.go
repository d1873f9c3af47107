package manifest

import (
	"cmp"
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
		errs := make([]error, len(pieces))
		var again atomic.Bool
		inParallel(len(pieces), func(i int) bool {
			p := pieces[i]
			parsed, err := parse(p.text())
			switch {
			case p.owner != nil && (err != nil || !p.isWholeItem(parsed)):
				// An alias may reach into another item, or the cut may have gone through a value.
				p.owner.mustParseWhole.Store(true)
				again.Store(true)
				return true
			case err != nil:
				errs[i] = p.explain(err)
				return false
			}
			errs[i] = p.findObjects(parsed, func(o *Object, n *Node) { results[i] = append(results[i], visit(o, n)) })
			if errs[i] == nil {
				errs[i] = p.write(parsed)
			}
			return errs[i] == nil
		})
		if !again.Load() {
			return slices.Concat(results...), cmp.Or(errs...)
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
	errs := make([]error, len(pieces))
	inParallel(len(pieces), func(i int) bool {
		var parsed *tree
		if parsed, errs[i] = pieces[i].parse(); errs[i] == nil {
			errs[i] = pieces[i].write(parsed)
		}
		return errs[i] == nil
	})
	return cmp.Or(errs...)
}

func allPieces(files []*File) []*piece {
	var pieces []*piece
	for _, f := range files {
		pieces = append(pieces, f.pieces()...)
	}
	return pieces
}

// inParallel hands out the numbers below count in order, until work returns false. Every number
// below a failed one has been done, so the first error is always the same.
func inParallel(count int, work func(int) bool) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
				if !work(int(i)) {
					next.Store(int64(count))
				}
			}
		})
	}
	workers.Wait()
}

// isWholeItem reports whether a piece that was cut from a list parsed as exactly one item.
func (p *piece) isWholeItem(parsed *tree) bool {
	return p.file.isJSON || len(Items(parsed.root)) == 1
}
