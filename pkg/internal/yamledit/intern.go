package yamledit

import (
	"hash/maphash"
	"sync"
)

// maxInternedSize covers keys, kinds and most label values.
const maxInternedSize = 40

// internTable remembers the last string of each hash. Manifests repeat their keys and values, so
// sharing them saves most of a parse's allocations. Unlike the unique package it takes no lock.
type internTable [1024]string

var (
	internTables = sync.Pool{New: func() any { return new(internTable) }}
	internSeed   = maphash.MakeSeed()
)

func (t *internTable) intern(text []byte) string {
	if len(text) > maxInternedSize {
		return string(text)
	}
	slot := &t[maphash.Bytes(internSeed, text)%uint64(len(t))]
	if *slot != string(text) {
		*slot = string(text)
	}
	return *slot
}
