package plan

import (
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/model"
)

// rename gives a label another key in the pairs and expressions of p. It leaves p as it is, with a
// conflict in its note, if the new key is there with another value.
func (d *draft) rename(p *model.Place, old, next string) {
	state := d.states[p.Index]
	// A reader's key may have a source before the label's, which stays.
	renamed := func(key string) (string, bool) {
		if p.LabelKey(key) != old {
			return key, false
		}
		return key[:len(key)-len(old)] + next, true
	}
	for _, pair := range state.Pairs {
		key, applies := renamed(pair.Key)
		if !applies {
			continue
		}
		entry := model.Set{{Key: pair.Key, Value: key}}
		if value, has := state.Pairs.Lookup(key); has && value != pair.Value {
			d.note(p).Conflicts = d.note(p).Conflicts.With(entry)
			return
		}
		d.note(p).Renamed = d.note(p).Renamed.With(entry)
		state.Pairs = state.Pairs.Without(entry.Has).With(model.Set{{Key: key, Value: pair.Value}})
	}
	if len(state.Expressions()) > 0 {
		expressions := slices.Clone(state.Expressions())
		for i := range expressions {
			expressions[i].Key, _ = renamed(expressions[i].Key)
		}
		state = state.WithExpressions(expressions)
	}
	d.states[p.Index] = state
}

// isRenamedAlready reports whether key is what a rule after r renames to at p, and the old key is gone.
// r may clear the way for that rename, but must not remove its result in a second run.
func (d *draft) isRenamedAlready(r *compiled, p *model.Place, key string) (renamed bool) {
	for _, later := range slices.Backward(d.rules) {
		if later == r {
			break
		}
		for _, pair := range later.rename {
			if pair.Value != key || !later.writes(d, p) {
				continue
			}
			if d.pairs(p).Has(pair.Key) {
				return false
			}
			renamed = true
		}
	}
	return renamed
}
