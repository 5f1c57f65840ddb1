package apiserver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/pkg/apis/resource"
	"k8s.io/kubernetes/pkg/features"

	"rules_krm/tools/kube/internal/versions"
)

// This file has what older versions do in another way than the linked one, where no feature gate says so.

func (s *Server) isBefore(name string) bool {
	return slices.Index(versions.Supported, s.version.Name) < slices.Index(versions.Supported, name)
}

// laterRules has rejections by a part of their text, and the version that first makes them. One with no kind holds for all.
var laterRules = []struct{ kind, text, since string }{
	{"", "must not be set to 'RestartContainer' for non-sidecar", "1.36"},
	{"Binding", "target.name: Invalid value", "1.37"},
}

// createAsItsVersion runs the linked code on a built-in kind, and returns what the server's own version would reject.
func (s *Server) createAsItsVersion(ctx context.Context, kind versions.Kind, object runtime.Object) (problems []Problem) {
	create := creators[kind.GroupKind().String()]
	if s.isBefore("1.35") {
		switch own := object.(type) {
		case *resource.ResourceClaim:
			create = keepingAlphaFields(create, &own.Spec)
		case *resource.ResourceClaimTemplate:
			create = keepingAlphaFields(create, &own.Spec.Spec)
		}
		if kind.Kind == "ReplicationController" || kind.Kind == "DeviceClass" {
			problems = checkNamePrefix(object.(metav1.Object).GetGenerateName())
		}
	}
	problems = append(problems, problemsOf(create(ctx, s, object))...)
	for _, rule := range laterRules {
		if s.isBefore(rule.since) && (rule.kind == "" || rule.kind == kind.Kind) {
			problems = slices.DeleteFunc(problems, func(p Problem) bool { return strings.Contains(p.Text, rule.text) })
		}
	}
	return problems
}

func checkNamePrefix(prefix string) (problems []Problem) {
	if prefix == "" {
		return nil
	}
	for _, message := range validation.NameIsDNSSubdomain(prefix, true) {
		failure := field.Invalid(field.NewPath("metadata", "generateName"), prefix, message)
		problems = append(problems, Problem{Field: failure.Field, Text: failure.Error()})
	}
	return problems
}

// keepingAlphaFields checks a claim's tolerations and distinctAttribute although their gates are off. It drops only the capacities.
func keepingAlphaFields(create creator, claim *resource.ResourceClaimSpec) creator {
	setGates := func(on bool) error {
		return feature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{string(features.DRADeviceTaints): on, string(features.DRAConsumableCapacity): on})
	}
	return func(ctx context.Context, s *Server, object runtime.Object) (err error) {
		for _, request := range claim.Devices.Requests {
			if request.Exactly != nil {
				request.Exactly.Capacity = nil
			}
			for i := range request.FirstAvailable {
				request.FirstAvailable[i].Capacity = nil
			}
		}
		if err := setGates(true); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, setGates(false)) }()
		return create(ctx, s, object)
	}
}
