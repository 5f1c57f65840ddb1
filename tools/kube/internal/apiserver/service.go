package apiserver

import (
	"context"
	"fmt"
	"net"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/registry/core/service"
	"k8s.io/kubernetes/pkg/registry/core/service/ipallocator"
	"k8s.io/kubernetes/pkg/registry/core/service/portallocator"
	servicestorage "k8s.io/kubernetes/pkg/registry/core/service/storage"
)

// createService first runs the server's allocation, which has rules of its own and fills in fields that the strategy checks.
func createService(ctx context.Context, s *Server, object runtime.Object) error {
	addresses := map[core.IPFamily]ipallocator.Interface{
		core.IPv4Protocol: anyAddress{next: net.ParseIP("192.0.2.1")}, core.IPv6Protocol: anyAddress{next: net.ParseIP("2001:db8::1")},
	}
	options := generic.RESTOptions{StorageConfig: &storagebackend.ConfigForResource{}, ResourcePrefix: "/services", Decorator: noStorage}
	registry, _, _, err := servicestorage.NewREST(options, core.IPv4Protocol, addresses, s.nodePorts, nil, nil, nil)
	if err != nil {
		return err
	}
	own := object.(*core.Service)
	ctx = intoNamespace(ctx, own, true)
	s.nodePorts.asking = fmt.Sprintf("%s/%s", own.Namespace, own.Name)
	s.nodePorts.releaseOwn()
	finish, err := registry.BeginCreate(ctx, own, &metav1.CreateOptions{})
	if err != nil {
		return err
	}
	err = stored(service.Strategy)(ctx, s, own)
	finish(ctx, err == nil)
	return err
}

func noStorage(*storagebackend.ConfigForResource, string, func(runtime.Object) (string, error), func() runtime.Object, func() runtime.Object,
	storage.AttrFunc, storage.IndexerFuncs, *cache.Indexers,
) (storage.Interface, factory.DestroyFunc, error) {
	return emptyStorage{}, func() {}, nil
}

// emptyStorage is never read or written, but the registry takes its methods when it is made.
type emptyStorage struct{ storage.Interface }

// anyAddress grants every cluster IP, since the ranges of a cluster are not known.
type anyAddress struct {
	ipallocator.Interface
	next net.IP
}

func (anyAddress) Allocate(net.IP) error           { return nil }
func (anyAddress) Release(net.IP) error            { return nil }
func (a anyAddress) AllocateNext() (net.IP, error) { return a.next, nil }

var nodePortRange = utilnet.PortRange{Base: 30000, Size: 2768}

// nodePorts knows which Service has asked for which port.
type nodePorts struct {
	portallocator.Interface
	holders map[int]string
	asking  string
	granted int
}

// ReleaseNodePorts forgets the ports of the Services so far, before a manifest that may be for another cluster.
func (s *Server) ReleaseNodePorts() { s.nodePorts = &nodePorts{holders: map[int]string{}} }

func (p *nodePorts) releaseOwn() {
	p.granted = 0
	for port, holder := range p.holders {
		if holder == p.asking {
			delete(p.holders, port)
		}
	}
}

func (p *nodePorts) Allocate(port int) error {
	if !nodePortRange.Contains(port) {
		return &portallocator.ErrNotInRange{ValidPorts: nodePortRange.String()}
	}
	if holder := p.holders[port]; holder != "" {
		return fmt.Errorf("%w (to the Service %s)", portallocator.ErrAllocated, holder)
	}
	p.holders[port] = p.asking
	return nil
}

// AllocateNext grants a port above the range, which so can clash with none that is asked for.
func (p *nodePorts) AllocateNext() (int, error) {
	p.granted++
	return nodePortRange.Base + nodePortRange.Size + p.granted, nil
}

func (p *nodePorts) Release(port int) error {
	delete(p.holders, port)
	return nil
}
