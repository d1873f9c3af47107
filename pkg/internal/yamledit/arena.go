package yamledit

import "sync"

// slab is nodes that are allocated at once.
type slab [64]Node

// slabs has zeroed slabs. Nodes would be half of all that a run allocates, were they not used again.
var slabs = sync.Pool{New: func() any { return new(slab) }}

// arena hands out the nodes of one tree.
type arena struct {
	taken []*slab
	free  []Node
}

func (a *arena) node() *Node {
	if len(a.free) == 0 {
		next := slabs.Get().(*slab)
		a.taken, a.free = append(a.taken, next), next[:]
	}
	n := &a.free[0]
	a.free = a.free[1:]
	return n
}

func (a *arena) release() {
	for _, used := range a.taken {
		clear(used[:])
		slabs.Put(used)
	}
	*a = arena{}
}

// Release lets later parses use the memory of the nodes of t, none of which may be used again.
// Their strings stay valid. A tree that is not released is garbage collected as usual.
func (t *Tree) Release() { t.arena.release() }
