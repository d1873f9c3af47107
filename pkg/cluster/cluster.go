// Package cluster reads a baseline from a Kubernetes cluster, and moves live objects to new labels
// with no downtime. It is the only network code of krm-labels.
package cluster

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/pager"

	"github.com/krm-labels/krm-labels/pkg/internal/move"
)

// Cluster is a connection to an API server.
type Cluster struct {
	typed    kubernetes.Interface
	whole    dynamic.Interface
	metadata metadata.Interface
	groups   []*restmapper.APIGroupResources
	mapper   meta.RESTMapper
}

// Connect asks the server which kinds it has.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	// Listing every known kind would otherwise warn of those that are deprecated.
	config.WarningHandler = rest.NoWarnings{}
	if config.QPS == 0 {
		config.QPS, config.Burst = 100, 300
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{}
	if c.typed, err = kubernetes.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	if c.whole, err = dynamic.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	if c.metadata, err = metadata.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	if c.groups, err = restmapper.GetAPIGroupResources(c.typed.Discovery()); err != nil {
		return nil, fmt.Errorf("can't reach the cluster: %w", err)
	}
	c.mapper = restmapper.NewDiscoveryRESTMapper(c.groups)
	return c, nil
}

// resource is a kind that the cluster serves.
type resource struct {
	*Cluster
	*meta.RESTMapping
}

// resourceOf prefers the given versions, and reports false for a kind that is not installed.
func (c *Cluster) resourceOf(kind schema.GroupKind, versions ...string) (resource, bool) {
	mapping, err := c.mapper.RESTMapping(kind, versions...)
	if err != nil {
		mapping, err = c.mapper.RESTMapping(kind)
	}
	return resource{c, mapping}, err == nil
}

// resourceFor takes an object that was read from the cluster.
func (c *Cluster) resourceFor(o *move.Object) resource {
	r, _ := c.resourceOf(o.Key.GroupKind, o.GroupVersionKind().Version)
	return r
}

// builtIn takes a kind that every cluster has.
func (c *Cluster) builtIn(kind schema.GroupKind) resource {
	r, _ := c.resourceOf(kind)
	return r
}

var (
	secretKind    = schema.GroupKind{Kind: "Secret"}
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
	claimKind     = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	leaseKind     = schema.GroupKind{Group: "coordination.k8s.io", Kind: "Lease"}
	crdKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

func (r resource) kind() schema.GroupKind { return r.GroupVersionKind.GroupKind() }

func (r resource) namespaced() bool { return r.Scope.Name() == meta.RESTScopeNameNamespace }

// metadataOnly keeps a Secret's data on the server, and spares fetching a ConfigMap's.
func (r resource) metadataOnly() bool { return r.kind() == secretKind || r.kind() == configMapKind }

func (r resource) get(ctx context.Context, namespace, name string) (*unstructured.Unstructured, error) {
	if !r.metadataOnly() {
		return r.whole.Resource(r.Resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	}
	partial, err := r.metadata.Resource(r.Resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return r.unstructured(partial)
}

// list reads in pages, from all namespaces if namespace is empty.
func (r resource) list(ctx context.Context, namespace, selector string) (items []*unstructured.Unstructured, err error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if r.metadataOnly() {
			return r.metadata.Resource(r.Resource).Namespace(namespace).List(ctx, options)
		}
		return r.whole.Resource(r.Resource).Namespace(namespace).List(ctx, options)
	})
	err = pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(item runtime.Object) error {
		u, err := r.unstructured(item)
		items = append(items, u)
		return err
	})
	return items, err
}

func (r resource) unstructured(object runtime.Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	u := &unstructured.Unstructured{Object: content}
	u.SetGroupVersionKind(r.GroupVersionKind)
	return u, err
}

// patch takes a merge patch, and asks for no more than metadata back.
func (r resource) patch(ctx context.Context, u *unstructured.Unstructured, patch []byte, options metav1.PatchOptions) error {
	_, err := r.metadata.Resource(r.Resource).Namespace(u.GetNamespace()).Patch(ctx, u.GetName(), types.MergePatchType, patch, options)
	return err
}

// delete is refused if the object has changed since it was read.
func (r resource) delete(ctx context.Context, u metav1.Object, options metav1.DeleteOptions) error {
	options.Preconditions = &metav1.Preconditions{UID: new(u.GetUID()), ResourceVersion: new(u.GetResourceVersion())}
	return r.whole.Resource(r.Resource).Namespace(u.GetNamespace()).Delete(ctx, u.GetName(), options)
}

func (r resource) create(ctx context.Context, u *unstructured.Unstructured, dryRun []string) error {
	_, err := r.whole.Resource(r.Resource).Namespace(u.GetNamespace()).Create(ctx, u, metav1.CreateOptions{FieldManager: move.Manager, DryRun: dryRun})
	return err
}
