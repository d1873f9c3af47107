package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheProgramLinksNoKubernetesClient(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "/cmd/internal/cli\n") {
		t.Fatalf("go list does not name the shared commands: %v\n%s", err, out)
	}
	for name := range strings.Lines(string(out)) {
		for _, client := range []string{"k8s.io/client-go/", "k8s.io/cli-runtime/", "/pkg/cluster\n"} {
			if strings.Contains(name, client) {
				t.Errorf("it links %s", strings.TrimSpace(name))
			}
		}
	}
}
