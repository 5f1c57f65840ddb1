package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An API is where the server keeps the objects of a kind.
type API struct {
	Kind                    schema.GroupKind
	IsNamespaced, HasStatus bool

	resource schema.GroupVersionResource
	verbs    []string
}

// An answer is what the server has said of one version of a group.
type answer struct {
	apis []*API
	err  error
}

// discover leaves the result empty for what the server does not have.
func (c *Cluster) discover(ctx context.Context, result runtime.Object, path ...string) error {
	err := c.discovery.Get().AbsPath(path...).Do(ctx).Into(result)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (c *Cluster) apisOf(ctx context.Context, version schema.GroupVersion) ([]*API, error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	if known, isKnown := c.served[version]; isKnown {
		return known.apis, known.err
	}
	prefix := "/apis"
	if version.Group == "" {
		prefix = "/api"
	}
	var list metav1.APIResourceList
	found := answer{err: c.discover(ctx, &list, prefix, version.String())}
	if IsDown(found.err) {
		found.err = fmt.Errorf("the API %s is down: %w", version, found.err)
	}
	for _, resource := range list.APIResources {
		if strings.Contains(resource.Name, "/") {
			continue
		}
		isStatus := func(other metav1.APIResource) bool { return other.Name == resource.Name+"/status" }
		found.apis = append(found.apis, &API{
			Kind:         version.WithKind(resource.Kind).GroupKind(),
			IsNamespaced: resource.Namespaced,
			HasStatus:    slices.ContainsFunc(list.APIResources, isStatus),
			resource:     version.WithResource(resource.Name),
			verbs:        resource.Verbs,
		})
	}
	c.served[version] = found
	return found.apis, found.err
}

// Forget has the server asked again about a version, as is needed after a CRD is applied.
func (c *Cluster) Forget(version schema.GroupVersion) {
	c.asking.Lock()
	defer c.asking.Unlock()
	delete(c.served, version)
}

// APIOf returns nil for a kind that is not served in that version.
func (c *Cluster) APIOf(ctx context.Context, kind schema.GroupVersionKind) (*API, error) {
	apis, err := c.apisOf(ctx, kind.GroupVersion())
	for _, api := range apis {
		if api.Kind == kind.GroupKind() {
			return api, nil
		}
	}
	return nil, err
}

// A Catalogue finds kinds in whatever version the server has them.
type Catalogue struct {
	cluster *Cluster
	groups  []metav1.APIGroup
}

// Catalogue lists all groups at once, since a 404 for a single one may be a stray.
func (c *Cluster) Catalogue(ctx context.Context) (Catalogue, error) {
	var list metav1.APIGroupList
	err := c.discovery.Get().AbsPath("/apis").Do(ctx).Into(&list)
	core := metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{Version: "v1"}}}
	return Catalogue{c, append(list.Groups, core)}, err
}

// Renewed forgets all that the server has said, for a question that must miss no kind.
func (c Catalogue) Renewed(ctx context.Context) (Catalogue, error) {
	c.cluster.asking.Lock()
	clear(c.cluster.served)
	c.cluster.asking.Unlock()
	return c.cluster.Catalogue(ctx)
}

// apisIn returns the preferred version first. It goes on after a version that fails.
func (c Catalogue) apisIn(ctx context.Context, group metav1.APIGroup) (all []*API, failure error) {
	for _, listed := range group.Versions {
		version := schema.GroupVersion{Group: group.Name, Version: listed.Version}
		apis, err := c.cluster.apisOf(ctx, version)
		if err == nil && apis == nil {
			err = apierrors.NewServiceUnavailable(fmt.Sprintf("the API %s is listed, but has no kinds", version))
		}
		if err != nil {
			failure = err
		}
		all = append(all, apis...)
	}
	return all, failure
}

// Find returns nil for a kind that is not served.
func (c Catalogue) Find(ctx context.Context, kind schema.GroupKind) (*API, error) {
	i := slices.IndexFunc(c.groups, func(group metav1.APIGroup) bool { return group.Name == kind.Group })
	if i < 0 {
		return nil, nil
	}
	apis, err := c.apisIn(ctx, c.groups[i])
	for _, api := range apis {
		if api.Kind == kind {
			return api, nil
		}
	}
	return nil, err
}

// Stored returns each kind that a Namespace can hold, once.
func (c Catalogue) Stored(ctx context.Context) ([]*API, error) {
	var stored []*API
	isSeen := map[schema.GroupKind]bool{}
	for _, group := range c.groups {
		apis, err := c.apisIn(ctx, group)
		if err != nil {
			return nil, err
		}
		for _, api := range apis {
			isStored := slices.Contains(api.verbs, "list") && slices.Contains(api.verbs, "delete")
			if api.IsNamespaced && isStored && !isSeen[api.Kind] {
				isSeen[api.Kind] = true
				stored = append(stored, api)
			}
		}
	}
	return stored, nil
}
