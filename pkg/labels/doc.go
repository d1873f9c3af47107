// Package labels sets labels and annotations on Kubernetes manifests, and says beforehand what
// a change of labels would break.
//
// A [Config] is a list of rules. Each [Rule] names pairs and the places that get them: the
// object's metadata, its pod templates, its selectors, its volume claim templates. A place whose
// switch is off is never changed.
//
// [Apply] runs a config on files of YAML or JSON, and copies every byte outside the edited maps
// through. [Check] only judges, and with a baseline of what is live tells which updates the API
// server will refuse and which selectors lose their pods. [Pin] cures both. [Uses] finds a label's
// readers. [Filter] is Apply for a kyaml pipeline.
//
// Nothing here does I/O, and everything is safe for concurrent use.
package labels
