package stream

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// Scan calls visit for each object, from several goroutines, and returns the results in the
// order of the input. visit must not keep the nodes, and may be called twice for an object.
func Scan[T any](files []*File, visit func(*Object, *yamledit.Node) T) ([]T, error) {
	for {
		pieces := allPieces(files)
		results := make([][]T, len(pieces))
		var again atomic.Bool
		err := eachParsed(pieces, func(i int, parsed *yamledit.Tree, err error) error {
			p := pieces[i]
			_, parses := errors.AsType[*yamledit.ShapeError](err)
			switch {
			case p.owner != nil && (err != nil && !parses || err == nil && !p.isWholeItem(parsed)):
				// An alias may reach into another item, or the cut may have gone through a value.
				p.owner.mustParseWhole.Store(true)
				again.Store(true)
				return nil
			case err != nil:
				return p.explain(err)
			}
			if err := p.findObjects(parsed, func(o *Object, n *yamledit.Node) { results[i] = append(results[i], visit(o, n)) }); err != nil {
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
	return eachParsed(pieces, func(i int, parsed *yamledit.Tree, err error) error {
		if err != nil {
			return pieces[i].explain(err)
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

// isWholeItem reports whether a piece that was cut from a list parsed as exactly one item.
func (p *piece) isWholeItem(parsed *yamledit.Tree) bool {
	return p.file.isJSON || len(yamledit.Items(parsed.Root)) == 1
}
