// Package inventory keeps the ConfigMap that lists what a deploy may have applied, and that admits one run at a time.
package inventory

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
)

// An Inventory is a Record, and the ConfigMap that Save writes it to.
type Inventory struct {
	Record
	Ref cluster.Ref

	client dynamic.ResourceInterface
	// writing guards stored and lock, which the renewals of the lock use too.
	writing sync.Mutex
	// stored is nil if there is no such ConfigMap yet.
	stored *unstructured.Unstructured
	lock   lock
}

// ErrNoNamespace is in the error of a write to an inventory whose namespace does not exist.
var ErrNoNamespace = errors.New("the namespace of the inventory")

// Open reads the inventory at NAMESPACE/NAME. It is empty if there is none yet.
func Open(ctx context.Context, c *cluster.Cluster, place string) (*Inventory, error) {
	namespace, name, _ := strings.Cut(place, "/")
	faults := append(validation.IsDNS1123Label(namespace), validation.IsDNS1123Subdomain(name)...)
	if len(faults) > 0 {
		return nil, diag.Errorf("inventory: no ConfigMap can be %q: %s", place, faults[0]).WithCure("Write it as NAMESPACE/NAME.")
	}
	api, err := c.APIOf(ctx, cluster.ConfigMap.WithVersion("v1"))
	if err != nil {
		return nil, err
	}
	v := &Inventory{
		Ref:    cluster.Ref{GroupKind: cluster.ConfigMap, Namespace: namespace, Name: name},
		client: c.Client(api, namespace),
	}
	return v, v.load(ctx)
}

// Is reports whether an object is the inventory of some deploy.
func Is(live *unstructured.Unstructured) bool {
	format := cluster.Text(live, "data", "format")
	return cluster.RefOf(live).GroupKind == cluster.ConfigMap && strings.HasPrefix(format, formatName)
}

// Exists reports whether the ConfigMap was there when it was last read or written.
func (v *Inventory) Exists() bool {
	v.writing.Lock()
	defer v.writing.Unlock()
	return v.stored != nil
}

func (v *Inventory) explain(err error) error {
	switch {
	case err == nil || errors.Is(err, ErrLost):
		return err
	case cluster.IsDenied(err):
		return diag.Errorf("the inventory, %s, is out of reach: %v", v.Ref, err).
			WithCure("The context's user needs that permission.")
	case cluster.IsGone(err):
		return noNamespace{v.Ref}
	}
	if failure, isOurs := errors.AsType[*diag.Error](err); isOurs {
		failure.Site.Field = "the inventory, " + v.Ref.String()
		return failure
	}
	return diag.Site{Field: "the inventory, " + v.Ref.String()}.Errorf("%v", err)
}

type noNamespace struct{ inventory cluster.Ref }

func (e noNamespace) Unwrap() error { return ErrNoNamespace }

func (e noNamespace) Error() string {
	return diag.Errorf("%v, %s, does not exist", ErrNoNamespace, e.inventory).
		WithCure("Create it, add it to the build, or name another.").Error()
}

func (v *Inventory) load(ctx context.Context) (err error) {
	v.stored, err = cluster.Get(ctx, v.client, v.Ref.Name)
	if err != nil {
		return v.explain(err)
	}
	data := map[string]string{"format": formatName + formatVersion}
	if v.stored != nil {
		data = dataOf(v.stored)
	}
	v.Record, err = decode(data)
	return v.explain(err)
}

func dataOf(stored *unstructured.Unstructured) map[string]string {
	data := map[string]string{}
	for key, value := range cluster.Field[map[string]any](stored.Object, "data") {
		data[key], _ = value.(string)
	}
	return data
}

// write replaces the data of the very state that was last read or written.
func (v *Inventory) write(ctx context.Context, data map[string]string, dryRun []string) (*unstructured.Unstructured, error) {
	next := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": v.Ref.Kind}}
	next.SetName(v.Ref.Name)
	if v.stored != nil {
		next = v.stored.DeepCopy()
	}
	if err := unstructured.SetNestedStringMap(next.Object, data, "data"); err != nil {
		return nil, err
	}
	if v.stored == nil {
		return v.client.Create(ctx, next, metav1.CreateOptions{DryRun: dryRun, FieldManager: cluster.Manager})
	}
	return v.client.Update(ctx, next, metav1.UpdateOptions{DryRun: dryRun, FieldManager: cluster.Manager})
}

// Try has the server check that the record could be stored. It needs no lock.
func (v *Inventory) Try(ctx context.Context) error {
	data, err := v.encode()
	if err == nil {
		_, err = v.write(ctx, data, []string{metav1.DryRunAll})
	}
	if isRace(err) {
		return nil
	}
	return v.explain(err)
}

func isRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// Save stores the record, if it has changed. It needs the lock.
func (v *Inventory) Save(ctx context.Context) error {
	data, err := v.encode()
	if err != nil {
		return v.explain(err)
	}
	v.writing.Lock()
	defer v.writing.Unlock()
	if maps.Equal(data, withoutLock(dataOf(v.stored))) {
		return nil
	}
	return v.writeLocked(ctx, v.withLock(data))
}

// Remove deletes the ConfigMap, and the lock with it. The deletion of its namespace may have done so already.
func (v *Inventory) Remove(ctx context.Context) error {
	v.StopRenewing()
	v.writing.Lock()
	defer v.writing.Unlock()
	unchanged := metav1.Preconditions{ResourceVersion: new(v.stored.GetResourceVersion())}
	err := v.client.Delete(ctx, v.Ref.Name, metav1.DeleteOptions{Preconditions: &unchanged})
	if err != nil && !cluster.IsGone(err) {
		return v.explain(err)
	}
	v.lock.holder = ""
	return nil
}
