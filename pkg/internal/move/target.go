package move

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

const noSuchField = "the manifest has no such field"

// target is a live object with what the move makes of it.
type target struct {
	*Object
	// manifest is nil for an object that is only live.
	manifest *Object
	deployer Deployer
	// final has the places that change.
	final map[*Place]Value
	// left says why a place stays as it is although the manifest has another value, or may have.
	left map[*Place]string
}

func (t *target) finalOf(p *Place) Value {
	if v, changes := t.final[p]; changes {
		return v
	}
	return p.Get(t.Object.Object)
}

// compare fills final and left, and returns an error for each value that can't be written.
func (t *target) compare() (errs []finding.Finding) {
	t.deployer, t.final, t.left = deployerOf(t.Object, t.manifest), map[*Place]Value{}, map[*Place]string{}
	twins := map[string]*Place{}
	for _, p := range t.manifest.Places {
		twins[p.Path.ByName()] = p
	}
	for _, p := range t.Places {
		twin := twins[p.Path.ByName()]
		if twin == nil {
			t.left[p] = noSuchField
			continue
		}
		live, final := p.Get(t.Object.Object), twin.Get(t.manifest.Object)
		if p.Role != KeyName && !final.Equal(live) {
			final.Pairs = labels.Merge(foreign(t.Object, p, t.deployer), final.Pairs)
		}
		if final.Equal(live) {
			continue
		}
		if reason := t.whyLeft(p); reason != "" {
			t.left[p] = reason
			continue
		}
		t.final[p] = final
		if key, found := twin.nonString(t.manifest.Object); found {
			errs = append(errs, t.finding(p, fmt.Sprintf("the value of %s is not a string", key), "Put it in quotes"))
		}
	}
	return errs
}

// whyLeft returns the reason to leave a place to the user's deploy, or "".
func (t *target) whyLeft(p *Place) string {
	switch followsPods := t.Key.Recreatable() || t.Key.GroupKind == CronJob; {
	case t.Key.GroupKind == Pod:
		return "move never edits a Pod"
	case t.manifest.MadeAnew && !followsPods && t.has(PodTemplate):
		return "each deploy creates the object anew"
	case !followsPods && (p.Immutable || p.Role == OwnSelector && t.has(PodTemplate) || t.inPods(p)):
		return "move can't roll out a " + t.Key.Kind
	case p.Role == Selector && p.Selects == "" && t.inPods(p):
		return "it selects nodes, whose labels don't change"
	case !t.sameList(p):
		return "its list differs from the manifest's in more than labels"
	}
	return ""
}

// sameList reports whether the list around a place has the same elements, labels aside, in the manifest. Elements
// with no name are paired by position, and an inserted rule would otherwise get the selector of another.
func (t *target) sameList(p *Place) bool {
	at := slices.IndexFunc(p.Path, func(step yamledit.Step) bool { return step.IsElement && step.Key == "" })
	if at < 0 {
		return true
	}
	list := p.Path[:at]
	strip := func(o *Object) (any, map[string]bool) {
		content, paths := runtime.DeepCopyJSON(o.Object), map[string]bool{}
		for _, inner := range o.Places {
			if prefix := inner.Path[:min(at, len(inner.Path))]; prefix.ByName() == list.ByName() {
				paths[inner.Path.ByName()] = true
				store(content, inner.Path, "")
			}
		}
		return lookup(content, list), paths
	}
	live, livePaths := strip(t.Object)
	manifest, manifestPaths := strip(t.manifest)
	return maps.Equal(livePaths, manifestPaths) && covers(live, manifest)
}

// covers reports whether live has all that the manifest sets. It may have more, since the server adds defaults.
func covers(live, manifest any) bool {
	switch manifest := manifest.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, value := range manifest {
			if !covers(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := live.([]any)
		return slices.EqualFunc(list, manifest, covers)
	}
	return fmt.Sprint(live) == fmt.Sprint(manifest)
}
