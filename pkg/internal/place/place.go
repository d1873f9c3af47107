package place

import (
	"iter"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// Place is one map of one object, which may not exist yet.
type Place struct {
	*Spec
	Object *Object
	Path   yamledit.Path
	// Before is the input, and After what the run makes of it.
	Before, After State
	// Annotations is the place beside a map of labels, or nil when it is absent and of no use.
	Annotations *Place
	// Details has what only a few places need. The others share an empty one, which saves memory.
	*Details

	line int32
	// Depth counts the steps of Path that exist.
	Depth         int16
	Lock          Lock
	IsAnnotations bool
	// Reached is set when a rule applies here, whether or not that changes anything.
	Reached bool
	// Owned is set on a pod template that its object has a selector for.
	Owned bool
}

// Details is the rest of a Place. Reading it is always safe, and Detail must be called to write.
type Details struct {
	// Fault says why the map can't be read.
	Fault string
	Flaws []Flaw
	// Fields lists the rules whose fields lead here.
	Fields []*FieldRef
	// Revision is the name of a template that is locked while it has one.
	Revision string

	Scope *Scope
	// MatchLabelKeys are keys that the scheduler adds to the selector, which must not have them too.
	MatchLabelKeys []string
	// Templates are those that an own selector must match.
	Templates []*Place
	// Wanted is what the rules would make of a selector that refers to pods, and Kept why they did not.
	Wanted Set
	Kept   string
}

var noDetails = &Details{}

// Detail returns the place's own Details, for writing.
func (p *Place) Detail() *Details {
	if p.Details == noDetails {
		p.Details = &Details{}
	}
	return p.Details
}

// Flaw is an entry that is not a plain string under a key of its own.
type Flaw struct {
	Key       string
	line      int32
	KeyType   yamledit.Type
	ValueType yamledit.Type
	Repeated  bool
	// BarePlaceholder needs quotes when a rule sets it, since it may be filled in with digits.
	BarePlaceholder bool
	// Overwritten is set when a rule gives the key a value, and Quoted when quotes mend the entry.
	Overwritten, Quoted bool
}

// Rewritten reports whether the entry is written again, even if its text stays the same.
func (f Flaw) Rewritten() bool {
	return f.Quoted || f.Overwritten && (f.ValueType != yamledit.String || f.BarePlaceholder)
}

// Changes yields the keys that differ between Before and After.
func (p *Place) Changes() iter.Seq[Change] { return Diff(p.Before.Pairs, p.After.Pairs) }

// KeyChanged reports whether key is one of those that Changes yields.
func (p *Place) KeyChanged(key string) bool {
	before, had := p.Before.Pairs.Lookup(key)
	after, has := p.After.Pairs.Lookup(key)
	return had != has || before != after
}

// InInput reports whether the map exists in the input.
func (p *Place) InInput() bool { return int(p.Depth) == len(p.Path) }

// Changed reports whether After differs from Before.
func (p *Place) Changed() bool { return !p.Before.Equal(p.After) }

// Edited reports whether the text of the map changes.
func (p *Place) Edited() bool {
	return p.Changed() || slices.ContainsFunc(p.Flaws, Flaw.Rewritten)
}

// LabelsPods reports whether the map's pairs end up on pods.
func (p *Place) LabelsPods() bool {
	return !p.IsAnnotations && (p.Role == PodTemplate || p.Role == Metadata && p.Object.Is("", "Pod"))
}

// Refers reports whether p selects pods that are made elsewhere. So does the own selector of a
// workload that has no template, such as a Rollout with workloadRef.
func (p *Place) Refers() bool {
	return p.Role == PodSelector || p.Role == OwnSelector && len(p.Templates) == 0
}

// Finding starts a finding about p.
func (p *Place) Finding(code string) finding.Finding {
	f := p.Object.finding(code, p.line)
	path := p.Path
	if p.IsLabelSelector() && len(p.Before.Pairs)+len(p.After.Pairs) == 0 {
		path = path.Parent()
	}
	f.Field = path.String()
	return f
}

// FlawFinding starts a finding about one entry of p.
func (p *Place) FlawFinding(code string, flaw Flaw) finding.Finding {
	f := p.Object.finding(code, flaw.line)
	f.Field, f.Key = p.Path.String(), flaw.Key
	return f
}
