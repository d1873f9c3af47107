package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/move"
	"github.com/krm-labels/krm-labels/pkg/labels"
)

const parallelRequests = 8

// gathering collects live objects, and notes what the user may not read.
type gathering struct {
	mutex   sync.Mutex
	objects map[move.Key]*unstructured.Unstructured
	// listed has the kinds that were listed, by namespace and with no name. No namespace stands for all.
	listed map[move.Key]bool
	// denied has the names of resources, by the verb and the place that were refused.
	denied map[denial][]string
	// unread has the objects that were asked for by name, and refused.
	unread map[move.Key]bool
}

type denial struct{ verb, where string }

// request asks for one object, or with no name for all of a kind.
type request struct {
	resource
	namespace, name string
}

func newGathering() *gathering {
	return &gathering{objects: map[move.Key]*unstructured.Unstructured{}, listed: map[move.Key]bool{}, denied: map[denial][]string{}, unread: map[move.Key]bool{}}
}

// fetch makes the requests that no earlier list has answered.
func (g *gathering) fetch(ctx context.Context, requests []request) error {
	requests = slices.DeleteFunc(requests, func(r request) bool {
		return g.listed[move.Key{GroupKind: r.kind()}] || g.listed[move.Key{GroupKind: r.kind(), Namespace: r.namespace}] ||
			g.objects[move.Key{GroupKind: r.kind(), Namespace: r.namespace, Name: r.name}] != nil
	})
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, r := range requests {
		group.Go(func() error { return g.fetchOne(ctx, r) })
	}
	return group.Wait()
}

func (g *gathering) fetchOne(ctx context.Context, r request) (err error) {
	verb, items := "get", make([]*unstructured.Unstructured, 1)
	if r.name == "" {
		verb = "list"
		items, err = r.list(ctx, r.namespace, "")
	} else {
		items[0], err = r.get(ctx, r.namespace, r.name)
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	switch name := r.Resource.GroupResource().String(); {
	case apierrors.IsNotFound(err):
		return nil
	case apierrors.IsForbidden(err):
		where := denial{verb, "across the cluster"}
		if r.namespace != "" {
			where.where = "in namespace " + r.namespace
		}
		g.denied[where] = append(g.denied[where], name)
		g.unread[move.Key{GroupKind: r.kind(), Namespace: r.namespace, Name: r.name}] = true
		return nil
	case err != nil:
		return fmt.Errorf("can't %s %s: %w", verb, name, err)
	}
	if r.name == "" {
		g.listed[move.Key{GroupKind: r.kind(), Namespace: r.namespace}] = true
	}
	for _, item := range items {
		g.objects[move.KeyOf(item)] = trimmed(item)
	}
	return nil
}

// trimmed drops what is large and of no use, and the copy of a Secret's data that a client-side apply leaves in its metadata.
func trimmed(u *unstructured.Unstructured) *unstructured.Unstructured {
	switch kind := move.KeyOf(u).GroupKind; {
	case kind == secretKind:
		annotations := u.GetAnnotations()
		if text, has := annotations[corev1.LastAppliedConfigAnnotation]; has {
			var applied struct {
				Metadata struct {
					Labels map[string]any `json:"labels,omitempty"`
				} `json:"metadata"`
			}
			_ = json.Unmarshal([]byte(text), &applied) // If it is no JSON, it records no label.
			annotations[corev1.LastAppliedConfigAnnotation] = string(toJSON(applied))
			u.SetAnnotations(annotations)
		}
	case (kind == move.Pod || kind == move.ReplicaSet || kind == move.ControllerRevision) && metav1.GetControllerOfNoCopy(u) != nil:
		u.SetManagedFields(nil)
	}
	return u
}

// toJSON takes what was decoded from JSON, or is made of strings, and so always encodes.
func toJSON(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}

func (g *gathering) findings() (findings []finding.Finding) {
	for _, d := range slices.SortedFunc(maps.Keys(g.denied), func(a, b denial) int { return strings.Compare(a.where+a.verb, b.where+b.verb) }) {
		findings = append(findings, finding.Finding{
			Code: finding.BaselineIncomplete, Severity: finding.SeverityOf(finding.BaselineIncomplete),
			Message: fmt.Sprintf("you may not %s these %s, so they were not judged: %s", d.verb, d.where,
				strings.Join(slices.Compact(slices.Sorted(slices.Values(g.denied[d]))), ", ")),
			Fix: "Ask for that right, or pass --ignore " + finding.BaselineIncomplete + " if none of them reads these labels",
		})
	}
	return findings
}

// sorted returns the objects that keep picks, in an order that does not depend on timing.
func (g *gathering) sorted(keep func(move.Key) bool) (objects []*unstructured.Unstructured) {
	for _, key := range slices.SortedFunc(maps.Keys(g.objects), compareKeys) {
		if keep(key) {
			objects = append(objects, g.objects[key])
		}
	}
	return objects
}

func compareKeys(a, b move.Key) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), compareKinds(a.GroupKind, b.GroupKind), strings.Compare(a.Name, b.Name))
}

func compareKinds(a, b schema.GroupKind) int {
	return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Group, b.Group))
}

// asFiles gives the objects as JSON values in a row. The file has no name, since findings should name none.
func asFiles(objects []*unstructured.Unstructured) []labels.File {
	var data bytes.Buffer
	for _, o := range objects {
		data.Write(toJSON(o.Object))
		data.WriteByte('\n')
	}
	return []labels.File{{Data: data.Bytes()}}
}
