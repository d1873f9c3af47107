package folder

import (
	"iter"
	"os"
	"path/filepath"
)

// Ancestors yields path, and then each folder above it.
func Ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := path; yield(at) && at != filepath.Dir(at); {
			at = filepath.Dir(at)
		}
	}
}

// RepositoryRoot returns the top of the git work tree that holds a real path, or "" if there is none.
// A home folder does not count: a repository of dotfiles would have every run search all of it.
func RepositoryRoot(path string) string {
	home, _ := os.UserHomeDir() // With none, no folder is ruled out.
	for dir := range Ancestors(path) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && dir != home {
			return dir
		}
	}
	return ""
}
