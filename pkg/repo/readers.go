package repo

import (
	"github.com/krm-labels/krm-labels/pkg/labels"
	"github.com/krm-labels/krm-labels/pkg/repo/internal/kustomization"
)

// Readers returns the entries of the kustomizations around the files that depend on their labels.
// It is for labels.Inputs, where the result is written back.
func (in *Input) Readers() []labels.Reader {
	if in.readers == nil {
		return nil
	}
	return in.readers()
}

// readersOf takes the names of the files by their real paths, and spells other paths like the one given.
func readersOf(kustomizations []string, names map[string]string, given string) []labels.Reader {
	var all []labels.Reader
	for _, dir := range kustomizations {
		readers := kustomization.Readers(dir)
		if len(readers) == 0 {
			continue
		}
		var files map[string]bool
		if resources := kustomization.Resources(dir); resources != nil {
			files = map[string]bool{}
			for path := range resources {
				if name, isRead := names[path]; isRead {
					files[name] = true
				}
			}
		}
		for _, r := range readers {
			r.File, r.Files = spelledLike(given, r.File), files
			all = append(all, r)
		}
	}
	return all
}
