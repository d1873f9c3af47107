package labels_test

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/krm-labels/krm-labels/pkg/labels"
)

// The oracle is the manual's rules as a plain edit of Go maps. It uses none of the product's code.

// spot is a map of labels, as a holder that exists and the keys that lead on from it.
type spot struct {
	holder object
	keys   []string
}

func dig(o object, keys ...string) object {
	for _, key := range keys {
		o, _ = o[key].(object)
	}
	return o
}

func (s spot) get() object { return dig(s.holder, s.keys...) }

// put creates the maps on the way, and drops those that an edit has emptied.
func (s spot) put(pairs object) {
	if maps.Equal(pairs, s.get()) {
		return
	}
	if len(s.keys) > 1 {
		inner := maps.Clone(dig(s.holder, s.keys[0]))
		if inner == nil {
			inner = object{}
		}
		spot{inner, s.keys[1:]}.put(pairs)
		pairs = inner
	}
	if s.holder[s.keys[0]] = pairs; len(pairs) == 0 {
		delete(s.holder, s.keys[0])
	}
}

// spots is where one object keeps labels or annotations.
type spots struct {
	metadata, templates, claims []spot
	pods, own, referring        *spot
}

func spotsOf(o object, field string) spots {
	keys, spec := []string{"metadata", field}, dig(o, "spec")
	s := spots{metadata: []spot{{o, keys}}}
	switch o["kind"] {
	case "Deployment", "StatefulSet":
		s.pods, s.own = &spot{dig(spec, "template"), keys}, &spot{spec, []string{"selector", "matchLabels"}}
	case "CronJob":
		s.pods, s.templates = &spot{dig(spec, "jobTemplate", "spec", "template"), keys}, []spot{{dig(spec, "jobTemplate"), keys}}
	case "Service":
		s.referring = &spot{spec, []string{"selector"}}
	case "PodDisruptionBudget":
		s.referring = &spot{spec, []string{"selector", "matchLabels"}}
	}
	if s.pods != nil {
		s.templates = append(s.templates, *s.pods)
	}
	claims, _ := spec["volumeClaimTemplates"].([]any)
	for _, claim := range claims {
		s.claims = append(s.claims, spot{claim.(object), keys})
	}
	return s
}

func selects(selector, pairs object) bool {
	for key, value := range selector {
		if pairs[key] != value {
			return false
		}
	}
	return true
}

// selected returns the indexes of the objects whose pods the referring selector of one selects.
func selected(objects []object, by int) []int {
	var found []int
	selector := spotsOf(objects[by], "labels").referring
	for i, o := range objects {
		if pods := spotsOf(o, "labels").pods; selector != nil && pods != nil && len(selector.get()) > 0 && selects(selector.get(), pods.get()) {
			found = append(found, i)
		}
	}
	return found
}

func changed(pairs object, rule labels.Rule) object {
	out := object{}
	for key, value := range pairs {
		if !slices.ContainsFunc(rule.Remove, func(pattern string) bool {
			matches, _ := path.Match(strings.ReplaceAll(pattern, "/", "|"), strings.ReplaceAll(key, "/", "|"))
			return matches
		}) {
			out[key] = value
		}
	}
	for key, value := range rule.Pairs {
		out[key] = value
	}
	return out
}

// applyPlainly edits the objects, and reports false if the run must fail.
func applyPlainly(objects []object, config labels.Config) bool {
	selections, hadSelector := make([][]int, len(objects)), make([]bool, len(objects))
	wanted := make([]object, len(objects))
	for i, o := range objects {
		s := spotsOf(o, "labels")
		selections[i], hadSelector[i] = selected(objects, i), s.own != nil && len(s.own.get()) > 0
		if s.referring != nil {
			wanted[i] = s.referring.get()
		}
	}
	for i, o := range objects {
		for n, rule := range slices.Concat(config.Annotations, config.Labels) {
			if len(rule.Targets) > 0 && rule.Targets[0].Kind != o["kind"] {
				continue
			}
			s := spotsOf(o, "labels")
			if n < len(config.Annotations) {
				s = spotsOf(o, "annotations")
			}
			for _, at := range reached(s, rule) {
				at.put(changed(at.get(), rule))
			}
			if rule.IncludeSelectors {
				wanted[i] = changed(wanted[i], rule)
			}
		}
	}
	for i, o := range objects {
		s := spotsOf(o, "labels")
		if s.own != nil && (!selects(s.own.get(), s.pods.get()) || hadSelector[i] && len(s.own.get()) == 0) {
			return false
		}
		if len(selections[i]) == 0 {
			continue
		}
		next := maps.Clone(s.referring.get())
		for _, key := range slices.Concat(slices.Collect(maps.Keys(next)), slices.Collect(maps.Keys(wanted[i]))) {
			agree := !slices.ContainsFunc(selections[i], func(j int) bool { return spotsOf(objects[j], "labels").pods.get()[key] != wanted[i][key] })
			if agree && wanted[i][key] == nil {
				delete(next, key)
			} else if agree {
				next[key] = wanted[i][key]
			}
		}
		if s.referring.put(next); len(next) == 0 {
			return false
		}
	}
	return true
}

func reached(s spots, rule labels.Rule) []spot {
	var list []spot
	if rule.IncludeMetadata == nil || *rule.IncludeMetadata {
		list = append(list, s.metadata...)
	}
	if rule.IncludeTemplates == nil && rule.IncludeSelectors || rule.IncludeTemplates != nil && *rule.IncludeTemplates {
		list = append(list, s.templates...)
	}
	if rule.IncludeVolumeClaimTemplates {
		list = append(list, s.claims...)
	}
	if rule.IncludeSelectors && s.own != nil {
		list = append(list, *s.own)
	}
	return list
}
