// Package check turns the Before and After of places into findings. It does no I/O.
package check

import (
	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/baseline"
	"github.com/krm-labels/krm-labels/pkg/internal/match"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// Options says what to keep of the findings.
type Options struct {
	// Verbose gives each info a finding of its own instead of a total.
	Verbose bool
	// Ignores reports whether a warning that comes of the key at a place is to be dropped.
	Ignores func(code string, at *place.Place, key string) bool
}

// checker holds one pass over the objects.
type checker struct {
	report
	objects       []*place.Object
	before, after *match.Index
	// standing also reports what was there already, and not only what a change caused.
	standing bool
	// byRules is set when the change is the work of rules, so that advice can name their fields.
	byRules bool
	// The same pairs, keys and selections come again and again, so conclusions are remembered.
	legal       map[place.Pair]bool
	releaseKeys map[string]bool
	workloads   match.Memo[*match.Selection, []*place.Place]
	rivals      match.Memo[overlapQuestion, []*place.Place]
}

func newChecker(objects []*place.Object, sides match.Sides, options Options, standing bool) *checker {
	return &checker{
		report:  report{Options: options, totals: map[string]int{}},
		objects: objects, standing: standing, legal: map[place.Pair]bool{}, releaseKeys: map[string]bool{},
		before: sides.Before, after: sides.After,
	}
}

// Transformed reports what the rules caused. unmatched names the target lists that matched nothing.
func Transformed(objects []*place.Object, sides match.Sides, unmatched []string, options Options) []finding.Finding {
	c := newChecker(objects, sides, options, false)
	c.byRules = true
	for _, field := range unmatched {
		f := finding.Finding{Code: finding.NoTarget, Severity: finding.SeverityWarning, Field: field}
		c.add(f, "the rule's targets match no object", "Check their spelling; each field is a regular expression that must match whole")
	}
	c.places(func(p *place.Place) {
		c.lockedChanges(p)
		c.work(p)
	})
	c.servicesWithoutSelector()
	c.relations()
	return c.done()
}

// Standing reports what holds in the objects, and what an apply over their twins would do.
func Standing(objects []*place.Object, twins []baseline.Twins, options Options) []finding.Finding {
	c := newChecker(objects, match.NewSides(objects), options, true)
	differing := c.updates(twins)
	c.places(func(p *place.Place) {
		c.inference(p)
		if _, reported := differing[p]; !reported {
			c.lockedKeys(p)
		}
	})
	c.overlaps()
	for _, pair := range twins {
		pair.Rewind()
	}
	c.strandedSelectors(differing)
	c.relations()
	return c.done()
}

// Pinned reports what putting places back did.
func Pinned(objects []*place.Object, options Options) []finding.Finding {
	c := newChecker(objects, match.NewSides(objects), options, false)
	for _, o := range objects {
		for _, p := range o.Places {
			c.work(p)
		}
	}
	c.relations()
	return c.done()
}

// places judges each object by itself: what makes it invalid, and whatever more is given.
func (c *checker) places(more func(*place.Place)) {
	for _, o := range c.objects {
		c.shapes(o)
		for _, p := range o.Places {
			c.values(p)
			c.flaws(p)
			c.ownSelector(p)
			more(p)
		}
	}
}

// relations judges how objects bear on each other.
func (c *checker) relations() {
	c.selections()
	c.webhooks()
}
