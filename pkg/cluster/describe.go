package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/move"
)

// String lists the steps, for people to read.
func (m *Move) String() string {
	var lines []string
	add := func(format string, args ...any) {
		lines = append(lines, finding.Escaped(finding.Finding{Message: fmt.Sprintf(format, args...)}).Message+"\n")
	}
	if len(m.started) > 0 {
		add("An earlier move is unfinished. This one waits for its rollouts, and does the rest.")
	}
	for _, c := range m.stored {
		add("  %s: finish creating it again, from ConfigMap %s", c.key(), c.configMap.Name)
	}
	var rollouts, recreates int
	for i, step := range m.plan.Steps {
		add("%d. %s", i+1, step.Title)
		for _, write := range step.Writes {
			add("  %s: %s", write.Object.Key, action(write))
			for _, c := range write.Changes {
				add("    %s: %s", c.Place.Path, difference(c))
			}
			if write.Recreate != nil {
				recreates++
			} else if write.Rolls && write.Object.Key.Recreatable() {
				rollouts++
			}
		}
	}
	add("Steps: %d. Rollouts: %d. Workloads created again: %d.", len(m.plan.Steps), rollouts, recreates)
	return strings.Join(lines, "")
}

func action(write *move.Write) string {
	switch {
	case write.Recreate != nil && len(write.Recreate.Claims) > 0:
		return "create again and relabel its claims; its pods keep running"
	case write.Recreate != nil:
		return "create again; its pods keep running"
	case write.Rolls && write.Object.Key.Recreatable():
		return "roll out"
	case write.Rolls:
		return "update, and wait for its running Jobs"
	}
	return "update"
}

// difference gives a selector whole, and of labels only those that change.
func difference(c move.Change) string {
	if role := c.Place.Role; role == move.OwnSelector || role == move.Selector || role == move.KeyName {
		return c.From.String() + " -> " + c.To.String()
	}
	var parts []string
	for _, side := range []struct {
		sign        string
		pairs, less map[string]string
	}{{"-", c.From.Pairs, c.To.Pairs}, {"+", c.To.Pairs, c.From.Pairs}} {
		for _, key := range slices.Sorted(maps.Keys(side.pairs)) {
			if other, has := side.less[key]; !has || other != side.pairs[key] {
				parts = append(parts, side.sign+key+"="+side.pairs[key])
			}
		}
	}
	return strings.Join(parts, " ")
}
