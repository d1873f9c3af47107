package cluster

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/move"
)

// Pinnable returns an error if labels.Pin against b would do harm: it would leave the selectors of
// objects that could not be read, or copy those of an unfinished move.
func (b *Baseline) Pinnable() error {
	if len(b.unpinnable) == 0 {
		return nil
	}
	refusals := slices.Clone(b.unpinnable)
	for i := range refusals {
		refusals[i].Severity = finding.SeverityError
	}
	return &finding.Error{Findings: refusals}
}

func warning(code string, key move.Key, message, fix string) finding.Finding {
	return finding.Finding{
		Code: code, Severity: finding.SeverityOf(code), Message: message, Fix: fix,
		Object: finding.Object{Kind: key.Kind, Namespace: key.Namespace, Name: key.Name},
	}
}

// unreadOf leaves out the objects that have only their own labels, since pin puts back none of those.
func (v *view) unreadOf(manifests []*move.Object) (findings []finding.Finding) {
	for _, o := range manifests {
		if v.unread[o.Key] && slices.ContainsFunc(o.Places, func(p *move.Place) bool { return p.Path[0].Key != "metadata" }) {
			findings = append(findings, warning(finding.BaselineIncomplete, o.Key, "you may not get it, so it can't be pinned", askForRights))
		}
	}
	return findings
}

// missingNamespaces catches a mistyped namespace, against which everything would pass as new.
func (v *view) missingNamespaces(manifests []*move.Object) (findings []finding.Finding) {
	for _, name := range namespacesOf(manifests) {
		key := move.Key{GroupKind: move.Namespace, Name: name}
		if v.objects[key] == nil && !v.unread[key] && !slices.ContainsFunc(manifests, func(o *move.Object) bool { return o.Key == key }) {
			findings = append(findings, warning(finding.BaselineUnmatched, key, "it is neither in the cluster nor in the input, so its objects are taken for new",
				"Check --context and --namespace; for a first install, ignore this code"))
		}
	}
	return findings
}

// unfinishedMoves finds those that began with one of the manifests. A user who may not get the Lease is not told.
func (c *Cluster) unfinishedMoves(ctx context.Context, manifests []*move.Object) (findings []finding.Finding, err error) {
	for _, namespace := range namespacesOf(manifests) {
		lease, err := c.typed.CoordinationV1().Leases(namespace).Get(ctx, leaseName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		started := startedKeys(lease)
		for _, o := range manifests {
			if _, isStarted := started[o.Key]; isStarted {
				findings = append(findings, warning(finding.MoveUnfinished, o.Key, "a move of it is unfinished, so what is live is neither the old state nor the new",
					"Run `kubectl relabel move` with the new or the old manifests before you deploy"))
				break
			}
		}
	}
	return findings, nil
}
