// Package manifest turns bytes into objects, and edits back into those bytes.
//
// A file is cut into pieces that parse alone: its documents, and the items of its lists. Scan
// parses the pieces in parallel and drops each tree when its objects have been visited. Edits
// become splices at the positions of the nodes, so every other byte is copied through; kyaml's
// writer would reformat the text, change some data and take many times the memory. A splice that
// is more than a plain block-map line is parsed back and compared before it is trusted.
//
// Where YAML readers disagree (duplicate keys, merge keys, what is a string), this package
// reads as kubectl does.
package manifest
