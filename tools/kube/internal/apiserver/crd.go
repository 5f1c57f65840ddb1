package apiserver

import (
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
)

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// IsCRD reports whether a kind is that of CRDs, in any version.
func IsCRD(kind schema.GroupVersionKind) bool { return kind.GroupKind() == crdKind.GroupKind() }

// A definedKind is read only once a resource needs it, since most CRDs are large and have none.
type definedKind struct {
	body     []byte
	crd      *apiextensionsv1.CustomResourceDefinition
	versions map[string]*definedVersion
}

type definedVersion struct {
	schema    *structuralschema.Structural
	create    creator
	validator validation.SchemaValidator
	warning   string
}

// Define makes the kind of a CRD known, in the place of any earlier CRD for it. It does not check the CRD's own rules.
func (s *Server) Define(body []byte) (schema.GroupKind, error) {
	var crd struct {
		APIVersion string `json:"apiVersion"`
		Spec       struct {
			Group string `json:"group"`
			Names struct {
				Kind string `json:"kind"`
			} `json:"names"`
		} `json:"spec"`
	}
	err := json.Unmarshal(body, &crd)
	kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
	switch {
	case err != nil:
	case crd.APIVersion != crdKind.GroupVersion().String():
		err = fmt.Errorf("only CRDs of %s are served", crdKind.GroupVersion())
	case kind.Group == "" || kind.Kind == "":
		err = errors.New("it lacks spec.group or spec.names.kind")
	default:
		s.crds[kind] = &definedKind{body: body, versions: map[string]*definedVersion{}}
	}
	return kind, err
}

// served returns a version of the kind, or nil and the names of those that are served.
func (d *definedKind) served(kind schema.GroupVersionKind) (found *definedVersion, others []string, err error) {
	if d.crd == nil {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := json.Unmarshal(d.body, crd); err != nil {
			return nil, nil, err
		}
		d.crd = crd
	}
	for _, version := range d.crd.Spec.Versions {
		if version.Served && version.Name == kind.Version {
			if d.versions[version.Name] == nil {
				d.versions[version.Name], err = compile(kind, version, d.crd.Spec.Scope == apiextensionsv1.NamespaceScoped)
			}
			return d.versions[version.Name], nil, err
		} else if version.Served {
			others = append(others, version.Name)
		}
	}
	return nil, others, nil
}

func compile(kind schema.GroupVersionKind, version apiextensionsv1.CustomResourceDefinitionVersion, isNamespaced bool) (*definedVersion, error) {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil, errors.New("it has no schema")
	}
	var internal apiextensions.CustomResourceDefinitionVersion
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinitionVersion_To_apiextensions_CustomResourceDefinitionVersion(&version, &internal, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(internal.Schema.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	structural = structural.DeepCopy()
	validator, _, err := validation.NewSchemaValidator(internal.Schema.OpenAPIV3Schema)
	if err = errors.Join(err, structuralschema.ValidateStructural(nil, structural).ToAggregate(), defaulting.PruneDefaults(structural)); err != nil {
		return nil, err
	}
	if internal.Subresources == nil {
		internal.Subresources = &apiextensions.CustomResourceSubresources{}
	}
	compiled := &definedVersion{schema: structural, validator: validator, create: stored(customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(),
		isNamespaced, kind, validator, nil, structural, internal.Subresources.Status, internal.Subresources.Scale, version.SelectableFields))}
	if version.DeprecationWarning != nil && version.Deprecated {
		compiled.warning = *version.DeprecationWarning
	} else if version.Deprecated {
		compiled.warning = fmt.Sprintf("%s %s is deprecated", kind.GroupVersion(), kind.Kind)
	}
	return compiled, nil
}

// HaveSameSpec reports whether two CRDs define the same, whatever their labels are.
func HaveSameSpec(a, b []byte) bool {
	var first, second struct {
		Spec any `json:"spec"`
	}
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}
