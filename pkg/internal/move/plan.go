package move

import (
	"fmt"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/finding"
)

// Options say which refusals the user has lifted.
type Options struct {
	// SyncSuspended says that Flux and Argo CD will not put objects back.
	SyncSuspended bool
	// MayLose lets a reader lose what it selects.
	MayLose bool
	// Started has the workloads of a move that is under way, whose rollouts are waited for and not refused.
	Started map[Key]bool
}

// Plan is the steps of a move.
type Plan struct {
	Steps []Step
	// Notes are infos about what is left to the user's deploy, and about pods that have no stand-in while they restart.
	Notes []finding.Finding
}

// world is the live objects as subjects and readers.
type world struct {
	targets  []*target
	byKey    map[Key]*target
	subjects []*subject
	readers  []*reader
	// templates has the pods of each workload.
	templates map[*target]*subject
}

// New plans the move of the live objects to the labels of the manifests. The error has every reason to refuse.
func New(live, manifests []*Object, options Options) (*Plan, error) {
	w, refusals := newWorld(live, manifests, options.Started)
	if len(refusals) == 0 {
		refusals = w.unfinishedRollouts()
	}
	if len(refusals) == 0 && !options.MayLose {
		refusals = w.losses()
	}
	if len(refusals) == 0 {
		refusals = w.route()
	}
	plan := &Plan{}
	if len(refusals) == 0 {
		plan.Steps, refusals = w.steps()
	}
	if len(refusals) == 0 {
		refusals, plan.Notes = w.judgeObjects(plan.Steps, options)
	}
	if len(refusals) > 0 {
		return nil, &finding.Error{Findings: refusals}
	}
	plan.Notes = append(plan.Notes, w.leftToDeploy()...)
	return plan, nil
}

func newWorld(live, manifests []*Object, started map[Key]bool) (w *world, errs []finding.Finding) {
	w = &world{byKey: map[Key]*target{}, templates: map[*target]*subject{}}
	for _, o := range live {
		w.byKey[o.Key] = &target{Object: o}
		w.targets = append(w.targets, w.byKey[o.Key])
	}
	for _, manifest := range manifests {
		switch t := w.byKey[manifest.Key]; {
		case t == nil:
		case manifest.IsPatch:
			errs = append(errs, t.finding(nil, "the manifests have a patch for it, which lacks most of its labels", "Give what you deploy, with -k DIR"))
		case t.manifest == nil:
			t.manifest = manifest
			errs = append(errs, t.compare()...)
		case !covers(t.manifest.Object, manifest.Object) || !covers(manifest.Object, t.manifest.Object):
			errs = append(errs, t.finding(nil, "the manifests have it twice, and differently", "Give what you deploy, such as -k DIR for a kustomization"))
		}
	}
	w.addReaders()
	w.addSubjects(started)
	w.link()
	return w, errs
}

// unfinishedRollouts refuses a new selector that fits a workload's template, but not a pod that still runs and that the old one selects.
func (w *world) unfinishedRollouts() (refusals []finding.Finding) {
	refused := map[*subject]bool{}
	for _, r := range w.readers {
		for _, pod := range r.subjects {
			template, m := pod.template, pod.members[0]
			if template != nil && !refused[template] && r.before[m] && !r.after[m] && r.final.Matches(template.final) {
				refused[template] = true
				refusals = append(refusals, template.target.finding(nil,
					fmt.Sprintf("its pod %s still has the labels of an earlier template, and %s would stop selecting it", pod.target.Key.Name, r.target.Key),
					"Finish its rollout first"))
			}
		}
	}
	return refusals
}

// losses refuses a reader that the move would take something from by mistake: one that it does not move, or that is left with nothing.
func (w *world) losses() (refusals []finding.Finding) {
	for _, r := range w.readers {
		var lost []*subject
		keepsSome := false
		for _, s := range r.subjects {
			keepsSome = keepsSome || slices.ContainsFunc(s.members, func(m *member) bool { return r.after[m] })
			if r.needs(s) && slices.ContainsFunc(s.members, func(m *member) bool { return r.before[m] && !r.after[m] }) {
				lost = append(lost, s)
			}
		}
		reason, isLeft := r.target.left[r.place]
		if len(lost) == 0 || r.target.manifest != nil && !isLeft && keepsSome {
			continue
		}
		f := r.target.finding(r.place, fmt.Sprintf("%s would no longer select %s", r.final, lost[0].name()), "Give it a selector that fits the new labels")
		switch podsLeft := lost[0].target.left[lost[0].place]; {
		case r.target.manifest == nil:
			f.Message += ", and the manifests lack it"
			f.Fix = "Add it to them with a selector that fits the new labels, or keep the labels that it needs"
		case isLeft:
			f.Message += ", and stays as it is because " + reason
			f.Fix = "Deploy that other change first, or keep the labels that it needs"
		case podsLeft != "":
			f.Message += ", whose labels stay as they are because " + podsLeft
			f.Fix = "First deploy it with the new labels beside the old ones"
		}
		f.Code = finding.SelectorLosesPods
		refusals = append(refusals, f)
	}
	return refusals
}

// leftToDeploy notes the places that differ from the manifests and stay.
func (w *world) leftToDeploy() (notes []finding.Finding) {
	for _, t := range w.targets {
		for _, p := range t.Places {
			if reason := t.left[p]; reason != "" && reason != noSuchField && !t.manifest.MadeAnew && !p.Immutable {
				notes = append(notes, note(t.finding(p, "left to your deploy, because "+reason, "")))
			}
		}
	}
	return notes
}

func note(f finding.Finding) finding.Finding {
	f.Severity = finding.SeverityInfo
	return f
}
