package apiserver

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (s *Server) createCustom(verdict *Verdict, defined *definedKind, kind schema.GroupVersionKind, body []byte, object map[string]any) {
	version, others, err := defined.served(kind)
	switch {
	case err != nil:
		verdict.reject(Problem{Field: "kind", Text: "its CRD is invalid: " + err.Error(), Hint: "Mend the CRD."})
		return
	case version == nil:
		verdict.reject(noMatch(kind, "apiVersion", fmt.Sprintf("Its CRD serves %q.", others)))
		return
	case version.warning != "":
		verdict.Warnings = append(verdict.Warnings, Problem{Field: "apiVersion", Text: version.warning})
	}
	s.coerceMetadata(verdict, object)
	unknown := pruning.PruneWithOptions(object, version.schema, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	withNulls := runtime.DeepCopyJSON(object)
	defaulting.PruneNonNullableNullsWithoutDefaults(object, version.schema)
	hadNulls := !reflect.DeepEqual(object, withNulls)
	failure, inEmbedded := objectmeta.CoerceWithOptions(nil, object, version.schema, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if failure != nil {
		verdict.reject(Problem{Field: failure.Field, Text: failure.Error()})
	}
	for _, path := range append(unknown, inEmbedded...) {
		verdict.reject(unknownField(path, nearField(version.schema, path)))
	}
	create := func(into *Verdict, object map[string]any) error {
		defaulting.Default(object, version.schema)
		return version.create(requestOf(kind, into), s, &unstructured.Unstructured{Object: object})
	}
	verdict.rejectFor(problemsOf(create(verdict, object)))
	if checkStoredSize(verdict, len(body)); len(verdict.Errors) > 0 {
		return
	}
	s.checkApplyOfMetadata(verdict, withNulls)
	// A create may drop the status unread, and apply first checks its types.
	if status := withNulls["status"]; status != nil {
		for _, failure := range validation.ValidateCustomResource(nil, map[string]any{"status": status}, version.validator) {
			if failure.Type == field.ErrorTypeTypeInvalid && failure.BadValue != "null" {
				verdict.warnOfApply(failure.Field, failure.Error())
			}
		}
	}
	// Unlike a create, apply keeps a null where the schema allows none.
	if hadNulls {
		for _, p := range problemsOf(create(&Verdict{}, withNulls)) {
			if p.Field != "" {
				verdict.warnOfApply(p.Field, p.Text)
			}
		}
	}
}

// coerceMetadata holds metadata to the rules of the built-in kinds.
func (s *Server) coerceMetadata(verdict *Verdict, object map[string]any) {
	s.dropUnknownFields(verdict, object["metadata"], metav1.ObjectMeta{}.OpenAPIModelName(), "metadata")
	alone := map[string]any{"metadata": object["metadata"]}
	mendTypes(verdict, alone, func(body []byte) error { return json.Unmarshal(body, &metav1.PartialObjectMetadata{}) })
	metadata, _, err := objectmeta.GetObjectMeta(alone, false)
	if err == nil {
		err = objectmeta.SetObjectMeta(object, metadata)
	}
	verdict.rejectFor(problemsOf(err))
}

var index = regexp.MustCompile(`\[\d+\]`)

// nearField returns a hint for an unknown field, from the fields that the schema has in its place.
func nearField(s *structuralschema.Structural, path string) string {
	keys := strings.Split(index.ReplaceAllString(path, ""), ".")
	for _, key := range keys[:len(keys)-1] {
		if property, known := s.Properties[key]; known {
			s = &property
		} else if s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
			s = s.AdditionalProperties.Structural
		} else {
			return ""
		}
		for s.Items != nil {
			s = s.Items
		}
	}
	return didYouMean(keys[len(keys)-1], slices.Sorted(maps.Keys(s.Properties)))
}
