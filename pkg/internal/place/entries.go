package place

import (
	"regexp"
	"slices"

	"github.com/krm-labels/krm-labels/pkg/internal/rule"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
)

// labelLike tells whether a field's map is one whose values must all be strings.
var labelLike = regexp.MustCompile(`(?i)(labels|annotations|selector)$`)

func (p *Place) readEntries(n *yamledit.Node) {
	entries := yamledit.Entries(n)
	pairs := make([]Pair, 0, len(entries))
	onlyStrings := p.Role != Field || labelLike.MatchString(p.Path.Last())
	for _, entry := range entries {
		key, value := entry.Key.Value, entry.Value
		if yamledit.IsMap(value) || yamledit.IsList(value) {
			if onlyStrings && p.Fault == "" {
				p.line = lineOf(p.Object, entry.Key)
				p.Detail().Fault = "want a single value for " + key + ", got " + yamledit.Describe(value)
			}
			continue
		}
		pairs = append(pairs, Pair{key, yamledit.Text(value)})
		flaw := Flaw{Key: key, Repeated: entry.Repeated}
		if onlyStrings {
			flaw.KeyType, flaw.ValueType = yamledit.TypeOf(entry.Key), yamledit.TypeOf(value)
		}
		flaw.BarePlaceholder = value.Style == 0 && rule.HasPlaceholder(value.Value)
		if flaw != (Flaw{Key: key}) {
			flaw.line = lineOf(p.Object, entry.Key)
			p.Detail().Flaws = append(p.Detail().Flaws, flaw)
		}
	}
	p.Before.Pairs = NewSet(pairs)
}

// readHolder reads what stands beside a LabelSelector.
func (p *Place) readHolder(holder *yamledit.Node) {
	if p.scope != nil {
		if scope := p.scope(holder); scope != nil {
			p.Detail().Scope = scope
		}
	}
	if p.Role != PodSelector {
		return
	}
	if keys := slices.Concat(yamledit.Texts(holder, "matchLabelKeys"), yamledit.Texts(holder, "mismatchLabelKeys")); len(keys) > 0 {
		p.Detail().MatchLabelKeys = keys
	}
}
