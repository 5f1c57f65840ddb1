// Package cluster reaches the API server of one context, and finds its kinds and objects.
package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The providers that kubectl has beside exec plugins.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/secrets"
)

// Manager is the field manager of all deploys, so that an object can move between them and leave no field behind.
const Manager = "rules_krm"

// RequestsAtOnce is well within what a server's flow control gives one user.
const RequestsAtOnce = 8

// A Cluster is the server of one context.
type Cluster struct {
	// Server has no credentials in it.
	Server string

	context   string
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	discovery rest.Interface

	asking sync.Mutex
	// served is what the server has said of each version. It is asked for no other, so an API that is down elsewhere
	// does no harm.
	served map[schema.GroupVersion]answer
}

// Connect uses the kubeconfig's context of that name, and nothing else of the user's settings.
func Connect(ctx context.Context, name string, warnings rest.WarningHandler) (*Cluster, error) {
	config, err := configOf(name)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	config.Timeout = time.Minute
	config.UserAgent = Manager
	config.WarningHandler = warnings
	c := &Cluster{Server: secrets.HideCredentials(config.Host), context: name, served: map[schema.GroupVersion]answer{}}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, c.Unreachable(err)
	}
	var dynamicErr, metadataErr error
	c.dynamic, dynamicErr = dynamic.NewForConfigAndClient(config, client)
	// A look at all that a Namespace holds would bring a warning for each deprecated kind.
	quiet := rest.CopyConfig(config)
	quiet.WarningHandler = rest.NoWarnings{}
	c.metadata, metadataErr = metadata.NewForConfigAndClient(quiet, client)
	discoverer, err := discovery.NewDiscoveryClientForConfigAndClient(config, client)
	if err := errors.Join(dynamicErr, metadataErr, err); err != nil {
		return nil, err
	}
	c.discovery = discoverer.RESTClient()
	core, err := c.APIOf(ctx, ConfigMap.WithVersion("v1"))
	if err == nil && core == nil {
		err = diag.Errorf("it does not answer as an API server does")
	}
	if err != nil {
		return nil, c.Unreachable(err)
	}
	return c, nil
}

func configOf(name string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules, rules.WarnIfAllMissing = nil, false
	files := strings.Join(rules.GetLoadingPrecedence(), ", ")
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, diag.Errorf("the kubeconfig cannot be read: %v", err).WithCure("Mend it, or name another with KUBECONFIG.")
	}
	if kubeconfig.Contexts[name] == nil {
		others := slices.Sorted(maps.Keys(kubeconfig.Contexts))
		return nil, diag.Errorf("there is no context %q in %s, and no other is ever used", name, files).
			WithCure("Add it, set KUBECONFIG, or correct the context attribute. The contexts there are: %q", others)
	}
	// Unlike the usual loader, this one never falls back on the cluster that it runs in.
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, name, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return nil, diag.Errorf("the context %q in %s cannot be used: %v", name, files, err).
			WithCure("Check its cluster and its user.")
	}
	return config, nil
}

// Unreachable words an error that is no answer of the server's, or that refuses the login.
func (c *Cluster) Unreachable(err error) error {
	failure := diag.Errorf("the cluster of the context %s, at %s, cannot be used", c.context, c.Server)
	failure.Detail = secrets.HideCredentials(err.Error())
	if apierrors.IsUnauthorized(err) || strings.Contains(err.Error(), "getting credentials") {
		return failure.WithCure("Log in again, or check the context's user.")
	}
	return failure.WithCure("Check the network, and the context's server.")
}
