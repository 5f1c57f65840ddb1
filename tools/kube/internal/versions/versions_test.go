package versions

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

var update = flag.Bool("update", false, "write the files anew")

// releases names the release of Kubernetes that each file is derived from.
var releases = map[string]string{"1.34": "v1.34.4", "1.35": "v1.35.4", "1.36": "v1.36.3", "1.37": "v1.37.2"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type document struct {
	Paths map[string]struct {
		Post *struct {
			Kind schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
		}
	}
	Components struct{ Schemas map[string]map[string]any }
}

func dropDescriptions(definition map[string]any) {
	delete(definition, "description")
	properties, _ := definition["properties"].(map[string]any)
	for _, property := range properties {
		dropDescriptions(property.(map[string]any))
	}
}

func (v *Version) take(t *testing.T, d document) {
	byKind := map[schema.GroupVersionKind]string{}
	for name, definition := range d.Components.Schemas {
		kinds, _ := definition["x-kubernetes-group-version-kind"].([]any)
		for _, kind := range kinds {
			k := kind.(map[string]any)
			byKind[schema.GroupVersionKind{Group: k["group"].(string), Version: k["version"].(string), Kind: k["kind"].(string)}] = name
		}
		dropDescriptions(definition)
		text, err := json.Marshal(definition)
		must(t, err)
		v.Definitions[name] = text
	}
	for path, item := range d.Paths {
		if item.Post == nil || strings.Contains(path, "{name}") {
			continue
		}
		kind := Kind{GroupVersionKind: item.Post.Kind}
		if !strings.ContainsAny(kind.Version, "ab") {
			kind.Definition = byKind[kind.GroupVersionKind]
		}
		v.Kinds = append(v.Kinds, kind)
	}
}

func derive(t *testing.T, name string) *Version {
	download := exec.Command("go", "mod", "download", "-json", "k8s.io/kubernetes@"+releases[name])
	download.Dir = t.TempDir()
	listing, err := download.Output()
	must(t, err)
	var module struct{ Dir string }
	must(t, json.Unmarshal(listing, &module))
	documents, err := filepath.Glob(filepath.Join(module.Dir, "api/openapi-spec/v3/api*__v*_openapi.json"))
	must(t, err)
	all := &Version{Definitions: map[string]json.RawMessage{}, parsed: map[string]*spec.Schema{}}
	for _, file := range documents {
		text, err := os.ReadFile(file)
		must(t, err)
		var d document
		must(t, json.Unmarshal(text, &d))
		all.take(t, d)
	}
	slices.SortFunc(all.Kinds, func(a, b Kind) int { return cmp.Compare(a.String(), b.String()) })
	v := &Version{Name: name, Kinds: all.Kinds, Definitions: map[string]json.RawMessage{}}
	for _, kind := range all.Served() {
		for definition := range all.Closure(kind.Definition) {
			must(t, new(spec.Schema).UnmarshalJSON(all.Definitions[definition]))
			v.Definitions[definition] = all.Definitions[definition]
		}
	}
	return v
}

func TestEachFileHasTheFactsOfItsRelease(t *testing.T) {
	for _, name := range Supported {
		want, err := json.Marshal(derive(t, name))
		must(t, err)
		if *update {
			var packed bytes.Buffer
			writer := gzip.NewWriter(&packed)
			_, err := writer.Write(want)
			must(t, cmp.Or(err, writer.Close()))
			must(t, os.WriteFile(name+".json.gz", packed.Bytes(), 0o644))
			continue
		}
		stored, err := Load(name)
		must(t, err)
		if got, err := json.Marshal(stored); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s.json.gz is not that of %s (%v). Run this test with -update.", name, releases[name], err)
		}
	}
}
