package deploy

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
)

// resolve gives each object its API, and the namespace that it will have. One whose API is down fails alone.
func (d *Deploy) resolve(ctx context.Context) error {
	definitions := map[schema.GroupKind]*object{}
	for _, o := range d.all {
		if o.GroupKind == cluster.Definition {
			definitions[cluster.DefinedKind(o.desired)] = o
		}
	}
	d.byRef = map[cluster.Ref]*object{}
	for _, o := range d.all {
		o.definition = definitions[o.GroupKind]
		o.api, o.failure = d.cluster.APIOf(ctx, o.desired.GroupVersionKind())
		switch {
		case o.failure != nil && !cluster.IsAnswer(o.failure) && !cluster.IsDown(o.failure):
			return d.unreachable(o.failure)
		case o.failure != nil || o.api != nil:
		case o.definition == nil:
			o.failure = diag.Errorf("the cluster serves no %s in %s", o.Kind, o.desired.GetAPIVersion()).
				WithCure("Check the apiVersion, or install its CRD, which the build may hold too.")
		case !o.isDefined():
			o.failure = diag.Errorf("the %s does not serve %s", o.definition.Ref, o.desired.GetAPIVersion())
		}
		d.place(o)
		if d.byRef[o.Ref] != nil {
			return diag.Errorf("the build has two resources that are the %s in the cluster", o.Ref).
				WithCure("Remove or rename one.")
		}
		d.byRef[o.Ref] = o
		if o.Kind == autoscalerKind.Kind || o.Kind == "ScaledObject" {
			d.autoscalers = append(d.autoscalers, o.desired.DeepCopy())
		}
	}
	return nil
}

func (d *Deploy) place(o *object) {
	isNamespaced := true
	switch {
	case o.api != nil:
		isNamespaced = o.api.IsNamespaced
	case o.definition != nil:
		isNamespaced = cluster.Text(o.definition.desired, "spec", "scope") != "Cluster"
	}
	o.Namespace = cmp.Or(o.Namespace, d.Namespace)
	if !isNamespaced {
		// Kustomize gives a namespace to every kind that it does not know.
		o.Namespace = ""
	}
	o.desired.SetNamespace(o.Namespace)
	o.lacksNamespace = isNamespaced && o.Namespace == "" && o.failure == nil
}

func checkNamespaces(objects []*object) error {
	var homeless []string
	for _, o := range objects {
		if o.lacksNamespace {
			homeless = append(homeless, o.String())
		}
	}
	if len(homeless) == 0 {
		return nil
	}
	return diag.Errorf("nothing was changed, since these resources name no namespace, and the kubeconfig's is never used").
		WithList(homeless).
		WithCure("Set the attribute namespace of the kustomize_deploy, or give them a namespace in the build.")
}

// isDefined reports whether the object's CRD serves its version.
func (o *object) isDefined() bool {
	return slices.ContainsFunc(cluster.Items(o.definition.desired.Object, "spec", "versions"), func(version map[string]any) bool {
		return version["name"] == o.desired.GroupVersionKind().Version && version["served"] == true
	})
}

// awaitKind waits until the server serves the kind of an object, whose CRD this run has applied.
func (d *Deploy) awaitKind(ctx context.Context, o *object) (err error) {
	kind := o.desired.GroupVersionKind()
	deadline := time.Now().Add(time.Minute)
	for o.definition.verdict != "" && time.Now().Before(deadline) {
		o.api, err = d.cluster.APIOf(ctx, kind)
		if o.api != nil {
			return nil
		}
		if err != nil && !cluster.IsAnswer(err) {
			return err
		}
		d.cluster.Forget(kind.GroupVersion())
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	return diag.Errorf("the cluster does not serve its kind").WithCure("Look at the status of the %s.", o.definition.Ref)
}
