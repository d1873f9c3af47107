package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func doesTheMainJob(sh shell, program, version string) {
	sh.Helper()
	sh.contains(sh.run(program, "--version").stdout, version)
	sh.isRelease(sh.run(program, "--config", "pipe/labels.yaml", "-f", "pipe/app.yaml").stdout, "r1")
}

func TestTheProgramFromAnArchiveWorksOutsideTheCheckout(t *testing.T) {
	need(t, "make", "tar", "sha256sum")
	sh := withExamples(t)
	name := "krm-labels_v9.9.9_" + runtime.GOOS + "_" + runtime.GOARCH
	sh.run("make", "-C", root, "dist", "VERSION=v9.9.9", "DIST="+sh.dir, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	sh.contains(sh.run("sha256sum", "-c", "checksums.txt").stdout, name+".tar.gz: OK")
	sh.run("tar", "-xzf", name+".tar.gz")
	doesTheMainJob(sh, filepath.Join(sh.dir, name, "krm-labels"), "v9.9.9")
}

func TestTheProgramInstalledFromAGitURLWorksOutsideTheCheckout(t *testing.T) {
	need(t, "git")
	const module = "github.com/krm-labels/krm-labels"
	sh := withExamples(t)
	repository := filepath.Join(sh.dir, "repository")
	for _, dir := range []string{"cmd", "fn", "pkg"} {
		if err := os.CopyFS(filepath.Join(repository, dir), os.DirFS(filepath.Join(root, dir))); err != nil {
			t.Fatal(err)
		}
	}
	sh.run("cp", filepath.Join(root, "go.mod"), filepath.Join(root, "go.sum"), repository)
	cache, proxy, _ := strings.Cut(strings.TrimSpace(sh.run("go", "env", "GOMODCACHE", "GOPROXY").stdout), "\n")
	// git takes the module's address for the local repository, and the other modules come from the cache if they can.
	sh.write("gitconfig", "[url \"file://"+repository+"\"]\ninsteadOf = https://"+module+"\n[user]\nname = test\nemail = test@example.test\n")
	sh.env = []string{
		"GIT_CONFIG_GLOBAL=" + filepath.Join(sh.dir, "gitconfig"), "GIT_ALLOW_PROTOCOL=file", "GONOPROXY=" + module,
		"GOPROXY=file://" + cache + "/cache/download," + proxy, "GOSUMDB=off", "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
		"GOMODCACHE=" + filepath.Join(sh.dir, "modules"), "GOBIN=" + filepath.Join(sh.dir, "bin"),
	}
	for _, command := range []string{"init -q", "add .", "commit -qm release", "tag v0.9.9"} {
		sh.run("git", append([]string{"-C", repository}, strings.Fields(command)...)...)
	}
	sh.run("go", "install", module+"/cmd/krm-labels@v0.9.9")
	doesTheMainJob(sh, filepath.Join(sh.dir, "bin", "krm-labels"), "v0.9.9")
}
