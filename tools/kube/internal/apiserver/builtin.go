package apiserver

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/endpoints/deprecation"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"rules_krm/tools/kube/internal/versions"
)

func (s *Server) createBuiltin(verdict *Verdict, kind versions.Kind, body []byte, object map[string]any) {
	s.dropUnknownFields(verdict, object, kind.Definition, "")
	if len(verdict.Errors) > 0 {
		body, _ = json.Marshal(object) // It came from JSON.
	}
	typed, err := decode(kind, body)
	if err != nil {
		mendTypes(verdict, object, func(part []byte) error {
			_, err := decode(kind, part)
			return err
		})
		body, _ = json.Marshal(object)
		if typed, err = decode(kind, body); err != nil {
			verdict.reject(Problem{Text: err.Error()})
			return
		}
	}
	typed.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	if emulated := version.MustParse(s.version.Name); deprecation.IsDeprecated(typed, int(emulated.Major()), int(emulated.Minor())) {
		verdict.Warnings = append(verdict.Warnings, Problem{Field: "apiVersion", Text: deprecation.WarningMessage(typed)})
	}
	legacyscheme.Scheme.Default(typed)
	size := len(body)
	if inProtobuf, ok := typed.(interface{ Size() int }); ok && kind.GroupKind() != crdKind.GroupKind() {
		size = inProtobuf.Size()
	}
	internal, err := legacyscheme.Scheme.UnsafeConvertToVersion(typed, runtime.InternalGroupVersioner)
	if err != nil {
		verdict.reject(Problem{Text: err.Error()})
		return
	}
	verdict.rejectFor(s.createAsItsVersion(requestOf(kind.GroupVersionKind, verdict), kind, internal))
	if checkStoredSize(verdict, size); len(verdict.Errors) == 0 {
		s.checkApply(verdict, kind, object)
	}
}

// decode passes over unknown fields. Those that are left are ones that the linked version no longer has.
func decode(kind versions.Kind, body []byte) (runtime.Object, error) {
	typed, err := legacyscheme.Scheme.New(kind.GroupVersionKind)
	if err != nil {
		return nil, err
	}
	return typed, json.Unmarshal(body, typed)
}
