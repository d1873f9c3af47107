package migrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const program = "krm-labels"

// builder runs kustomize with this very program first on PATH.
type builder struct {
	name    string
	command []string
	scratch string
}

func newBuilder(ctx context.Context, self string) (*builder, error) {
	var err error
	b := &builder{name: "the embedded kustomize 5.8.2 (there is none on PATH)", command: []string{self, "embedded-kustomize"}}
	if path, err := exec.LookPath("kustomize"); err == nil {
		version, _ := exec.CommandContext(ctx, path, "version").Output() // A broken one fails at the build.
		b.name = strings.TrimSpace("kustomize " + string(version))
		// The mirror is made of links, which the default restrictor refuses.
		b.command = []string{path, "build", "--enable-alpha-plugins", "--enable-exec", "--enable-helm", "--load-restrictor", "LoadRestrictionsNone"}
	}
	if b.scratch, err = os.MkdirTemp("", "krm-labels-migrate-"); err != nil {
		return nil, err
	}
	link := filepath.Join(b.scratch, program)
	if runtime.GOOS == "windows" {
		link += ".exe"
	}
	if err := os.Symlink(self, link); err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *builder) close() { _ = os.RemoveAll(b.scratch) }

func (b *builder) build(ctx context.Context, dir string) ([]byte, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, b.command[0], slices.Concat(b.command[1:], []string{dir})...)
	cmd.Env = append(os.Environ(), "PATH="+b.scratch+string(filepath.ListSeparator)+os.Getenv("PATH"))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil {
		return out, nil
	}
	reasons := slices.DeleteFunc(strings.Split(stderr.String(), "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "# Warning:") || strings.HasPrefix(line, "warning:")
	})
	if len(reasons) == 0 {
		return nil, err
	}
	return nil, errors.New(strings.Join(reasons, " "))
}

// mirror returns a scratch folder that is dir with one file replaced. It and the folders above
// it are filled with links, so that ../base leads where it did.
func (b *builder) mirror(dir, name string, text []byte) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", err
	}
	mirrored := filepath.Join(b.scratch, "tree", dir[len(filepath.VolumeName(dir)):])
	if err := os.MkdirAll(mirrored, 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(mirrored, name), text, 0o600); err != nil {
		return "", err
	}
	for from, to := dir, mirrored; ; from, to = filepath.Dir(from), filepath.Dir(to) {
		entries, _ := os.ReadDir(from) // If the build needs a folder that can't be listed, it says so.
		for _, entry := range entries {
			err := os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
			if err != nil && !errors.Is(err, os.ErrExist) {
				return "", fmt.Errorf("making a scratch copy: %w", err)
			}
		}
		if from == filepath.Dir(from) {
			return mirrored, nil
		}
	}
}
