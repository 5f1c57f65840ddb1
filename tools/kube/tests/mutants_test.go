package tests

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"rules_krm/tests/harness"
	"rules_krm/tools/kube/internal/versions"
)

var (
	seed    = flag.Uint64("seed", 1, "the seed of the mutations, and of the histories of deploys")
	mutants = flag.Int("mutants", 150, "how many mutations each valid object gets")
)

var (
	oddTexts = []any{"", "a", "Upper", "two words", "a.b", "a/b", "/", "../a", "-a", "*", "1", "1Gi", "50%", "1s", "None", "Always", "Never", "TCP",
		"Exists", "In", "example.com/a", "127.96.0.77", "127.96.0.0/24", "true", "aGk=", "2026-01-01T00:00:00Z", strings.Repeat("a", 64), strings.Repeat("a", 254)}
	oddNumbers = []any{int64(-1), int64(0), int64(1), int64(2), int64(101), int64(600), int64(30001), int64(65536), int64(1 << 31)}
	oddValues  = slices.Concat(oddTexts[:6], oddNumbers[:3], []any{nil, nil, true, 1.5, []any{}, []any{"a"}, []any{nil}, map[string]any{}, map[string]any{"a": "b"}})
)

// A mutator changes objects at random. It adds fields of the newest version, so that older ones meet fields that they lack.
type mutator struct {
	*rand.Rand
	newest *versions.Version
}

func pick[T any](m mutator, choices []T) T { return choices[m.IntN(len(choices))] }

// A spot is a value with its schema, which may be empty, and the way to replace or remove it.
type spot struct {
	value  any
	schema *spec.Schema
	set    func(any)
	remove func()
}

func (m mutator) resolve(s *spec.Schema) *spec.Schema {
	if s == nil {
		return &spec.Schema{}
	} else if name := versions.Reference(s); name != "" {
		return m.newest.Schema(name)
	}
	return s
}

func (m mutator) spots(at spot) []spot {
	all := []spot{at}
	switch value := at.value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			inner := versions.Element(at.schema)
			if property, known := at.schema.Properties[key]; known {
				inner = &property
			}
			if at.set != nil || key != "apiVersion" && key != "kind" {
				all = append(all, m.spots(spot{value[key], m.resolve(inner), func(v any) { value[key] = v }, func() { delete(value, key) }})...)
			}
		}
	case []any:
		for i := range value {
			remove := func() { at.set(slices.Delete(value, i, i+1)) }
			all = append(all, m.spots(spot{value[i], m.resolve(versions.Element(at.schema)), func(v any) { value[i] = v }, remove})...)
		}
	}
	return all
}

// invent returns a value of the right type.
func (m mutator) invent(s *spec.Schema, depth int) any {
	switch s = m.resolve(s); {
	case s.Type.Contains("boolean"):
		return m.IntN(2) == 0
	case s.Type.Contains("integer") || len(s.OneOf) > 0 && m.IntN(2) == 0:
		return pick(m, oddNumbers)
	case s.Type.Contains("array"):
		return []any{m.invent(s.Items.Schema, depth+1)}
	case s.AdditionalProperties != nil:
		return map[string]any{pick(m, oddTexts).(string): m.invent(s.AdditionalProperties.Schema, depth+1)}
	case s.Type.Contains("object"):
		made := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			if depth < 4 && (slices.Contains(s.Required, name) || m.IntN(len(s.Properties)) == 0) {
				made[name] = m.invent(new(s.Properties[name]), depth+1)
			}
		}
		return made
	}
	return pick(m, oddTexts)
}

// mutate makes one change, and reports whether it found one to make at the spot that it drew.
func (m mutator) mutate(content map[string]any, schema *spec.Schema) bool {
	at := pick(m, m.spots(spot{value: content, schema: schema}))
	fields, isObject := at.value.(map[string]any)
	items, _ := at.value.([]any)
	_, isText := at.value.(string)
	_, isNumber := at.value.(int64)
	switch choice := m.IntN(10); {
	case isObject && len(at.schema.Properties) > 0 && choice < 8:
		name := pick(m, slices.Sorted(maps.Keys(at.schema.Properties)))
		if at.set == nil && (name == "apiVersion" || name == "kind") {
			return false
		}
		fields[name] = m.invent(new(at.schema.Properties[name]), 0)
	case isObject && choice%2 == 0:
		fields[pick(m, oddTexts).(string)] = "a"
	case at.set == nil:
		return false
	case len(items) > 0 && choice < 5:
		at.set(append(items, runtime.DeepCopyJSONValue(pick(m, items))))
	case isText && choice < 6:
		at.set(pick(m, oddTexts))
	case isNumber && choice < 6:
		at.set(pick(m, oddNumbers))
	case choice%2 == 0:
		at.remove()
	default:
		at.set(runtime.DeepCopyJSONValue(pick(m, oddValues)))
	}
	return true
}

// mutantsOf starts with the valid object itself.
func (m mutator) mutantsOf(t *testing.T, valid object) []object {
	kind, _ := m.newest.Find(valid.GroupVersionKind())
	schema := m.newest.Schema(kind.Definition)
	// A larger object has more that can go wrong.
	count := *mutants * (1 + len(valid.text)/800)
	all, seen := []object{valid}, map[string]bool{}
	for range count {
		content := runtime.DeepCopyJSON(valid.Object)
		for changes := 1 + m.IntN(4)/3; changes > 0; {
			if m.mutate(content, schema) {
				changes--
			}
		}
		// kubectl clears this before a create.
		unstructured.RemoveNestedField(content, "metadata", "resourceVersion")
		if mutant := objectOf(t, content); !seen[mutant.text] {
			seen[mutant.text], all = true, append(all, mutant)
		}
	}
	return all
}

