package tests

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"rules_krm/tests/harness"
)

// An object is a resource with the YAML or JSON that is sent for it.
type object struct {
	unstructured.Unstructured
	text string
}

func objectsOf(t *testing.T, manifest string) (objects []object) {
	t.Helper()
	for reader := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest))); ; {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		harness.Must(t, err)
		o := object{text: string(text)}
		body, err := yaml.ToJSON(text)
		if harness.Must(t, cmp.Or(err, kubejson.Unmarshal(body, &o.Object))); o.Object != nil {
			objects = append(objects, o)
		}
	}
}

func (o object) field(path ...string) string {
	text, _, _ := unstructured.NestedString(o.Object, path...)
	return text
}

func (o object) defines(other object) bool {
	kind := other.GroupVersionKind()
	return o.GetKind() == "CustomResourceDefinition" && o.field("spec", "group") == kind.Group && o.field("spec", "names", "kind") == kind.Kind
}

// A judge asks a cluster what a create would do, as kubectl would ask.
type judge struct {
	*cluster
	resources map[string][]metav1.APIResource
}

func newJudge(t *testing.T) *judge { return &judge{startCluster(t), map[string][]metav1.APIResource{}} }

func prefixOf(apiVersion string) string {
	if strings.Contains(apiVersion, "/") {
		return "/apis/" + apiVersion
	}
	return "/api/" + apiVersion
}

// creatable returns what the server's discovery lists for an API version.
func (j *judge) creatable(apiVersion string) []metav1.APIResource {
	if _, known := j.resources[apiVersion]; !known {
		var list metav1.APIResourceList
		if got := j.call("GET", prefixOf(apiVersion), "", ""); got.Code == http.StatusOK {
			harness.Must(j.t, json.Unmarshal([]byte(got.Body), &list))
		}
		j.resources[apiVersion] = slices.DeleteFunc(list.APIResources, func(r metav1.APIResource) bool {
			return strings.Contains(r.Name, "/") || !slices.Contains(r.Verbs, "create")
		})
	}
	return j.resources[apiVersion]
}

// collection returns where an object is created, or "" if the server has no such kind.
func (j *judge) collection(o object) string {
	for _, r := range j.creatable(o.GetAPIVersion()) {
		if r.Kind == o.GetKind() && r.Namespaced {
			return fmt.Sprintf("%s/namespaces/%s/%s", prefixOf(o.GetAPIVersion()), url.PathEscape(cmp.Or(o.GetNamespace(), "default")), r.Name)
		} else if r.Kind == o.GetKind() {
			return prefixOf(o.GetAPIVersion()) + "/" + r.Name
		}
	}
	return ""
}

const noSuchKind = -1

// takesItsOwnPort holds where a dry run may have handed out the very port that the Service goes on to ask for.
func takesItsOwnPort(got answer) bool {
	return strings.Contains(got.Body, "provided port is already allocated")
}

// create leaves nothing behind. A dry run takes no node port, so a Service that passes it is really created.
func (j *judge) create(o object) answer {
	collection := j.collection(o)
	if collection == "" {
		return answer{Code: noSuchKind}
	}
	got := j.call("POST", collection+"?fieldValidation=Strict&dryRun=All", "application/yaml", o.text)
	if o.GetKind() != "Service" || o.GetAPIVersion() != "v1" || got.Code != http.StatusCreated && !takesItsOwnPort(got) {
		return got
	}
	got = j.call("POST", collection+"?fieldValidation=Strict", "application/yaml", o.text)
	if got.Code == http.StatusCreated {
		made := collection + "/" + objectsOf(j.t, got.Body)[0].GetName()
		j.call("PATCH", made, "application/merge-patch+json", `{"metadata":{"finalizers":null}}`)
		j.call("DELETE", made, "", "")
	}
	return got
}

