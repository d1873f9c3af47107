package stream

import (
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// batchSize is the text that one parser gets at a time. Setting a parser up costs about a third
// of parsing a small object, and a batch's trees are all held at once.
const batchSize = 16 << 10

// eachParsed calls work for each piece with the outcome of parsing it, from several goroutines.
// It returns the first error in the order of the pieces.
func eachParsed(pieces []*piece, work func(i int, parsed *yamledit.Tree, err error) error) error {
	var starts []int
	size := 0
	for i, p := range pieces {
		if size += p.end - p.start; i == 0 || size > batchSize {
			starts, size = append(starts, i), p.end-p.start
		}
	}
	starts = append(starts, len(pieces))
	return inParallel(len(starts)-1, func(batch int) error {
		first, end := starts[batch], starts[batch+1]
		for i, parsed := range yamledit.ParseTogether(textsOf(pieces[first:end])) {
			var err error
			if parsed == nil {
				parsed, err = yamledit.Parse(pieces[first+i].text())
			}
			if err := work(first+i, parsed, err); err != nil {
				return err
			}
		}
		return nil
	})
}

func textsOf(pieces []*piece) [][]byte {
	texts := make([][]byte, len(pieces))
	for i, p := range pieces {
		texts[i] = p.text()
	}
	return texts
}
