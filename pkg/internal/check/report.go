package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

// report collects findings.
type report struct {
	Options
	findings []finding.Finding
	totals   map[string]int
}

// cause is a key of a place, whose rule may ask to ignore what comes of it.
type cause struct {
	at  *place.Place
	key string
}

// add keeps a finding unless all its causes are ignored.
func (r *report) add(f finding.Finding, message, fix string, causes ...cause) {
	heeded := func(c cause) bool { return !r.Ignores(f.Code, c.at, c.key) }
	if r.Ignores == nil || len(causes) == 0 || f.Severity == finding.SeverityError || slices.ContainsFunc(causes, heeded) {
		f.Message, f.Fix = message, fix
		r.findings = append(r.findings, f)
	}
}

// info builds its finding only when asked to, since a large input has one for every object.
func (r *report) info(code string, start func(code string) finding.Finding, message func() string) {
	if r.Verbose {
		r.add(start(code), message(), "")
	} else {
		r.totals[code]++
	}
}

var totalMessages = []struct{ code, counted string }{
	{finding.LabelSet, "maps changed"},
	{finding.ImmutableAdded, "keys added to immutable places, which is safe only before the first apply"},
	{finding.ValueQuoted, "unquoted entries put in quotes"},
	{finding.SelectorKept, "selectors left as they were"},
	{finding.TemplateInferred, "pod templates recognised in unknown kinds"},
	{finding.WebhookReach, "webhooks whose selectors decide which pods they see"},
}

func (r *report) done() []finding.Finding {
	for _, total := range totalMessages {
		if count := r.totals[total.code]; count > 0 {
			r.add(finding.Finding{Code: total.code, Severity: finding.SeverityInfo}, fmt.Sprintf("%s: %d", total.counted, count), "")
		}
	}
	return r.findings
}

// changedKeys returns as causes those of the keys that changed in any of the places.
func changedKeys(keys []string, places ...*place.Place) []cause {
	var causes []cause
	for _, p := range places {
		for _, key := range keys {
			if p.KeyChanged(key) {
				causes = append(causes, cause{p, key})
			}
		}
	}
	return causes
}

// show quotes a value for a message. Whatever a Secret holds may be secret: its annotations can
// carry its data, and a rule can copy them.
func show(o *place.Object, value string) string {
	if o.ID.Kind == "Secret" {
		return "(hidden)"
	}
	if len(value) > 80 {
		return fmt.Sprintf("%.80q...", value)
	}
	return fmt.Sprintf("%q", value)
}

// about fills in the key and values of a change, and describes it.
func about(f finding.Finding, o *place.Object, c place.Change) (finding.Finding, string) {
	f.Key = c.Key
	if c.Had && o.ID.Kind != "Secret" {
		f.Old = &c.Old
	}
	if c.Has && o.ID.Kind != "Secret" {
		f.New = &c.New
	}
	return f, describe(o, c)
}

func describe(o *place.Object, c place.Change) string {
	switch {
	case !c.Had:
		return fmt.Sprintf("%s is added as %s", c.Key, show(o, c.New))
	case !c.Has:
		return fmt.Sprintf("%s, which was %s, is removed", c.Key, show(o, c.Old))
	}
	return fmt.Sprintf("%s changes from %s to %s", c.Key, show(o, c.Old), show(o, c.New))
}

// namesShown bounds the objects that a message names, and so the work for each message.
const namesShown = 3

// firstFew returns the first places that pick takes: as many as are named, and one to say that there are more.
func firstFew(places []*place.Place, pick func(*place.Place) bool) []*place.Place {
	var few []*place.Place
	for _, p := range places {
		if pick(p) {
			if few = append(few, p); len(few) > namesShown {
				break
			}
		}
	}
	return few
}

// names lists the objects of the first places.
func names(places []*place.Place) string {
	var list []string
	for _, p := range places[:min(len(places), namesShown)] {
		list = append(list, p.Object.ID.String())
	}
	text := strings.Join(slices.Compact(list), ", ")
	if len(places) > namesShown {
		text += " and others"
	}
	return text
}
