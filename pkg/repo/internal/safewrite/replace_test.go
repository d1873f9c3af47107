package safewrite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileThatChangedSinceItWasReadIsNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.yaml")
	if err := os.WriteFile(path, []byte("saved meanwhile"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := Write(t.Context(), []Change{{path, []byte("as read"), []byte("labelled")}})
	if now, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "has changed") || string(now) != "saved meanwhile" {
		t.Errorf("error %v, content %q", err, now)
	}
}

func TestAFailedRenameSaysWhichFilesWereWritten(t *testing.T) {
	dir := t.TempDir()
	first, blocked := filepath.Join(dir, "a.yaml"), filepath.Join(dir, "b.yaml")
	if err := os.MkdirAll(filepath.Join(blocked, "in the way"), 0o700); err != nil {
		t.Fatal(err)
	}
	err := Write(t.Context(), []Change{{Path: first, New: []byte("a")}, {Path: blocked, New: []byte("b")}})
	if err == nil || !strings.HasSuffix(err.Error(), "These files were written, and no others: "+first) {
		t.Errorf("error %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("a temporary file is left: %v", entries)
	}
}
