package move

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/krm-labels/krm-labels/pkg/finding"
)

func number(u *unstructured.Unstructured, fields ...string) int64 {
	n, _, _ := unstructured.NestedInt64(u.Object, fields...)
	return n
}

// Unsettled says what a workload's status lacks for all its pods to be up to date and available, or returns "".
func Unsettled(u *unstructured.Unstructured) string {
	status := func(field string) int64 { return number(u, "status", field) }
	want, all, updated, available := number(u, "spec", "replicas"), status("replicas"), status("updatedReplicas"), status("availableReplicas")
	if KeyOf(u).GroupKind == DaemonSet {
		want, all, updated, available = status("desiredNumberScheduled"), status("currentNumberScheduled"), status("updatedNumberScheduled"), status("numberAvailable")
	}
	switch {
	case status("observedGeneration") < u.GetGeneration():
		return "its controller has not seen the last change"
	case updated < want:
		return fmt.Sprintf("%d of %d pods are up to date", updated, want)
	case all > want:
		return fmt.Sprintf("%d pods run where %d should", all, want)
	case available < want:
		return fmt.Sprintf("%d of %d pods are available", available, want)
	}
	return ""
}

// Ended reports whether the object is a Pod or a Job that will not run again.
func Ended(u *unstructured.Unstructured) bool {
	switch KeyOf(u).GroupKind {
	case Pod:
		phase := lookup(u.Object, keyPath("status", "phase"))
		return phase == "Succeeded" || phase == "Failed"
	case Job:
		conditions, _ := lookup(u.Object, keyPath("status", "conditions")).([]any)
		return slices.ContainsFunc(conditions, func(condition any) bool {
			kind := lookup(condition, keyPath("type"))
			return (kind == "Complete" || kind == "Failed") && lookup(condition, keyPath("status")) == "True"
		})
	}
	return false
}

// judgeObjects refuses the objects that the writes can't be carried out on safely.
func (w *world) judgeObjects(steps []Step, options Options) (refusals, notes []finding.Finding) {
	type work struct{ rolls, recreates bool }
	works := map[Key]work{}
	for _, step := range steps {
		for _, write := range step.Writes {
			old := works[write.Object.Key]
			works[write.Object.Key] = work{old.rolls || write.Rolls, old.recreates || write.Recreate != nil}
		}
	}
	for _, t := range w.targets {
		work, written := works[t.Key]
		if !written {
			continue
		}
		message, fix := t.whyNotWritable(options)
		if message == "" && t.Key.Recreatable() && (work.rolls || work.recreates) {
			message, fix = t.whyNotMovable(work.rolls, work.recreates, options)
		}
		if message != "" {
			refusals = append(refusals, t.finding(nil, message, fix))
		}
		if work.rolls && t.Key.GroupKind == StatefulSet && number(t.Unstructured, "spec", "replicas") == 1 {
			notes = append(notes, note(t.finding(nil, "it has one pod, which is down while it restarts, as in any rollout", "")))
		}
	}
	return refusals, notes
}

func (t *target) whyNotWritable(options Options) (message, fix string) {
	owner, controlled := t.controller()
	switch syncer := syncedBy(t.Object); {
	case t.GetDeletionTimestamp() != nil:
		return "it is being deleted", "Wait until it is gone"
	case controlled:
		return fmt.Sprintf("it is controlled by %s, which would put it back", owner), "Change the labels there"
	case syncer != "" && !options.SyncSuspended:
		return syncer + " would put it back", "Suspend its sync, and say so with --sync-suspended"
	}
	return "", ""
}

func (t *target) whyNotMovable(rolls, recreates bool, options Options) (message, fix string) {
	strategy := cmp.Or(t.text("spec", "strategy", "type"), t.text("spec", "updateStrategy", "type"))
	partition := number(t.Unstructured, "spec", "updateStrategy", "rollingUpdate", "partition")
	switch unsettled := Unsettled(t.Unstructured); {
	case lookup(t.Object.Object, keyPath("spec", "paused")) == true:
		return "it is paused", "Resume it with kubectl rollout resume"
	case rolls && strategy == "OnDelete":
		return "its pods need new labels, and with the strategy OnDelete it never replaces them by itself", "Use RollingUpdate for the move"
	case rolls && partition > 0:
		return fmt.Sprintf("its pods need new labels, and partition %d holds some back", partition), "Set the partition to 0 for the move"
	case rolls && strategy == "Recreate" && number(t.Unstructured, "spec", "replicas") > 0:
		return "its pods need new labels, and the strategy Recreate stops them all at once", "Use RollingUpdate for the move, or scale it to 0 if it may be down"
	case recreates && len(t.GetFinalizers()) > 0:
		return "deleting it would set off the finalizer " + strings.Join(t.GetFinalizers(), ", "), "Remove that for the move"
	case unsettled != "" && !options.Started[t.Key]:
		return "it is not healthy: " + unsettled, "Wait for it or mend it first; see kubectl rollout status"
	}
	return "", ""
}
