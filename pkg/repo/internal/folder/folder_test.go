package folder

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func walked(root string, patterns ...string) []string {
	paths := []string{}
	for _, e := range Walk(root, Ignore{Patterns: patterns, WorkTree: func(dir string) string { return dir }}) {
		if e.Reason == "" {
			paths = append(paths, filepath.ToSlash(e.Path))
		}
	}
	slices.Sort(paths)
	return paths
}

func TestAnIgnoreFileMeansWhatItDoesToGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("skipped for lack of git")
	}
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.yaml", "b.yaml", "v/a.yaml", "v/b.yaml", "v/w/a.yaml", "x/v/a.yaml", "x/v/v/w/a.yaml", "x/#c.yaml"} {
		write(t, name, "")
	}
	write(t, "x/.krmignore", "!a.yaml\n")
	if err := exec.CommandContext(t.Context(), "git", "init", "-q").Run(); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		"a.yaml", "/a.yaml", "v", "v/", "/v/", "v/**", "**/v", "v/*.yaml", "x/**/a.yaml", "**/v/w", "[!a].yaml", `\#c.yaml`, "#c.yaml",
		"v/**\n!v/a.yaml", "v/\n!v/a.yaml", "*.yaml\n!b.yaml", "/*\n!/v", "*\n!*/\n!b.yaml", "\uFEFFa.yaml\r\nb.yaml  \r\n",
	} {
		write(t, ".krmignore", text)
		out, err := exec.CommandContext(t.Context(), "git", "ls-files", "--others", "--exclude-per-directory=.krmignore", "*.yaml").Output()
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(strings.Fields(string(out)), walked(".")); diff != "" {
			t.Errorf("%q: -git +ours:\n%s", text, diff)
		}
	}
}

func TestAFolderInheritsTheIgnoreFilesOfItsRepository(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{".git/HEAD", "v/a.yaml", "v/b.yaml", "v/c.yaml", "v/w/c.yaml"} {
		write(t, name, "")
	}
	write(t, ".krmignore", "v/\n/v\na.yaml\n")
	if diff := cmp.Diff([]string{"v/b.yaml", "v/w/c.yaml"}, walked("v", "./c.yaml")); diff != "" {
		t.Error(diff)
	}
}

func TestToolOf(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFFapiVersion: 'kind.x-k8s.io/v1alpha4'\r\n":                                        "kind",
		"\xff\xfea\x00p\x00i\x00V\x00e\x00r\x00s\x00i\x00o\x00n\x00:\x00k\x00o\x00p\x00s\x00":   "kOps",
		"{\n  \"apiVersion\": \"eksctl.io/v1alpha5\"\n}":                                        "eksctl",
		"apiVersion: chainsaw.kyverno.io/v1alpha1\nresource:\n  apiVersion: v1\n":               "Chainsaw",
		"apiVersion: skaffold/v3\n---\napiVersion: v1\n":                                        "",
		"data:\n  a: |\n    apiVersion: kubeadm.k8s.io/v1beta4\napiVersion: v1\nkind: Secret\n": "",
		"# apiVersion: skaffold/v3\n":                                                           "",
	} {
		if got := ToolOf([]byte(text)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
