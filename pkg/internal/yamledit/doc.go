// Package yamledit reads one YAML or JSON text, and edits it without reformatting it.
//
// Edits become splices at the positions of the nodes, so every other byte is copied through;
// kyaml's writer would reformat the text, change some data and take many times the memory. A
// splice that is more than a plain block-map line is parsed back and compared before it is trusted.
//
// Parse reads JSON and the common subset of YAML itself, and leaves all else to the YAML library.
//
// Where YAML readers disagree (duplicate keys, merge keys, what is a string), this package
// reads as sigs.k8s.io/yaml does.
package yamledit
