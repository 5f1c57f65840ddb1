package apiserver

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/authentication"
	"k8s.io/kubernetes/pkg/apis/authorization"
	authorizationvalidation "k8s.io/kubernetes/pkg/apis/authorization/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
)

// answered is the creator of a kind that the server answers and does not store, so that it has no strategy.
func answered[T metav1.Object](isNamespaced bool, validate func(context.Context, *runtime.Scheme, T) field.ErrorList) creator {
	return func(ctx context.Context, _ *Server, object runtime.Object) error {
		own := object.(T)
		rest.WipeObjectMetaSystemFields(own)
		own.SetManagedFields(nil)
		if failures := validate(intoNamespace(ctx, own, isNamespaced), legacyscheme.Scheme, own); len(failures) > 0 {
			return apierrors.NewInvalid(schema.GroupKind{}, own.GetName(), failures)
		}
		return nil
	}
}

var (
	createAccessReview      = answered(false, authorizationvalidation.ValidateSubjectAccessReviewCreate)
	createLocalAccessReview = answered(true, authorizationvalidation.ValidateLocalSubjectAccessReviewCreate)
	createSelfAccessReview  = answered(false, authorizationvalidation.ValidateSelfSubjectAccessReviewCreate)
	createBinding           = answered(true, func(_ context.Context, _ *runtime.Scheme, binding *core.Binding) field.ErrorList {
		failures := corevalidation.ValidatePodBinding(binding)
		if binding.Name == "" || len(content.IsPathSegmentName(binding.Name)) > 0 {
			failures = append(failures, field.Invalid(field.NewPath("metadata", "name"), binding.Name, "must be the name of a Pod"))
		}
		return failures
	})
)

func createTokenReview(_ context.Context, _ *Server, object runtime.Object) error {
	if object.(*authentication.TokenReview).Spec.Token == "" {
		return errors.New("token is required for TokenReview in authentication")
	}
	return nil
}

func createRulesReview(_ context.Context, _ *Server, object runtime.Object) error {
	if object.(*authorization.SelfSubjectRulesReview).Spec.Namespace == "" {
		return errors.New("no namespace on request")
	}
	return nil
}

// createSelfReview has no rule, since the kind has no spec.
func createSelfReview(context.Context, *Server, runtime.Object) error { return nil }
