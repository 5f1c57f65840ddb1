package apiserver

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"rules_krm/tools/kube/internal/versions"
)

func (v *Verdict) warnOfApply(path, text string) {
	v.Warnings = append(v.Warnings, Problem{Field: path, Text: "server-side apply rejects this: " + text})
}

// checkApply warns of what a create accepts and server-side apply does not, such as two variables with one name.
func (s *Server) checkApply(verdict *Verdict, kind versions.Kind, object map[string]any) {
	resource := &unstructured.Unstructured{Object: object}
	if resource.GetName() == "" && resource.GetGenerateName() != "" {
		verdict.warnOfApply("metadata.generateName", "metadata.name is missing, and apply generates no name")
	}
	if entries, _, _ := unstructured.NestedFieldNoCopy(object, "metadata", "managedFields"); entries != nil {
		verdict.warnOfApply("metadata.managedFields", "metadata.managedFields must be nil")
	}
	var err error
	if s.converters[kind.Definition] == nil {
		s.converters[kind.Definition], err = managedfields.NewTypeConverter(s.version.Closure(kind.Definition), false)
	}
	if err == nil {
		_, err = s.converters[kind.Definition].ObjectToTyped(resource)
	}
	var failures typed.ValidationErrors
	if !errors.As(err, &failures) && err != nil {
		verdict.warnOfApply("", err.Error())
	}
	for _, failure := range failures {
		verdict.warnOfApply(strings.TrimPrefix(failure.Path, "."), strings.TrimPrefix(failure.Error(), "."))
	}
}

// checkApplyOfMetadata borrows a small kind, since metadata is the same in all.
func (s *Server) checkApplyOfMetadata(verdict *Verdict, object map[string]any) {
	kind, _ := s.version.Find(schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"})
	s.checkApply(verdict, kind, map[string]any{"apiVersion": kind.Version, "kind": kind.Kind, "metadata": object["metadata"]})
}
