package apiserver

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"
	"k8s.io/apiserver/pkg/warning"
)

// A creator is what the server does with a decoded object of one kind.
type creator func(ctx context.Context, s *Server, object runtime.Object) error

// requestOf is an administrator's request, so that no rule about permissions applies.
func requestOf(kind schema.GroupVersionKind, verdict *Verdict) context.Context {
	ctx := request.WithUser(context.Background(), &user.DefaultInfo{Name: "admin", Groups: []string{user.SystemPrivilegedGroup}})
	ctx = request.WithRequestInfo(ctx, &request.RequestInfo{IsResourceRequest: true, Verb: "create", APIGroup: kind.Group, APIVersion: kind.Version})
	return warning.WithWarningRecorder(ctx, verdict)
}

// stored is the creator of a kind that has nothing but a strategy.
func stored(strategy rest.RESTCreateStrategy) creator {
	return func(ctx context.Context, _ *Server, object runtime.Object) error {
		metadata, err := meta.Accessor(object)
		if err != nil {
			return err
		}
		ctx = intoNamespace(ctx, metadata, strategy.NamespaceScoped())
		rest.WipeObjectMetaSystemFields(metadata)
		rest.FillObjectMetaSystemFields(metadata)
		metadata.SetManagedFields(nil)
		dropRepeatedOwners(ctx, metadata)
		if prefix := metadata.GetGenerateName(); prefix != "" && metadata.GetName() == "" {
			name := strategy.GenerateName(prefix)
			if name != prefix {
				// A random name would make messages differ between runs.
				name = prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + "xxxxx"
			}
			metadata.SetName(name)
		}
		return rest.BeforeCreate(strategy, ctx, object)
	}
}

// intoNamespace does what kubectl does with an object's namespace.
func intoNamespace(ctx context.Context, metadata metav1.Object, isNamespaced bool) context.Context {
	if !isNamespaced {
		metadata.SetNamespace("")
	} else if metadata.GetNamespace() == "" {
		metadata.SetNamespace(metav1.NamespaceDefault)
	}
	return request.WithNamespace(ctx, metadata.GetNamespace())
}

func dropRepeatedOwners(ctx context.Context, metadata metav1.Object) {
	var kept []metav1.OwnerReference
	for _, owner := range metadata.GetOwnerReferences() {
		if slices.ContainsFunc(kept, func(earlier metav1.OwnerReference) bool { return reflect.DeepEqual(earlier, owner) }) {
			warning.AddWarning(ctx, "", fmt.Sprintf("metadata.ownerReferences: the entry with the UID %q is there twice", owner.UID))
		} else {
			kept = append(kept, owner)
		}
	}
	metadata.SetOwnerReferences(kept)
}
