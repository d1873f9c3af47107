// Package safewrite replaces a set of files, all or none.
package safewrite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/natefinch/atomic"
)

// Change is the new content of a file. Old is nil for a file that is to be created.
type Change struct {
	Path     string
	Old, New []byte
}

// staged is a complete copy that waits beside its target.
type staged struct{ temp, target string }

// Write writes every new content beside its file before it renames the first, so a full
// disk or a signal leaves all files as they were. The renames are quick and are not interrupted.
func Write(ctx context.Context, changes []Change) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	var waiting []staged
	defer func() {
		for _, s := range waiting {
			_ = os.Remove(s.temp) // The error that led here says more.
		}
	}()
	for _, change := range changes {
		s, err := stage(change)
		if s.temp != "" {
			waiting = append(waiting, s)
		}
		if err != nil {
			return fmt.Errorf("%s: %w. No file was written", change.Path, causeOf(err))
		}
		if ctx.Err() != nil {
			return errors.New("interrupted. No file was written")
		}
	}
	var written []string
	for _, change := range changes {
		if err := atomic.ReplaceFile(waiting[0].temp, waiting[0].target); err != nil {
			return fmt.Errorf("%s: %w. %s", change.Path, causeOf(err), listWritten(written))
		}
		waiting, written = waiting[1:], append(written, change.Path)
	}
	if ctx.Err() != nil {
		return errors.New("interrupted when the work was done. " + listWritten(written))
	}
	return nil
}

func listWritten(paths []string) string {
	if len(paths) == 0 {
		return "No file was written"
	}
	return "These files were written, and no others: " + strings.Join(paths, ", ")
}

// causeOf drops the name of a temporary file, which is gone when the user reads it.
func causeOf(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}

// stage follows a symlink, so that the link stays and its target is replaced.
func stage(change Change) (staged, error) {
	s, mode := staged{target: change.Path}, fs.FileMode(0o644)
	var info fs.FileInfo
	if change.Old != nil {
		var err error
		if s.target, err = filepath.EvalSymlinks(change.Path); err != nil {
			return s, err
		}
		if info, err = replaceable(s.target, change.Old); err != nil {
			return s, err
		}
		mode = info.Mode()
	}
	file, err := os.CreateTemp(filepath.Dir(s.target), ".krm-labels-*.tmp")
	if err != nil {
		return s, err
	}
	s.temp = file.Name()
	if info != nil {
		keepOwner(file, info)
	}
	_, err = file.Write(change.New)
	return s, cmp.Or(err, file.Chmod(mode), file.Sync(), file.Close())
}

// replaceable refuses what a rename would override in silence.
func replaceable(path string, old []byte) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Mode().Perm()&0o200 == 0:
		return nil, errors.New("the file is read-only")
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	now, err := io.ReadAll(file)
	if err = cmp.Or(err, file.Close()); err == nil && !bytes.Equal(now, old) {
		err = errors.New("the file has changed since it was read")
	}
	return info, err
}
