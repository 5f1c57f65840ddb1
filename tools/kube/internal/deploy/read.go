package deploy

import (
	"cmp"
	"encoding/base64"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/hooks"
	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/internal/sops"
	"rules_krm/tools/internal/stamp"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
	"rules_krm/tools/kube/internal/owners"
)

// An object is one resource of the build.
type object struct {
	subject
	desired *unstructured.Unstructured
	// definition is its CRD, if the build has that.
	definition *object
	// hook is nil for an ordinary object.
	hook    *hooks.Hook
	release *release
	// lacksNamespace tells that neither the resource nor the deploy says where it goes.
	lacksNamespace bool

	// before is the state that this run found, current the last that it knows, and after the one that its apply gave.
	// Each is nil where there is no such state.
	before, current, after *unstructured.Unstructured
	wasListed              bool
	// rival is whoever else has the object, and takeover what must be taken from them.
	rival    string
	takeover fields.Takeover
	// isTouched tells that this run has changed or deleted it on the way to applying it.
	isTouched bool

	verdict verdict
	// isUnchecked means that after is a guess.
	isUnchecked bool
	// conflict is what an apply would fail on, in a diff.
	conflict error
}

func (d *Deploy) read(build Build) error {
	if faults := validation.IsDNS1123Label(d.Namespace); d.Namespace != "" && len(faults) > 0 {
		return diag.Errorf("namespace: no namespace can be %q: %s", d.Namespace, faults[0]).WithCure("Correct the attribute.")
	}
	var encrypted []string
	releaseNames := map[*object]string{}
	for i, document := range manifest.Documents(string(build.Manifest)) {
		d.Secrets.AddNested(document.Node)
		o, err := objectOf(document)
		if err != nil {
			return err
		}
		// A custom resource may be made for an operator that decrypts it. If it is not, the server refuses the field
		// sops.
		isForOperator := cluster.IsCustom(o.GroupKind) && sops.IsWhole(document.Node)
		if field := sops.EncryptedField(document.Node); field != "" && !isForOperator {
			encrypted = append(encrypted, fmt.Sprintf("%s: %s", o.Ref, field))
		}
		if i < len(build.Releases) {
			releaseNames[o] = build.Releases[i]
		}
		d.all = append(d.all, o)
	}
	d.objects = only(d.all, func(o *object) bool { return o.hook == nil })
	d.gatherReleases(releaseNames)
	d.unfinished = stamp.Check(d.Unstamped, build.Manifest)
	if len(encrypted) > 0 {
		d.unfinished = diag.Errorf("nothing was changed, since these values are still encrypted").
			WithList(encrypted).WithCure(sops.Cure)
	}
	return nil
}

func objectOf(document manifest.Document) (*object, error) {
	o := &object{desired: &unstructured.Unstructured{}}
	encoded, err := yaml.YAMLToJSON([]byte(document.Text))
	if err == nil {
		err = o.desired.UnmarshalJSON(encoded)
	}
	if err != nil || o.desired.GetName() == "" || o.desired.GroupVersionKind().Version == "" {
		return nil, diag.Errorf("%s, at line %d of the manifest, cannot be applied", document.ID, document.Line).
			WithCure("It needs a valid apiVersion, a kind and a name.")
	}
	o.Ref = cluster.RefOf(o.desired)
	faults := append(rest.IsValidPathSegmentName(o.Name), rest.IsValidPathSegmentName(o.Namespace)...)
	if len(faults) > 0 {
		return nil, diag.Errorf("the name and the namespace of %s %s", o.Ref, faults[0]).WithCure("Rename it.")
	}
	metadata := cluster.Field[map[string]any](o.desired.Object, "metadata")
	if metadata["annotations"] == nil {
		metadata["annotations"] = map[string]any{}
	}
	if _, isMapping := metadata["annotations"].(map[string]any); !isMapping {
		return nil, diag.Errorf("the annotations of %s are no mapping", o.Ref).WithCure("Check their indentation and dashes.")
	}
	// A manifest that was saved from a cluster has these, and the server would refuse them.
	for _, field := range []string{"managedFields", "resourceVersion", "uid"} {
		delete(metadata, field)
	}
	if o.GroupKind == cluster.Secret {
		encodeStringData(o.desired.Object)
	}
	fields.DropWhatControllersSet(o.desired)
	o.hook = cmp.Or(hooks.Of(document.Annotations()), owners.ArgoHook(o.desired))
	return o, nil
}

// encodeStringData moves those values to data. The server does so too, but then never removes a key that the build has
// lost.
func encodeStringData(secret map[string]any) {
	plain, _ := secret["stringData"].(map[string]any)
	if secret["data"] == nil {
		delete(secret, "data")
	}
	for key, value := range plain {
		text, isText := value.(string)
		encoded := base64.StdEncoding.EncodeToString([]byte(text))
		if isText && unstructured.SetNestedField(secret, encoded, "data", key) == nil {
			delete(plain, key)
		}
	}
	if plain != nil && len(plain) == 0 {
		delete(secret, "stringData")
	}
}
