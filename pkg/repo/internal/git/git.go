// Package git copies a revision to a scratch folder, and leaves the repository, its index and its work tree alone.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNoRevision is wrapped by the error for a ref or a repository that is not there.
var ErrNoRevision = errors.New("no such revision")

// run returns git's output, or as an error what it said.
func run(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	// A hook that runs this program has set these, and they would override dir.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	}), env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if said := strings.Join(strings.Fields(stderr.String()), " "); err != nil && said != "" {
		err = errors.New("git says: " + said)
	}
	return strings.TrimSuffix(string(out), "\n"), cmp.Or(context.Cause(ctx), err)
}

// Locate returns the top of the work tree that holds path, and the way from there to path.
// A path that is a link is not followed, since it may have led elsewhere at the revision.
func Locate(ctx context.Context, path string) (root, below string, err error) {
	dir, name := path, ""
	if info, err := os.Lstat(filepath.Clean(path)); err != nil || !info.IsDir() {
		dir, name = filepath.Dir(filepath.Clean(path)), filepath.Base(path)
	}
	root, err = run(ctx, dir, nil, "rev-parse", "--show-toplevel")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", "", errors.New("reading a revision takes git, which is not on PATH")
	case err != nil:
		return "", "", fmt.Errorf("%w: %s is in no git repository that can be read (%s)", ErrNoRevision, path, err.Error())
	}
	below, err = run(ctx, dir, nil, "rev-parse", "--show-prefix")
	return filepath.FromSlash(root), filepath.Join(below, name), err
}

// Export fills the empty folder to with the files of ref, and of those submodules that are checked out.
func Export(ctx context.Context, root, ref, to string) error {
	commit, err := run(ctx, root, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return cmp.Or(context.Cause(ctx), unknown(ctx, root, ref))
	}
	// The scratch index goes where it also marks the copy as the top of a repository.
	if err := os.MkdirAll(filepath.Join(to, ".git"), 0o700); err != nil {
		return err
	}
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(to, ".git", "index"), "GIT_WORK_TREE=" + to, "GIT_LFS_SKIP_SMUDGE=1"}
	var args []string
	for _, setting := range []string{"core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=", "core.hooksPath=" + os.DevNull} {
		args = append(args, "-c", setting)
	}
	if _, err := run(ctx, root, env, append(args, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit)...); err != nil {
		return fmt.Errorf("reading %s: %w", ref, err)
	}
	listing, err := run(ctx, root, nil, "ls-tree", "-r", "-d", "-z", commit)
	for line := range strings.SplitSeq(listing, "\x00") {
		head, path, _ := strings.Cut(line, "\t")
		pinned, isSubmodule := strings.CutPrefix(head, "160000 commit ")
		if _, absent := os.Lstat(filepath.Join(root, path, ".git")); isSubmodule && absent == nil && err == nil {
			err = Export(ctx, filepath.Join(root, path), pinned, filepath.Join(to, path))
		}
	}
	return err
}

func unknown(ctx context.Context, root, ref string) error {
	if shallow, _ := run(ctx, root, nil, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return fmt.Errorf("%w: %s is a shallow clone that lacks %q. Fetch that revision, or in actions/checkout set fetch-depth: 0", ErrNoRevision, root, ref)
	}
	return fmt.Errorf("%w: %q is no branch, tag or commit in %s. Fetch it first; a remote's branch is spelt origin/NAME", ErrNoRevision, ref, root)
}