func (j *judge) apply(o object) answer {
	path := j.collection(o) + "/" + url.PathEscape(o.GetName()) + "?fieldValidation=Strict&dryRun=All&fieldManager=test"
	return j.call("PATCH", path, "application/apply-patch+yaml", o.text)
}

// accepts passes over the answers that come from what this cluster holds, and only after validation.
func accepts(o object, got answer) bool {
	return got.Code == http.StatusCreated || got.Code == http.StatusOK || strings.Contains(got.Body, `"reason":"AlreadyExists"`) ||
		o.GetKind() == "Binding" && strings.Contains(got.Body, `"kind":"pods"`) && got.Code == http.StatusNotFound
}

// withCRD runs work while the server has a CRD, and reports whether it took the CRD.
func (j *judge) withCRD(crd object, work func()) bool {
	const all = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	if j.call("POST", all+"?fieldValidation=Strict", "application/yaml", crd.text).Code != http.StatusCreated {
		return false
	}
	j.awaitCRD(crd, true)
	work()
	// It never held a resource, so the clean-up can be passed over.
	j.call("DELETE", all+"/"+crd.GetName(), "", "")
	j.call("PATCH", all+"/"+crd.GetName(), "application/merge-patch+json", `{"metadata":{"finalizers":null}}`)
	j.awaitCRD(crd, false)
	return true
}

func (j *judge) awaitCRD(crd object, present bool) {
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	for _, entry := range versions {
		version := entry.(map[string]any)
		apiVersion := fmt.Sprint(crd.field("spec", "group"), "/", version["name"])
		for start := time.Now(); version["served"] == true; time.Sleep(20 * time.Millisecond) {
			delete(j.resources, apiVersion)
			if present == slices.ContainsFunc(j.creatable(apiVersion), func(r metav1.APIResource) bool { return r.Kind == crd.field("spec", "names", "kind") }) {
				break
			} else if time.Since(start) > time.Minute {
				j.t.Fatalf("the server does not catch up with %s", crd.GetName())
			}
		}
	}
}

// judgeManifest returns the server's answer for each object. seen has the answers so far, by the texts that decide them.
func (j *judge) judgeManifest(objects []object, seen map[string]answer) []answer {
	keys := make([]string, len(objects))
	for _, crd := range objects {
		var unseen []int
		for i, o := range objects {
			if crd.GetKind() == "CustomResourceDefinition" && crd.defines(o) {
				keys[i] = crd.text + o.text
				if _, known := seen[keys[i]]; !known {
					seen[keys[i]], unseen = answer{Code: noSuchKind}, append(unseen, i)
				}
			}
		}
		if len(unseen) > 0 {
			j.withCRD(withoutWebhook(j.t, crd), func() {
				for _, i := range unseen {
					seen[keys[i]] = j.create(objects[i])
				}
			})
		}
	}
	answers := make([]answer, len(objects))
	for i, o := range objects {
		key := cmp.Or(keys[i], o.text)
		if _, known := seen[key]; !known {
			seen[key] = j.create(o)
		}
		answers[i] = seen[key]
	}
	return answers
}

// withoutWebhook keeps the server from calling a CRD's converter.
func withoutWebhook(t *testing.T, crd object) object {
	copied := crd.DeepCopy()
	unstructured.RemoveNestedField(copied.Object, "spec", "conversion")
	return objectOf(t, copied.Object)
}

func objectOf(t *testing.T, content map[string]any) object {
	text, err := json.Marshal(content)
	harness.Must(t, err)
	return object{unstructured.Unstructured{Object: content}, string(text)}
}

// disagreement says how the validator's verdict differs from the server's, or is empty.
func disagreement(o object, theirs answer, ours testCase) string {
	switch {
	case ours.Skipped != nil && theirs.Code == noSuchKind:
	case ours.Skipped != nil || accepts(o, theirs) != (ours.Failure == ""):
		return fmt.Sprintf("the server says %s\nand the validator %q %q", theirs, ours.Failure, ours.Notes)
	}
	return ""
}
