package kustomization

import (
	"fmt"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Build returns what `kustomize build dir` prints.
func Build(dir string) ([]byte, error) {
	resources, err := run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, explain(err)
	}
	return resources.AsYaml()
}

func run(files filesys.FileSystem, dir string) (resources resmap.ResMap, err error) {
	defer func() {
		// kustomize panics on some malformed patches.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize crashed: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	return krusty.MakeKustomizer(options).Run(files, dir)
}

var (
	pluginRefusal = regexp.MustCompile(`unable to load external plugin '([^']*)'`)
	// kustomize tries each resource as a file first, and repeats that failure for every folder on the way.
	triedAsFile = regexp.MustCompile(`accumulating resources: accumulation err='accumulating resources from '[^']*': '[^']*' must resolve to a file': `)
)

// explain names the flag with which kustomize itself would build. It has no typed errors.
func explain(err error) error {
	const advice = "Pipe `kustomize build %s` in instead"
	text := strings.Join(strings.Fields(triedAsFile.ReplaceAllString(err.Error(), "")), " ")
	if plugin := pluginRefusal.FindStringSubmatch(text); plugin != nil {
		return fmt.Errorf("it needs the plugin %s, and -k runs none. "+advice, plugin[1], "--enable-alpha-plugins --enable-exec")
	}
	switch {
	case strings.Contains(text, "must specify --enable-helm"):
		return fmt.Errorf("it has helmCharts, and -k runs no Helm. "+advice, "--enable-helm")
	case strings.Contains(text, "security; file"):
		return fmt.Errorf("%s. "+advice, text, "--load-restrictor LoadRestrictionsNone")
	}
	return fmt.Errorf("it does not build: %s", text)
}
