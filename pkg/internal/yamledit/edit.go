package yamledit

// Op is what an edit does.
type Op uint8

// Set, Remove, Tidy and Rename act on Key in the map at Path. The others act on what Path itself
// leads to, and its indexes are those from before any edit.
const (
	descend Op = iota
	// Set gives the key a value, and creates the maps that lead to it.
	Set
	// Remove takes the key out.
	Remove
	// Tidy keeps the value. Like Set, it drops repeats of the key and quotes a key that needs it.
	Tidy
	// Rename rewrites the key as NewKey, which the map must not have. The entry keeps its place,
	// quotes and comment. A Set of the same Key changes the value too.
	Rename
	// Replace puts Value in the place of a value that exists. A string keeps the old one's style.
	Replace
	// Insert puts Value before the element at Path, or last if the index is past the end. It
	// creates a list that is absent or null.
	Insert
	// RemoveElement takes the element at Path out of its list.
	RemoveElement
)

// Edit is one change to the data as seen from Path: it never reaches another place through an alias.
type Edit struct {
	Path        Path
	Op          Op
	Key, NewKey string
	Value       *Node
	// Prune is how many maps, from the one at Path upwards, go when a removal empties them.
	Prune int
	// DropComments lets the comments inside a removed entry go with it, even under HandWritten.
	DropComments bool
}
