package migrate

import (
	"bytes"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/krm-labels/krm-labels/pkg/labels"
)

// causes names what in a kustomization is known to make the builds differ. All of it comes of one
// thing: a transformer runs later than labels: does.
func causes(k types.Kustomization) []string {
	var found []string
	if len(k.Replacements) > 0 {
		found = append(found, "replacements run after labels: but before a transformer, so one that reads a label gets none or a stale "+
			"one, one that selects by it stops matching, and what one writes to it is overwritten. Move them to an overlay around this folder")
	}
	if len(k.PatchesJson6902) > 0 { //nolint:staticcheck // Users still have it.
		found = append(found, "patchesJson6902 run after labels: but before a transformer, which overwrites what they do to a label. "+
			"Move them to an overlay around this folder")
	}
	if slices.Contains(k.BuildMetadata, types.TransformerAnnotations) {
		found = append(found, "buildMetadata has transformerAnnotations, which record each transformer by name. Take it out while you migrate")
	}
	if len(found) == 0 {
		found = append(found, "no config was found that gives these objects what kustomize gave them. Quote any label that is not text, or finish the config by hand")
	}
	return found
}

func warnings(d *draft, build []byte, image string) []string {
	list := releaseKeys(d, build)
	if len(d.forced) > 0 {
		list = append(list, "kustomize put labels in selectors of "+strings.Join(d.forced, ", ")+", which krm-labels would leave alone. "+
			"Rules with fields keep them as they are; check that this was ever meant")
	}
	lacksClaims := func(r *draftRule) bool { return r.IncludeTemplates != nil && !r.IncludeVolumeClaimTemplates }
	if slices.ContainsFunc(d.rules, lacksClaims) && bytes.Contains(build, []byte("\n  volumeClaimTemplates:")) {
		list = append(list, "includeTemplates wrote claim templates up to kustomize 5.8.1, and this build did not. If an older kustomize or "+
			"kubectl rendered what is live, migrate with that kustomize on PATH, or run `krm-labels check --baseline LIVE` before you apply")
	}
	if image != "" {
		list = append(list, "build with --enable-alpha-plugins. The builds that were compared ran this program, not the image")
	} else {
		list = append(list, "build with both --enable-alpha-plugins and --enable-exec. With only the first, as in `kubectl kustomize`, "+
			"kustomize skips the function in silence and the labels are missing")
		if _, err := exec.LookPath(program); err != nil {
			list = append(list, program+" is not on PATH, where the config looks for it")
		}
	}
	return append(list,
		"Flux builds with plugins disabled and can't run this. Render in CI, or keep labels: and use `krm-labels pin --format patches`",
		"`kustomize edit add label` and `kustomize edit set label` will still exit 0, but the config's value wins. Edit the config instead")
}

// releaseKeys points out the config's keys that change with a release and sit in immutable places.
func releaseKeys(d *draft, build []byte) []string {
	// Errors in the build are the same before and after, and no matter of the migration.
	report, _ := labels.Check(labels.Config{}, nil, []labels.File{{Data: build}}, labels.Options{})
	places := map[string][]string{}
	for _, f := range report.Findings {
		sets := func(r *draftRule) bool { _, has := r.Pairs[f.Key]; return has }
		if f.Code == "immutable-place" && slices.ContainsFunc(d.rules, sets) {
			places[f.Key] = append(places[f.Key], f.Object.String()+" "+f.Field)
		}
	}
	var list []string
	for _, key := range slices.Sorted(maps.Keys(places)) {
		where := places[key][0]
		if more := len(places[key]) - 1; more > 0 {
			where += fmt.Sprintf(" and %d more", more)
		}
		list = append(list, fmt.Sprintf("%s changes between releases but sits in an immutable place (%s), so its next value is refused. "+
			"To free it, move it to a rule with only includeTemplates, and hold the live value with `krm-labels pin --baseline LIVE` "+
			"or recreate the object once [immutable-place]", key, where))
	}
	return list
}
