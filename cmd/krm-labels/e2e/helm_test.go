package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestHelmPostRenderer(t *testing.T) {
	need(t, "helm")
	sh := withExamples(t)
	for _, home := range []string{"HELM_DATA_HOME", "HELM_CONFIG_HOME", "HELM_CACHE_HOME", "KUBECONFIG"} {
		sh.env = append(sh.env, home+"="+filepath.Join(sh.dir, home))
	}
	sh.run("helm", "plugin", "install", "./helm/plugin")
	template := []string{"template", "db", "./helm/chart", "--post-renderer", "krm-labels"}

	out := sh.run("helm", append(template, "--post-renderer-args=--config=pipe/labels.yaml", "--post-renderer-args=--strict")...).stdout
	sh.isRelease(out, "r1")
	sh.equal(object{versionKey: "r1"}, sh.field(out, "Job", podLabels))

	sh.write("strip.yaml", "apiVersion: krm-labels/v1\nkind: Labels\nannotations:\n- remove: ['*.helm.sh/*']\n")
	out = sh.run("helm", append(template, "--post-renderer-args=--config=strip.yaml")...).stdout
	sh.contains(out, "# Source: db/templates/app.yaml", "# Source: db/templates/hook.yaml")

	// The docs' way to see the reason for a failure.
	failed := sh.exits(1, "helm", append(template, "--post-renderer-args=app=other", "--post-renderer-args=--include-templates")...)
	sh.equal(false, strings.Contains(failed.stderr, "selector-mismatch"))
	plain := sh.run("helm", template[:3]...).stdout
	sh.contains(sh.pipe(plain).exits(1, "krm-labels", "app=other", "--include-templates").stderr, "[selector-mismatch]")
}
