// Package stream turns bytes into Kubernetes objects, and their edits back into those bytes.
//
// A file is decoded and cut into pieces that parse alone: its documents, and the items of its
// lists. Scan parses the pieces in parallel and drops each tree when its objects have been
// visited. Only the splices that package yamledit makes of the edits are kept.
package stream
