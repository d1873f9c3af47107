package testcluster

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips a test unless the programs are on the PATH. In CI it fails the test instead.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Lacking(t, program)
		}
	}
}

// Lacking skips a test for lack of something. In CI it fails the test instead.
func Lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI lacks %s", what)
	}
	t.Skipf("skipped for lack of %s; docs/contributing.md says where to get it", what)
}
