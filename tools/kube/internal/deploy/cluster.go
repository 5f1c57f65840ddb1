package deploy

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The providers that kubectl has beside exec plugins.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/secrets"
)

// A cluster is the server of one context.
type cluster struct {
	context, server string
	// namespace is for the objects that name none.
	namespace string
	dynamic   dynamic.Interface
	discovery rest.Interface
	// served is what the server has said of each version. It is asked for no other, so an API that is down elsewhere does no harm.
	served map[schema.GroupVersion][]metav1.APIResource
}

func connect(ctx context.Context, name string, warnings rest.WarningHandler) (*cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules, rules.WarnIfAllMissing = nil, false
	files := strings.Join(rules.GetLoadingPrecedence(), ", ")
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, diag.Errorf("the kubeconfig cannot be read: %v", err).WithCure("Mend it, or name another with KUBECONFIG.")
	}
	if kubeconfig.Contexts[name] == nil {
		return nil, diag.Errorf("there is no context %q in %s, and no other is ever used", name, files).
			WithCure("Add it, set KUBECONFIG, or correct the context attribute. The contexts there are: %q", slices.Sorted(maps.Keys(kubeconfig.Contexts)))
	}
	// Unlike the usual loader, this one never falls back on the cluster that it runs in.
	chosen := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, name, &clientcmd.ConfigOverrides{}, rules)
	config, err := chosen.ClientConfig()
	if err != nil {
		return nil, diag.Errorf("the context %q in %s cannot be used: %v", name, files, err).WithCure("Check its cluster and its user.")
	}
	config.QPS, config.Timeout, config.UserAgent, config.WarningHandler = -1, time.Minute, fieldManager, warnings
	c := &cluster{context: name, server: config.Host, served: map[schema.GroupVersion][]metav1.APIResource{}}
	if c.namespace, _, err = chosen.Namespace(); err != nil {
		return nil, err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, c.unreachable(err)
	}
	if c.dynamic, err = dynamic.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	discoverer, err := discovery.NewDiscoveryClientForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	c.discovery = discoverer.RESTClient()
	if core, err := c.apiOf(ctx, configMaps.GroupVersion().WithKind("ConfigMap")); err != nil {
		return nil, c.unreachable(err)
	} else if core == nil {
		return nil, c.unreachable(diag.Errorf("it does not answer as an API server does"))
	}
	return c, nil
}

func (c *cluster) unreachable(err error) error {
	failure := diag.Errorf("the cluster of the context %s, at %s, cannot be used", c.context, secrets.HideCredentials(c.server))
	failure.Detail = secrets.HideCredentials(err.Error())
	if apierrors.IsUnauthorized(err) || strings.Contains(err.Error(), "getting credentials") {
		return failure.WithCure("Log in again, or check the context's user.")
	}
	return failure.WithCure("Check the network, and the context's server.")
}

// An api is where the server keeps the objects of a kind.
type api struct {
	resource     schema.GroupVersionResource
	isNamespaced bool
}

func (c *cluster) client(at *api, r ref) dynamic.ResourceInterface {
	return c.dynamic.Resource(at.resource).Namespace(r.Namespace)
}

// discover leaves the result empty for what the server does not have.
func (c *cluster) discover(ctx context.Context, result runtime.Object, group string, version ...string) error {
	path := append([]string{"/apis", group}, version...)
	if group == "" {
		path = append([]string{"/api"}, version...)
	}
	if err := c.discovery.Get().AbsPath(path...).Do(ctx).Into(result); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// apiOf returns nil for a kind that is not served in that version.
func (c *cluster) apiOf(ctx context.Context, kind schema.GroupVersionKind) (*api, error) {
	version := kind.GroupVersion()
	if _, isKnown := c.served[version]; !isKnown {
		var list metav1.APIResourceList
		if err := c.discover(ctx, &list, version.Group, version.Version); err != nil {
			return nil, err
		}
		c.served[version] = list.APIResources
	}
	for _, resource := range c.served[version] {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			return &api{version.WithResource(resource.Name), resource.Namespaced}, nil
		}
	}
	return nil, nil
}

// apiInAnyVersion finds the kind of an object that was applied in a version which may be gone by now.
func (c *cluster) apiInAnyVersion(ctx context.Context, kind schema.GroupKind) (*api, error) {
	group := metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{Version: "v1"}}}
	if kind.Group != "" {
		if err := c.discover(ctx, &group, kind.Group); err != nil {
			return nil, err
		}
	}
	for _, version := range group.Versions {
		if found, err := c.apiOf(ctx, kind.WithVersion(version.Version)); found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}
