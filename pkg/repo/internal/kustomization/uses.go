// Package kustomization reads what kustomizations say of the files around them, and builds them.
package kustomization

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/krm-labels/krm-labels/pkg/repo/internal/folder"
)

// Use is what a kustomization takes a file for, where that is not a resource.
type Use int

// A file with several uses has the greatest, which allows the fewest edits.
const (
	// Patch is merged into objects, so a label in it would override theirs.
	Patch Use = iota + 1
	// Config sets up a transformer, a generator or a validator.
	Config
	// Data is the content of a generated ConfigMap or Secret, whose name has a hash of it.
	Data
)

// File returns the kustomization of dir, or "" if it has none.
func File(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Uses returns the use of each file, by its real path, and the folders of the kustomizations that it asked:
// every one that is below or above one of the real paths given, or in the same git repository.
func Uses(paths []string) (uses map[string]Use, dirs []string) {
	s := search{uses: map[string]Use{}, asked: map[string]bool{}, walked: map[string]bool{}}
	for _, path := range paths {
		for dir := range folder.Ancestors(path) {
			s.ask(dir)
		}
		if root := folder.RepositoryRoot(path); root != "" {
			path = root
		}
		s.walk(path)
	}
	return s.uses, slices.Sorted(maps.Keys(s.asked))
}

type search struct {
	uses          map[string]Use
	asked, walked map[string]bool
}

func (s search) walk(root string) {
	if s.walked[root] {
		return
	}
	s.walked[root] = true
	names := konfig.RecognizedKustomizationFileNames()
	// What can't be listed holds no kustomization that this user could build.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return filepath.SkipDir
		case slices.Contains(names, entry.Name()):
			s.ask(filepath.Dir(path))
		}
		return nil
	})
}

// references has the fields that name files, both of a kustomization and of a builtin plugin's config.
type references struct {
	Resources, Bases, Components         []string
	Transformers, Generators, Validators []string
	Patches                              []yaml.Node
	PatchesStrategicMerge                []string     `yaml:"patchesStrategicMerge"`
	PatchesJSON6902                      []references `yaml:"patchesJson6902"`
	ConfigMapGenerator                   []references `yaml:"configMapGenerator"`
	SecretGenerator                      []references `yaml:"secretGenerator"`

	Kind, Path         string
	Paths, Files, Envs []string
}

// parse keeps the fields that have the right type. Any other mistake is for a build to report.
func parse[T any](data []byte) []T {
	var all []T
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return all
		}
		var fields T
		_ = document.Content[0].Decode(&fields)
		all = append(all, fields)
	}
}

func parseFile[T any](path string) []T {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(path)
	return parse[T](data)
}

func (s search) ask(dir string) {
	if s.asked[dir] {
		return
	}
	s.asked[dir] = true
	for _, k := range parseFile[references](File(dir)) {
		s.note(Patch, dir, k.PatchesStrategicMerge...)
		for _, entry := range k.Patches {
			// Before kustomize 5, an entry could be a bare path.
			var patch references
			_ = entry.Decode(&patch)
			s.note(Patch, dir, patch.Path, entry.Value)
		}
		for _, patch := range k.PatchesJSON6902 {
			s.note(Patch, dir, patch.Path)
		}
		for _, generator := range slices.Concat(k.ConfigMapGenerator, k.SecretGenerator) {
			s.noteData(dir, generator)
		}
		seen := map[string]bool{}
		for _, entry := range slices.Concat(k.Transformers, k.Generators, k.Validators) {
			s.noteConfigs(dir, parse[references]([]byte(entry)))
			s.noteConfigsAt(dir, resolve(dir, entry), seen)
		}
	}
}

// noteConfigsAt takes a file of plugin configs, or a kustomization whose resources are such files.
func (s search) noteConfigsAt(dir, path string, seen map[string]bool) {
	if path == "" || seen[path] {
		return
	}
	seen[path] = true
	s.note(Config, dir, path)
	s.noteConfigs(dir, parseFile[references](path))
	for _, k := range parseFile[references](File(path)) {
		for _, resource := range slices.Concat(k.Resources, k.Bases) {
			s.noteConfigsAt(dir, resolve(path, resource), seen)
		}
	}
}

// noteConfigs resolves a config's paths as kustomize does: from the kustomization that runs it.
func (s search) noteConfigs(dir string, configs []references) {
	for _, config := range configs {
		switch config.Kind {
		case "PatchTransformer", "PatchJson6902Transformer", "PatchStrategicMergeTransformer":
			s.note(Patch, dir, append(config.Paths, config.Path)...)
		case "ConfigMapGenerator", "SecretGenerator":
			s.noteData(dir, config)
		}
	}
}

func (s search) noteData(dir string, generator references) {
	for _, source := range generator.Files {
		if _, path, hasKey := strings.Cut(source, "="); hasKey {
			source = path
		}
		s.note(Data, dir, source)
	}
	s.note(Data, dir, generator.Envs...)
}

func (s search) note(use Use, dir string, entries ...string) {
	for _, entry := range entries {
		if path := resolve(dir, entry); path != "" {
			s.uses[path] = max(s.uses[path], use)
		}
	}
}

// resolve returns the real path that an entry names, or "" for one that is inline, remote or missing.
func resolve(dir, entry string) string {
	if entry == "" {
		return ""
	}
	if !filepath.IsAbs(entry) {
		entry = filepath.Join(dir, entry)
	}
	path, _ := filepath.EvalSymlinks(entry)
	return path
}