// dependsOnTheCluster holds for the rejections that no validator can know.
func dependsOnTheCluster(theirs answer) bool {
	return strings.Contains(theirs.Body, "failed to allocate IP") || strings.Contains(theirs.Body, "could not retrieve namespace")
}

type tally struct{ accepted, rejected, warned, notApplied int }

func (sum *tally) compare(t *testing.T, j *judge, objects []object, crds string) {
	dir, files := t.TempDir(), map[string]string{"crds.yaml": crds}
	var cases []testCase
	// Windows limits the length of a command.
	for batch := range slices.Chunk(objects, 1000) {
		args := []string{"-crds=crds.yaml"}
		for i, o := range batch {
			files[fmt.Sprint(i)], args = o.text, append(args, fmt.Sprint(i))
		}
		harness.Write(t, dir, files)
		cases = append(cases, verdicts(t, dir, j.version, args...)...)
	}
	if len(cases) != len(objects) || cases[0].Failure != "" || cases[0].Skipped != nil {
		t.Fatalf("%d verdicts on %d objects, of which the first must be valid: %+v", len(cases), len(objects), cases[0])
	}
	for i, o := range objects {
		theirs := j.create(o)
		if dependsOnTheCluster(theirs) {
			continue
		}
		if difference := disagreement(o, theirs, cases[i]); difference != "" {
			t.Errorf("%s\n%s", difference, o.text)
		} else if accepts(o, theirs) {
			sum.accepted++
			sum.compareWarnings(t, j, o, theirs, cases[i].Notes)
		} else {
			sum.rejected++
		}
	}
}

func (sum *tally) compareWarnings(t *testing.T, j *judge, o object, theirs answer, notes string) {
	const ofApply = "server-side apply rejects"
	warned := strings.Count(notes, ": warning: ") > strings.Count(notes, ofApply)
	if len(theirs.Warnings) > 0 {
		sum.warned++
	}
	if len(theirs.Warnings) > 0 && !warned {
		t.Errorf("the server warns %q, and the validator %q\n%s", theirs.Warnings, notes, o.text)
	}
	// What is only answered cannot be applied, and an apply with a UID is an update.
	if theirs.Code != http.StatusCreated || strings.HasSuffix(o.GetKind(), "Review") || o.GetKind() == "Binding" || o.GetName() == "" || o.GetUID() != "" {
		return
	}
	applied := j.apply(o)
	if takesItsOwnPort(applied) {
		return
	}
	if !accepts(o, applied) {
		sum.notApplied++
	}
	if accepts(o, applied) == strings.Contains(notes, ofApply) {
		t.Errorf("apply says %s\nand the validator %q\n%s", applied, notes, o.text)
	}
}

// checkEveryKindIsAmong holds the valid objects, and so the validator, to the server's own discovery.
func checkEveryKindIsAmong(t *testing.T, j *judge, valid []object) {
	var groups metav1.APIGroupList
	harness.Must(t, json.Unmarshal([]byte(j.call("GET", "/apis", "", "").Body), &groups))
	served := []metav1.GroupVersionForDiscovery{{GroupVersion: "v1"}}
	for _, group := range groups.Groups {
		served = append(served, group.Versions...)
	}
	for _, version := range served {
		for _, resource := range j.creatable(version.GroupVersion) {
			if !slices.ContainsFunc(valid, func(o object) bool { return o.GetAPIVersion() == version.GroupVersion && o.GetKind() == resource.Kind }) {
				t.Errorf("testdata/valid.yaml has no %s of %s", resource.Kind, version.GroupVersion)
			}
		}
	}
}

func TestMutantsGetTheRealServersVerdicts(t *testing.T) {
	j := newJudge(t)
	newest, err := versions.Load(versions.Supported[len(versions.Supported)-1])
	harness.Must(t, err)
	valid := objectsOf(t, harness.Read(t, "testdata/valid.yaml"))
	checkEveryKindIsAmong(t, j, valid)
	crd := valid[slices.IndexFunc(valid, func(o object) bool { return o.GetKind() == "CustomResourceDefinition" })]
	var sum tally
	for i, o := range valid {
		m := mutator{rand.New(rand.NewPCG(*seed, uint64(i))), newest}
		work := func() { sum.compare(t, j, m.mutantsOf(t, o), crd.text) }
		switch {
		case crd.defines(o):
			if !j.withCRD(crd, work) {
				t.Error("the server does not take the CRD")
			}
		case j.collection(o) != "":
			work()
		default:
			got := validate(t, map[string]string{"a.yaml": o.text}, "-kube-version="+j.version, "a.yaml")
			harness.Expect(t, got.String(), "exit 1", "It is served from Kubernetes")
		}
	}
	if t.Logf("Kubernetes %s: %+v", j.version, sum); sum.accepted < sum.rejected/10 || sum.rejected < sum.accepted/10 || sum.warned == 0 || sum.notApplied == 0 {
		t.Error("the mutants are too one-sided for the comparison to mean much")
	}
}
