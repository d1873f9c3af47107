package kinds

import (
	"fmt"

	"github.com/krm-labels/krm-labels/pkg/config"
	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/rule"
)

// Validate finds the entries that switch off nothing in a kind whose places are known, since a
// misspelt one would leave its place on. It takes a config that is otherwise valid.
func Validate(c config.Config) []finding.Finding {
	var findings []finding.Finding
	t := NewTable(config.Config{})
	for i, p := range c.Places {
		if t.teach(p, i+1) {
			continue
		}
		var paths []string
		for _, s := range rows()[KindOf(p)] {
			if s.Role != Metadata && s.Role != KeyName && !s.KeepsSpelling {
				paths = append(paths, s.Spelling)
			}
		}
		if len(paths) > 0 {
			findings = append(findings, finding.Finding{
				Severity: finding.SeverityError, Field: fmt.Sprintf("places[%d].path", i),
				Message: fmt.Sprintf("a %s has no place at %s to switch off", p.Kind, p.Path), Fix: rule.Suggest(p.Path, paths),
			})
		}
	}
	return findings
}
