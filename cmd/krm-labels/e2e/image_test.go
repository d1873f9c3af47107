package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/krm-labels/krm-labels/cmd/internal/testcluster"
)

const image = "localhost/krm-labels:dev"

// chooseEngine puts a working docker on PATH, and returns the program that builds for it.
func chooseEngine(t *testing.T) string {
	t.Helper()
	works := func(engine string) bool { return exec.Command(engine, "info").Run() == nil }
	if works("docker") {
		return "docker"
	}
	if !works("buildah") {
		testcluster.Lacking(t, "a Docker engine or buildah")
	}
	t.Log("there is no Docker engine, so testdata/docker runs the image with buildah")
	standIn, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", standIn+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return "buildah"
}

func TestImage(t *testing.T) {
	testcluster.Need(t, "make")
	engine := chooseEngine(t)
	newShell(t).run("make", "-C", root, "image", "ENGINE="+engine)

	t.Run("is described and is not root", func(t *testing.T) {
		sh := newShell(t)
		sh.contains(sh.run(engine, "inspect", "--type", "image", image).stdout, `"User": "65534:65534"`, `"org.opencontainers.image.title": "krm-labels"`)
	})
	t.Run("labels a pipe as nobody", func(t *testing.T) {
		sh := withExamples(t)
		for _, user := range [][]string{{"--user", "nobody"}, nil} {
			args := append(append([]string{"run", "--rm", "-i"}, user...), image)
			sh.isRelease(sh.pipe(sh.read("pipe/app.yaml")).run("docker", append(args, versionKey+"=r1", "--include-templates")...).stdout, "r1")
		}
	})
	t.Run("serves kustomize", func(t *testing.T) {
		testcluster.Need(t, "kustomize")
		sh := withExamples(t)
		sh.isRelease(sh.run("kustomize", "build", "--enable-alpha-plugins", "kustomize/container").stdout, "r1")
	})
	t.Run("serves kpt", func(t *testing.T) {
		testcluster.Need(t, "kpt")
		sh := withExamples(t)
		sh.run("kpt", "fn", "render", "kpt")
		sh.isRelease(sh.read("kpt/app.yaml"), "r1")
		sh.contains(sh.run("kpt", "fn", "doc", "--image", image).stdout, "includeVolumeClaimTemplates")
	})
}
