package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/labels"
)

const stdinName = "-"

// reader reads one input, which may be many files, within the size limit.
type reader struct {
	stdin       io.Reader
	limit, left byteSize
	// seen has the real paths read so far, so that a file named twice or linked to counts once.
	seen  map[string]bool
	files []labels.File
}

func (a *App) newReader() *reader {
	return &reader{stdin: a.In, limit: a.maxInput, left: a.maxInput, seen: map[string]bool{}}
}

func (a *App) parseConfigFile() (labels.Config, error) {
	if a.configFile == "" {
		return labels.Config{}, nil
	}
	r := a.newReader()
	if err := r.readFile(a.configFile); err != nil {
		return labels.Config{}, Usagef("--config: %w", err)
	}
	return labels.ParseConfig(r.files[0])
}

func (a *App) readsStdin() bool { return len(a.files) == 0 || slices.Contains(a.files, stdinName) }

// readFiles reads -f, or stdin. An input that is empty is most often a failed command before the pipe.
func (a *App) readFiles() ([]labels.File, error) {
	paths := a.files
	if len(paths) == 0 {
		paths = []string{stdinName}
	}
	files, err := a.ReadPaths(paths)
	filled := func(f labels.File) bool { return len(bytes.Trim(f.Data, " \t\r\n\x00\uFEFF\xFF\xFE")) > 0 }
	switch {
	case err != nil || slices.ContainsFunc(files, filled):
		return files, err
	case paths[0] == stdinName:
		return nil, errors.New("stdin is empty. Check the command before the pipe; `docker run` needs -i")
	}
	return nil, fmt.Errorf("%s is empty, or holds no .yaml, .yml or .json file that is not", strings.Join(paths, ", "))
}

func (a *App) ReadPaths(paths []string) ([]labels.File, error) {
	r := a.newReader()
	for _, path := range paths {
		if err := r.readPath(path); err != nil {
			return nil, err
		}
	}
	return r.files, nil
}

func (r *reader) readPath(path string) error {
	if path == stdinName {
		if IsTerminal(r.stdin) {
			return Usagef("stdin is a terminal. Pipe manifests in or give them with -f; see `krm-labels --help`")
		}
		return r.read("", r.stdin)
	}
	info, err := os.Stat(path)
	if err != nil {
		return usageError{err}
	}
	if !info.IsDir() {
		return r.readFile(path)
	}
	// With the separator, a root that is a link to a folder is followed. Links to folders below it are not.
	root := path + string(filepath.Separator)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			return nil
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return err
		}
		return r.readFile(path)
	})
}

func (r *reader) readFile(path string) error {
	if target, err := realPath(path); err == nil {
		if r.seen[target] {
			return nil
		}
		r.seen[target] = true
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(r.read(path, file), file.Close())
}

func realPath(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// read gathers chunks, so that refusing an endless stream takes no more memory than the limit.
func (r *reader) read(name string, from io.Reader) error {
	tooLarge := fmt.Errorf("the input is larger than the limit of %s. Raise it with --max-input", &r.limit)
	size := int64(64 << 10)
	if file, ok := from.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if size = info.Size() + 1; info.Size() > int64(r.left) {
				return tooLarge
			}
		}
	}
	var chunks [][]byte
	for ; ; size = min(2*size, 4<<20) {
		chunk := make([]byte, size)
		count, err := io.ReadFull(from, chunk)
		if r.left -= byteSize(count); r.left < 0 {
			return tooLarge
		}
		chunks = append(chunks, chunk[:count])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			break
		} else if err != nil {
			return err
		}
	}
	data := chunks[0]
	if len(chunks) > 1 {
		data = slices.Concat(chunks...)
	}
	r.files = append(r.files, labels.File{Name: name, Data: data})
	return nil
}
