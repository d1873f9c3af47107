package e2e

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// labelled lists the paths of the maps that hold the key.
func labelled(value any, path, key string) (paths []string) {
	list, _ := value.([]any)
	for _, item := range list {
		paths = append(paths, labelled(item, path, key)...)
	}
	o, _ := value.(object)
	for name, inner := range o {
		if name == key {
			paths = append(paths, path)
		}
		paths = append(paths, labelled(inner, path+"/"+name, key)...)
	}
	slices.Sort(paths)
	return paths
}

// The CRDs are other projects' work and are not in this repository. KRM_LABELS_CRDS names a
// folder with a crd.yaml and a sample.yaml in each of its folders.
func TestLabelsInCustomKindsAreStoredNotPruned(t *testing.T) {
	folders, _ := filepath.Glob(filepath.Join(os.Getenv("KRM_LABELS_CRDS"), "*", "crd.yaml"))
	if len(folders) == 0 {
		t.Skip("skipped, since KRM_LABELS_CRDS names no folder of CRDs")
	}
	const own, pods, selector = "/metadata/labels", "/spec/template/metadata/labels", "/spec/selector/matchLabels"
	const claims = "/spec/volumeClaimTemplates/metadata/labels"
	// added gives each sample the claim templates that it lacks.
	claim := "{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}"
	kinds := map[string]struct {
		added string
		want  []string
	}{
		"Rollout":        {"", []string{own, selector, pods}},
		"CloneSet":       {"volumeClaimTemplates: [" + claim + "]", []string{own, selector, pods, claims}},
		"StatefulSet":    {"volumeClaimTemplates: [" + claim + "]", []string{own, selector, pods, claims}},
		"Prometheus":     {"storage: {volumeClaimTemplate: " + claim + "}", []string{own, "/spec/podMetadata/labels", "/spec/storage/volumeClaimTemplate/metadata/labels"}},
		"KafkaNodePool":  {"", []string{own, "/spec/template/persistentVolumeClaim/metadata/labels", "/spec/template/pod/metadata/labels"}},
		"SidecarSet":     {"", []string{own}},
		"Cluster":        {"", []string{own}},
		"ServiceMonitor": {"", []string{own}},
	}
	for _, crd := range folders {
		t.Run(filepath.Base(filepath.Dir(crd)), func(t *testing.T) {
			sh, c := newShell(t), newCluster(t)
			definition := sh.run("kubectl", c.with("create", "-f", crd, "-o", "json")...).stdout
			sh.run("kubectl", c.with("wait", "--for", "condition=Established", "-f", crd)...)
			kind := sh.field(definition, "CustomResourceDefinition", "spec.names.kind").(string)

			samples := sh.objects(sh.run("cat", filepath.Join(filepath.Dir(crd), "sample.yaml")).stdout)
			sample := samples[slices.IndexFunc(samples, func(o object) bool { return o["kind"] == kind })]
			delete(sample["metadata"].(object), "namespace")
			spec := sample["spec"].(object)
			if err := yaml.Unmarshal([]byte(kinds[kind].added), &spec); err != nil {
				t.Fatal(err)
			}
			text, err := yaml.Marshal(sample)
			if err != nil {
				t.Fatal(err)
			}
			out := sh.pipe(string(text)).run("krm-labels", "probe=x", "--include-selectors", "--include-volume-claim-templates").stdout
			c.accepts(sh, out, "--server-side", "--validate=strict")
			if stored := labelled(sh.objects(c.get(sh, out))[0]["items"], "", "probe"); !reflect.DeepEqual(kinds[kind].want, stored) {
				t.Errorf("stored at %s, want %s", strings.Join(stored, " "), strings.Join(kinds[kind].want, " "))
			}
		})
	}
}
