package check

import (
	"regexp"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/place"
)

var (
	wordBreak   = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	releaseWord = regexp.MustCompile(`(?i)(^|[-_.])(version|revision|commit|sha|build|chart|tag|date|timestamp)($|[-_.])`)
)

// changesEachRelease goes by the words of the key's name; its prefix does not count.
func changesEachRelease(key string) bool {
	name := key[strings.LastIndex(key, "/")+1:]
	return releaseWord.MatchString(wordBreak.ReplaceAllString(name, "$1-$2"))
}

func isLocked(p *place.Place) bool { return p.Lock != place.Open && !p.Object.MadeAnew }

func consequence(p *place.Place) string {
	if p.Lock == place.Recreates {
		return "the operator deletes its StatefulSet and makes it anew"
	}
	return "the update is refused"
}

func switchOf(p *place.Place) string {
	switch {
	case p.Role == place.ClaimTemplate:
		return "Set it in a rule without includeVolumeClaimTemplates"
	case p.Role.IsSelector():
		return "Set it in a rule with includeTemplates and without includeSelectors"
	}
	return "Exclude the object from the rule, or have it made anew for each release"
}

// lockedChanges judges what a run does to an immutable place. It can't know what is live.
func (c *checker) lockedChanges(p *place.Place) {
	if !isLocked(p) {
		return
	}
	for change := range p.Changes() {
		if !change.Had && !c.releaseLike(change.Key) {
			c.info(finding.ImmutableAdded, p.Finding, func() string {
				return describe(p.Object, change) + " in an immutable place, which is safe only before the first apply; check --baseline can tell"
			})
			continue
		}
		f, what := about(p.Finding(finding.ImmutablePlace), p.Object, change)
		if change.Had {
			c.add(f, what+" in an immutable place: if the object is live, "+consequence(p),
				"Leave the key alone there, or pass the output through `krm-labels pin --baseline LIVE`", cause{p, change.Key})
		} else {
			c.add(f, what+" in an immutable place: when its value changes with the next release, "+consequence(p),
				switchOf(p), cause{p, change.Key})
		}
	}
}

// lockedKeys finds release-like keys that already sit in an immutable place. A selector of
// nodes or volumes is left out, as its values are not the release's, and so is a Job that is gone by then.
func (c *checker) lockedKeys(p *place.Place) {
	if !isLocked(p) || p.Role == place.OtherSelector || p.Object.Fleeting {
		return
	}
	for _, pair := range p.After.Pairs {
		if c.releaseLike(pair.Key) {
			f := p.Finding(finding.ImmutablePlace)
			f.Key = pair.Key
			c.add(f, pair.Key+" sits in an immutable place: if its value changes with a release, "+consequence(p),
				"Keep it out of there in new objects, and hold its value in live ones with `krm-labels pin`")
		}
	}
}

func (c *checker) releaseLike(key string) bool {
	answer, known := c.releaseKeys[key]
	if !known {
		answer = changesEachRelease(key)
		c.releaseKeys[key] = answer
	}
	return answer
}
