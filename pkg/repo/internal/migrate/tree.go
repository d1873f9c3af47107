package migrate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// tree is the kustomizations in view.
type tree struct {
	Options
	// given is the folder as the user spelt it, and dir its real path.
	given, dir string
	all        []*kustomization
	byDir      map[string]*kustomization
	excluded   gitignore.Matcher
}

// readTree reads the one kustomization, or for a recursive run all of its git repository, since
// those that use a folder are seldom below it.
func readTree(given string, options Options) (*tree, error) {
	var patterns []gitignore.Pattern
	for _, pattern := range options.Exclude {
		if below, ok := strings.CutPrefix(pattern, "./"); ok {
			pattern = "/" + below
		}
		patterns = append(patterns, gitignore.ParsePattern(pattern, nil))
	}
	t := &tree{Options: options, given: given, byDir: map[string]*kustomization{}, excluded: gitignore.NewMatcher(patterns)}
	dir, err := filepath.Abs(given)
	if err != nil {
		return nil, err
	}
	t.dir, err = filepath.EvalSymlinks(dir)
	switch {
	case errors.Is(err, fs.ErrPermission):
	case err != nil:
		return nil, fmt.Errorf("%s %w", given, ErrNoKustomization)
	case t.Recursive:
		err = t.walk(repositoryOf(t.dir))
	default:
		err = t.add(t.dir)
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(t.all, func(k *kustomization) bool { return t.contains(k.dir) }) {
		return nil, fmt.Errorf("%s %w", given, ErrNoKustomization)
	}
	t.link()
	return t, nil
}

func repositoryOf(dir string) string {
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			return above
		}
	}
	return dir
}

func (t *tree) walk(root string) error {
	var unreadable []error
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && t.includes(path):
			return err
		case err != nil || !entry.IsDir():
		case entry.Name() == ".git":
			return filepath.SkipDir
		default:
			unreadable = append(unreadable, t.add(path))
		}
		return nil
	})
	return errors.Join(err, errors.Join(unreadable...))
}

// add passes over a file that kustomize can't read and that sets no labels, such as a template of one.
func (t *tree) add(dir string) error {
	k, err := readKustomization(dir)
	switch {
	case k == nil:
	case err == nil:
		k.included = t.includes(k.path)
		t.all, t.byDir[dir] = append(t.all, k), k
	case !t.Recursive:
		return fmt.Errorf("%s: %w", t.show(k.path), err)
	case t.includes(k.path) && (k.text == nil || strings.Contains(strings.ToLower(string(k.text)), "labels")):
		return fmt.Errorf("%s: %w. Mend it, or leave it out with --exclude", t.show(k.path), err)
	}
	return nil
}

func (t *tree) link() {
	for _, k := range t.all {
		for _, used := range t.named(k, k.Components) {
			used.componentOf = append(used.componentOf, k)
		}
		k.uses = t.named(k, slices.Concat(k.resources(), k.Components, k.plugins()))
	}
	for _, k := range t.all {
		for _, used := range t.named(k, k.plugins()) {
			for _, holder := range used.closure() {
				holder.holdsPlugins = true
			}
		}
	}
}

// named returns the kustomizations in view among the entries of one of k's lists.
func (t *tree) named(k *kustomization, entries []string) []*kustomization {
	var found []*kustomization
	for _, entry := range entries {
		if used := t.byDir[k.resolve(entry)]; used != nil {
			found = append(found, used)
		}
	}
	return found
}

func (t *tree) contains(path string) bool {
	rel, err := filepath.Rel(t.dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// includes reports whether a real path is in the folder, and neither hidden nor excluded.
func (t *tree) includes(path string) bool {
	rel, _ := filepath.Rel(t.dir, path)
	rel = filepath.ToSlash(rel)
	return rel == "." || t.contains(path) && !strings.Contains("/"+rel, "/.") && !t.excluded.Match(strings.Split(rel, "/"), !isFile(path))
}

// show spells a real path from the folder as it was given.
func (t *tree) show(path string) string {
	rel, err := filepath.Rel(t.dir, path)
	if err != nil {
		return path
	}
	return filepath.Join(t.given, rel)
}

// about starts a message with the path that it concerns, if there may be several.
func (t *tree) about(path, message string) string {
	if !t.Recursive {
		return message
	}
	return t.show(path) + ": " + message
}

// chainsTo returns the shortest ways to run k: a kustomization that can be built, then each
// component on the way down.
func chainsTo(k *kustomization, below ...*kustomization) [][]*kustomization {
	if slices.Contains(below, k) {
		return nil
	}
	chain := append([]*kustomization{k}, below...)
	if !k.isComponent() {
		return [][]*kustomization{chain}
	}
	var chains [][]*kustomization
	for _, user := range k.componentOf {
		chains = append(chains, chainsTo(user, chain...)...)
	}
	return chains
}
