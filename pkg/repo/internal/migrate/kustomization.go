package migrate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// kustomization is the file, as text and as kustomize reads it, with its links to others in view.
type kustomization struct {
	types.Kustomization
	// dir is a real path, and path is in it.
	dir, path string
	text      []byte
	// included is set for one that may be changed.
	included bool
	// uses has the kustomizations that any of its lists names.
	uses []*kustomization
	// componentOf has those that name it under components.
	componentOf []*kustomization
	// holdsPlugins is set if its build gives the configs of another's transformers, generators or validators.
	holdsPlugins bool
}

// readKustomization returns nil for a folder that has none. With an error, it still returns the text.
func readKustomization(dir string) (*kustomization, error) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		k := &kustomization{dir: dir, path: filepath.Join(dir, name)}
		if !isFile(k.path) {
			continue
		}
		var err error
		k.text, err = os.ReadFile(k.path)
		if err != nil {
			return k, err
		}
		return k, k.Unmarshal(k.text)
	}
	return nil, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (k *kustomization) isComponent() bool { return k.Kind == types.ComponentKind }

func (k *kustomization) resources() []string {
	return slices.Concat(k.Resources, k.Bases) //nolint:staticcheck // Users still have it.
}

func (k *kustomization) plugins() []string {
	return slices.Concat(k.Transformers, k.Generators, k.Validators)
}

// resolve returns the real path that an entry of a list names, or "" for a URL or an inline config.
func (k *kustomization) resolve(entry string) string {
	path, _ := filepath.EvalSymlinks(filepath.Join(k.dir, entry))
	return path
}

// closure returns k and all that it uses, directly or not.
func (k *kustomization) closure() []*kustomization {
	list, seen := []*kustomization{k}, map[*kustomization]bool{k: true}
	for i := 0; i < len(list); i++ {
		for _, used := range list[i].uses {
			if !seen[used] {
				list, seen[used] = append(list, used), true
			}
		}
	}
	return list
}

// until returns a kustomization that stops where k has just run one of its components.
func (k *kustomization) until(component *kustomization) types.Kustomization {
	last := slices.IndexFunc(k.Components, func(entry string) bool { return k.resolve(entry) == component.dir })
	return types.Kustomization{
		TypeMeta: k.TypeMeta, Resources: k.resources(), Components: k.Components[:last+1],
		Configurations: k.Configurations, Crds: k.Crds, OpenAPI: k.OpenAPI,
		ConfigMapGenerator: k.ConfigMapGenerator, SecretGenerator: k.SecretGenerator, GeneratorOptions: k.GeneratorOptions,
		Generators: k.Generators, HelmCharts: k.HelmCharts, HelmGlobals: k.HelmGlobals,
	}
}

// keysNamed returns the top-level keys that kustomize, which ignores case, takes for name.
func keysNamed(root *yamledit.Node, name string) []yamledit.Entry {
	return slices.DeleteFunc(yamledit.Entries(root), func(e yamledit.Entry) bool { return !strings.EqualFold(e.Key.Value, name) })
}

// transformerPath leads to an element of the transformers list.
func transformerPath(root *yamledit.Node, index int) yamledit.Path {
	key := "transformers"
	for _, entry := range keysNamed(root, key) {
		key = entry.Key.Value
	}
	return yamledit.Path{{Key: key}, yamledit.Element(index)}
}

// freeName returns the first of stem, stem-2, stem-3 and so on that is not taken.
func freeName(stem string, taken func(string) bool) string {
	name := stem
	for i := 2; taken(name); i++ {
		name = fmt.Sprintf("%s-%d", stem, i)
	}
	return name
}
