// Package plan turns rules and places into edits. It does no I/O.
//
// A plan works on the places' After states: Apply on one object's own places, and Follow on the
// selectors that refer to other objects' pods. Submit then reads the edits off Before and After.
package plan

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/config"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
	"github.com/krm-labels/krm-labels/pkg/internal/rule"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// Plan is a config made ready to run. It is safe for concurrent use.
type Plan struct {
	// rules has the annotation rules first, so that labels can be copied from their result.
	rules []*compiled
}

// New takes a valid config.
func New(cfg config.Config) *Plan {
	p := &Plan{}
	for i, r := range cfg.Annotations {
		p.rules = append(p.rules, compile(r, i, true))
	}
	for i, r := range cfg.Labels {
		p.rules = append(p.rules, compile(r, i, false))
	}
	return p
}

// Apply runs the rules on the places of o, and notes what they want of its referring selectors.
func (p *Plan) Apply(o *place.Object) {
	var rules []*compiled
	for _, r := range p.rules {
		if r.picks(o) {
			rules = append(rules, r)
		}
	}
	if o.Targeted = len(rules) > 0; !o.Targeted {
		return
	}
	// A later rule may take away what held an earlier one back. Going round again gives now what
	// a second run would give.
	for range rules {
		again := false
		for i, r := range rules {
			again = r.apply(o) && i < len(rules)-1 || again
		}
		if !again {
			break
		}
	}
	for _, at := range o.Places {
		repair(at)
	}
}

// repair marks the unquoted entries that get quotes, the one edit that needs no switch.
func repair(p *place.Place) {
	if p.Fault != "" || p.Off && p.Object.Is("", "Pod") && !p.Reached {
		return
	}
	for i := range p.Flaws {
		flaw := &p.Flaws[i]
		if !p.After.Pairs.Has(flaw.Key) || p.IsAnnotations && rule.IsRunnerAnnotation(flaw.Key) {
			continue
		}
		switch {
		case flaw.ValueType == yamledit.Number && p.Object.Runner == place.Kustomize:
			// The number is no longer the text that was typed.
		case flaw.KeyType != yamledit.String:
			flaw.Quoted = true
		default:
			flaw.Quoted = !flaw.Overwritten && flaw.ValueType != yamledit.String && flaw.ValueType != yamledit.Null
		}
	}
}

// Ignores reports whether the rule behind a key's change drops the code. Where no rule changed
// the key, any rule that picks the object can.
func (p *Plan) Ignores(code string, at *place.Place, key string) bool {
	if !slices.ContainsFunc(p.rules, func(r *compiled) bool { return r.ignores(code) }) {
		return false
	}
	anyPicker := false
	for _, r := range slices.Backward(p.rules) {
		if !r.picks(at.Object) {
			continue
		}
		if (r.writes(at) || r.wishesOn(at)) && r.mentions(key) {
			return r.ignores(code)
		}
		anyPicker = anyPicker || r.ignores(code)
	}
	return anyPicker
}
