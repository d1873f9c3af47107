// Package folder tells the manifests below a folder from whatever else lies there.
package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Entry is a file that may hold manifests, or a file or folder that is not to be read.
type Entry struct {
	// Path begins with the root as it was given.
	Path string
	// RealPath is absolute and has no links.
	RealPath string
	// Reason says why the entry is passed over, and is empty for one that is not.
	Reason string
	// Err says why the entry can't be looked at.
	Err error
}

const reasonHidden = "it is hidden"

// RealPath returns the absolute path with no links.
func RealPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		// Join would drop "link/.." before the link is followed.
		path = dir + string(filepath.Separator) + path
	}
	return filepath.EvalSymlinks(path)
}

// Walk lists the .yaml, .yml and .json files below root in lexical order, and the folders that it does not enter.
func Walk(root string, ignore Ignore) []Entry {
	realRoot, err := RealPath(root)
	if err != nil {
		return []Entry{{Path: root, Err: err}}
	}
	w := &walker{}
	if w.rules, err = ignore.at(realRoot); err != nil {
		return []Entry{{Path: root, Err: err}}
	}
	w.folder(Entry{Path: root, RealPath: realRoot})
	w.passOverLinks()
	return w.entries
}

type walker struct {
	rules   rules
	entries []Entry
}

func (w *walker) folder(dir Entry) {
	children, err := os.ReadDir(dir.Path)
	outer := w.rules
	defer func() { w.rules = outer }()
	if err == nil {
		w.rules, err = outer.within(dir.RealPath)
	}
	if err != nil {
		dir.Err = err
		w.entries = append(w.entries, dir)
		return
	}
	isChart := slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == "Chart.yaml" })
	for _, child := range children {
		name := child.Name()
		isLink := child.Type()&fs.ModeSymlink != 0
		e := Entry{Path: filepath.Join(dir.Path, name), RealPath: filepath.Join(dir.RealPath, name)}
		switch {
		case name == ".git", !child.IsDir() && !hasManifestName(name) && (!isLink || !isFolder(e.Path)):
			continue
		case strings.HasPrefix(name, "."):
			e.Reason = reasonHidden
		case w.rules.excludes(e.RealPath, child.IsDir()):
			e.Reason = "it is excluded"
		case isChart && name == "templates":
			e.Reason = "it holds the templates of a Helm chart"
		case child.IsDir():
			w.folder(e)
			continue
		case isLink:
			e = follow(e)
		case !child.Type().IsRegular():
			e.Reason = "it is not a regular file"
		}
		w.entries = append(w.entries, e)
	}
}

func hasManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func follow(link Entry) Entry {
	info, err := os.Stat(link.Path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		link.Err = err
	case err != nil:
		link.Reason = "it is a dangling link"
	case info.IsDir():
		link.Reason = "it is a link to a folder"
	case !info.Mode().IsRegular():
		link.Reason = "it is not a regular file"
	default:
		link.RealPath, link.Err = RealPath(link.Path)
	}
	return link
}

// passOverLinks keeps a link from leading into what is passed over. A hidden target is
// read all the same, since that is how Kubernetes mounts the files of a ConfigMap.
func (w *walker) passOverLinks() {
	passedOver := map[string]bool{}
	for _, e := range w.entries {
		if e.Reason != "" && e.Reason != reasonHidden {
			passedOver[e.RealPath] = true
		}
	}
	for i, e := range w.entries {
		for path := range Ancestors(e.RealPath) {
			if e.Reason == "" && passedOver[path] {
				w.entries[i].Reason = "it is a link to a file that is passed over"
			}
		}
	}
}
