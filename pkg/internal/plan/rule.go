package plan

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/config"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
	"github.com/krm-labels/krm-labels/pkg/internal/rule"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// compiled is a rule with its defaults resolved and its patterns parsed.
type compiled struct {
	rule.Switches
	index         int
	ofAnnotations bool

	pairs place.Set
	// sources maps a label's key to that of its annotation.
	sources             place.Set
	remove              rule.Patterns
	removes             bool
	overwrite, sanitize bool
	targets, exclude    []target
	ignore              []string
}

func compile(r config.Rule, index int, ofAnnotations bool) *compiled {
	c := &compiled{
		Switches: rule.SwitchesOf(r), index: index, ofAnnotations: ofAnnotations,
		pairs: setOf(r.Pairs), sources: setOf(r.FromAnnotations),
		remove: rule.NewPatterns(r.Remove), removes: len(r.Remove) > 0,
		overwrite: r.Overwrite == nil || *r.Overwrite, sanitize: r.Sanitize,
		targets: compileTargets(r.Targets), exclude: compileTargets(r.Exclude), ignore: r.Ignore,
	}
	for i := range c.pairs {
		c.pairs[i].Value = c.legal(c.pairs[i].Value)
	}
	return c
}

func setOf(pairs map[string]string) place.Set {
	list := make([]place.Pair, 0, len(pairs))
	for key, value := range pairs {
		list = append(list, place.Pair{Key: key, Value: value})
	}
	return place.NewSet(list)
}

func (r *compiled) legal(value string) string {
	if r.sanitize {
		return rule.Sanitize(value)
	}
	return value
}

func (r *compiled) ignores(code string) bool { return slices.Contains(r.ignore, code) }

func (r *compiled) mentions(key string) bool {
	return r.pairs.Has(key) || r.sources.Has(key) || r.remove.Match(key)
}

// fieldAt reports whether a field of r leads to p, and whether it can write there as things stand.
func (r *compiled) fieldAt(p *place.Place) (leads, writes bool) {
	for _, f := range p.Fields {
		if f.OfAnnotations == r.ofAnnotations && f.Rule == r.index {
			leads, writes = true, writes || f.Creates || p.InInput() || p.Fault != "" || len(p.After.Pairs) > 0
		}
	}
	return leads, writes
}

// writes reports whether r changes p without regard to other objects.
func (r *compiled) writes(p *place.Place) bool {
	if _, writes := r.fieldAt(p); writes {
		return true
	}
	if p.Off || p.IsAnnotations != r.ofAnnotations {
		return false
	}
	switch p.Role {
	case place.Metadata:
		return r.Metadata
	case place.PodTemplate, place.JobTemplate:
		return r.Templates
	case place.ClaimTemplate:
		return r.Claims
	case place.OwnSelector:
		return r.Selectors && !p.Refers() && takesPairs(p)
	}
	return false
}

// wishesOn reports whether r would change p if its pods change alike.
func (r *compiled) wishesOn(p *place.Place) bool { return r.Selectors && p.Refers() && !p.Off }

// takesPairs is false where the server would refuse the selector, or fills it in itself.
func takesPairs(selector *place.Place) bool {
	o := selector.Object
	if o.Is("batch", "Job") && !o.ManualSelector {
		return false
	}
	return o.ID.APIVersion == "apps/v1" || !selector.Before.Empty()
}

// apply reports whether r was held back, by overwrite: false or by a field whose map is missing.
func (r *compiled) apply(o *place.Object) (heldBack bool) {
	kept := r.keptKeys(o)
	for _, p := range o.Places {
		writes := r.writes(p)
		if !writes {
			leads, _ := r.fieldAt(p)
			if heldBack = heldBack || leads; !r.wishesOn(p) {
				continue
			}
		}
		sets := r.pairs.With(r.copies(p))
		pairs := sets.Without(kept.Has)
		change := func(set place.Set) place.Set {
			if r.removes {
				set = set.Without(func(key string) bool {
					return r.remove.Match(key) && !sets.Has(key) && !kept.Has(key) && (!p.IsAnnotations || r.remove.MayTakeAnnotation(key))
				})
			}
			return set.With(pairs)
		}
		if p.Refers() {
			if !p.Reached {
				p.Detail().Wanted = p.After.Pairs
			}
			p.Wanted = change(p.Wanted)
		}
		if p.Reached = true; writes && p.Fault == "" {
			p.After.Pairs = change(p.After.Pairs)
			for i := range p.Flaws {
				p.Flaws[i].Overwritten = p.Flaws[i].Overwritten || pairs.Has(p.Flaws[i].Key)
			}
		}
	}
	return heldBack || len(kept) > 0
}

// keptKeys returns the keys of r that o has in any of its own places, if r may not overwrite.
func (r *compiled) keptKeys(o *place.Object) place.Set {
	if r.overwrite {
		return nil
	}
	return r.pairs.With(r.sources).Without(func(key string) bool {
		return !slices.ContainsFunc(o.Places, func(p *place.Place) bool {
			isOwn := p.Role != place.PodSelector && p.Role != place.OtherSelector && p.Role != place.Field &&
				p.IsAnnotations == r.ofAnnotations
			byField, _ := r.fieldAt(p)
			return (isOwn || byField) && p.After.Pairs.Has(key)
		})
	})
}

// copies returns the labels that p takes from the annotations beside it.
func (r *compiled) copies(p *place.Place) place.Set {
	if p.Annotations == nil {
		return nil
	}
	var copied place.Set
	for _, source := range r.sources {
		value, has := p.Annotations.After.Pairs.Lookup(source.Value)
		isNull := slices.ContainsFunc(p.Annotations.Flaws, func(f place.Flaw) bool {
			return f.Key == source.Value && f.ValueType == yamledit.Null && !f.Overwritten
		})
		if has && !isNull {
			copied = append(copied, place.Pair{Key: source.Key, Value: r.legal(value)})
		}
	}
	return copied
}
