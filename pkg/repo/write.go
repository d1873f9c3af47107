package repo

import (
	"context"

	"github.com/krm-labels/krm-labels/pkg/repo/internal/safewrite"
)

// Change is the new content of one file.
type Change struct {
	Path string
	// Old is the content as it was read, or nil for a file that is to be created.
	Old []byte
	New []byte
}

// Write replaces all the files or none. It refuses a file that no longer holds Old.
// While it runs, a signal that would end the program makes it return an error instead.
func Write(ctx context.Context, changes []Change) error {
	list := make([]safewrite.Change, len(changes))
	for i, change := range changes {
		list[i] = safewrite.Change(change)
	}
	return safewrite.Write(ctx, list)
}
