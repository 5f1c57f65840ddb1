package compare

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rules_krm/tests/harness"
	"rules_krm/tests/stock"
	"rules_krm/tools/dev/checkout"
	"rules_krm/tools/dev/workload"
)

// A crowd is tenants of one base, under entries that select among them and change what later entries select by.
// That is where the runner's indexes must stay true. In its texts, <<A|B>> is a choice, and its parts are split at " | ".
const crowdBase = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: <<front | back>>}<< | , namespace: system>>}
spec:
  template:
    spec:
      serviceAccountName: web
      initContainers: <<null | [{name: first, image: "tools:1"}]>>
      volumes: [{name: a, configMap: {name: settings}}, {name: b, configMap: {name: <<settings | other>>}}]
      containers:
      - {name: main, image: "shop.example/<<web | api>>:1", args: [$(WHO)], env: [{name: A, value: a}, {name: <<B | A>>, value: b}, {name: C}]}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web<< | , namespace: system>>}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: <<RoleBinding | ClusterRoleBinding>>
metadata: {name: web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, name: web<< | , namespace: system | , namespace: default | , namespace: t1>>}
<< | - {kind: ServiceAccount, name: web, namespace: t2} | - {kind: User, name: web}>>
`

const (
	crowdSelector = `<<name: web | name: t1-web | name: "t[12]-.*" | name: "(t0-|t3-)?web(-t.)?" | name: moved | namespace: t1 | namespace: "t[02]|system" | ` +
		`labelSelector: tier=back | labelSelector: "tier in (side, front), !mark" | labelSelector: mark | annotationSelector: seen=yes>>`
	crowdTarget = "{kind: <<Deployment | Deploy.*>>, " + crowdSelector + "}"
)

var crowdEntries = map[string][]string{
	"patches": {
		`{target: ` + crowdTarget + `, patch: '[{"op": "add", "path": "/metadata/<<labels/tier | labels/mark | name | namespace>>", "value": "<<side | moved | t1>>"}]'}`,
		`{target: ` + crowdTarget + `, options: {allowNameChange: <<false | false | true>>}, patch: '{kind: Deployment, metadata: {name: moved, annotations: {seen: "yes"}}}'}`,
		`{target: ` + crowdTarget + `, patch: '{kind: Deployment, metadata: {name: a}, $patch: delete}'}`,
		`{target: ` + crowdTarget + `, patch: '{kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{name: <<main | side>>, image: "<<tools | shop.example/api>>:3", ` +
			`env: [{name: <<C | D>>, value: c}, {name: <<A | E>><< | , $patch: delete>>}]}]}}}}'}`,
	},
	"images": {`{name: <<shop.example/web | shop.example/api | shop.example/.* | tools | other | "tools|other">>, <<newTag: "2" | newName: other | newName: tools | tagSuffix: -x>>}`},
	"replacements": {
		`{source: {kind: ConfigMap, name: top, fieldPath: data.A}, targets: [{select: ` + crowdTarget + `, fieldPaths: [<<metadata.labels.tier | metadata.labels.mark | spec.a>>], options: {create: true}}, ` +
			`{select: <<` + `{kind: ConfigMap, name: top} | {kind: Deployment, labelSelector: tier=side} | {name: web}>>, << | reject: [{labelSelector: mark}], >>fieldPaths: [data.A], options: {create: true, delimiter: ".", index: 9}}]}`,
	},
	"replicas":     {`{name: web, count: <<2 | 3>>}`},
	"transformers": {`'{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: iNUMBER}, imageTag: {name: tools, newTag: "NUMBER"}}'`},
}

var choice = regexp.MustCompile(`<<(.*?)>>`)

func choose(t *rapid.T, text string) string {
	return choice.ReplaceAllStringFunc(text, func(options string) string {
		return rapid.SampledFrom(strings.Split(options[2:len(options)-2], " | ")).Draw(t, "choice")
	})
}

func drawEntries(t *rapid.T) string {
	var text strings.Builder
	for _, field := range []string{"patches", "replicas", "images", "replacements", "transformers"} {
		var entries []string
		for i := range rapid.IntRange(0, map[bool]int{true: 1, false: 4}[field == "replicas"]).Draw(t, field) {
			entries = append(entries, strings.ReplaceAll(choose(t, rapid.SampledFrom(crowdEntries[field]).Draw(t, "entry")), "NUMBER", fmt.Sprint(i)))
		}
		text.WriteString(field + ": [" + strings.Join(entries, ",\n  ") + "]\n")
	}
	return text.String()
}

func drawCrowd(t *rapid.T) map[string]string {
	files := map[string]string{
		"base/all.yaml":           choose(t, crowdBase),
		"base/kustomization.yaml": choose(t, "resources: [all.yaml]\nconfigMapGenerator: [{name: settings, literals: [A=a]<< | , namespace: system>>}]\n"),
		"c1/kustomization.yaml":   "kind: Component\nconfigMapGenerator: [{name: top, behavior: merge, literals: [B=b]}]\n" + drawEntries(t),
		"c2/kustomization.yaml":   "kind: Component\nresources: [own.yaml]\n" + drawEntries(t),
		"c2/own.yaml":             choose(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: <<own | own | moved>>, labels: {tier: back}}, spec: {template: {spec: {containers: [{name: a, image: tools}]}}}}"),
	}
	var tenants []string
	for i := range rapid.SampledFrom([]int{3, 6, 10, 12}).Draw(t, "tenants") {
		name := fmt.Sprint("t", i)
		setting := choose(t, "<<namePrefix: T- | nameSuffix: -T>>\n<< | namespace: T | namespace: shared>>\n<< | commonLabels: {mark: T}>>\n")
		files[name+"/kustomization.yaml"] = "resources: [../base]\n" + strings.ReplaceAll(setting, "T", name)
		tenants = append(tenants, "../"+name)
	}
	files["app/kustomization.yaml"] = "resources: [" + strings.Join(tenants, ", ") + "]\ncomponents: [../c1, ../c2]\n" + drawEntries(t) + choose(t,
		"configMapGenerator: [{name: top, literals: [A=side]}]\n<< | namePrefix: all->>\n<< | vars: [{name: WHO, objref: {apiVersion: v1, kind: ConfigMap, name: top}}]>>\n"+
			"<< |  |  |  | buildMetadata: [originAnnotations, transformerAnnotations]>>\n")
	return files
}

// sameAsStock builds app in a new directory, and reports whether that succeeds.
func sameAsStock(t interface{ Fatalf(string, ...any) }, worker *harness.Worker, root string, files map[string]string) bool {
	if err := checkout.WriteFiles(root, files); err != nil {
		t.Fatalf("%v", err)
	}
	want, stockErr := stock.Build(filepath.Join(root, "app"), false)
	got, err := worker.Build(root, "app", false)
	if err != nil || (stockErr == nil) != (got.Code == 0) || got.Output != want {
		t.Fatalf("the runner gave %v, %s\nthe stock library gave %v\n%s", err, got, stockErr, want)
	}
	return stockErr == nil
}

func TestCrowdsOfGeneratedTreesGiveTheStockResult(t *testing.T) {
	worker, scratch, total, built := harness.Tested().StartWorker(t), t.TempDir(), 0, 0
	rapid.Check(t, func(t *rapid.T) {
		files := drawCrowd(t)
		for name, content := range files {
			t.Logf("-- %s --\n%s", name, content)
		}
		if total++; sameAsStock(t, worker, filepath.Join(scratch, fmt.Sprint(total)), files) {
			built++
		}
	})
	t.Logf("%d of %d crowds built, and both sides refused the others", built, total)
	if !t.Failed() && (built < total/3 || built == total) {
		t.Error("the generator should give mostly crowds that build, and some that do not")
	}
}

func TestEachShapeGivesTheStockResult(t *testing.T) {
	worker := harness.Tested().StartWorker(t)
	for _, shape := range workload.Shapes {
		n := 40
		if shape.IsHeavy {
			n = 1
		}
		// The library needs a minute for a megabyte of resources. tools/bench compares those two with the CLI.
		if shape.Name != workload.FunctionShape && shape.Name != "big-yaml" && !sameAsStock(t, worker, t.TempDir(), shape.Files(n)) {
			t.Errorf("%s does not build", shape.Name)
		}
	}
}

// An entry of images also refuses or normalises resources that it does not match, so it must see those that changed since the last.
func TestImagesSeeWhatAPatchChangedAfterEarlierImages(t *testing.T) {
	worker, built := harness.Tested().StartWorker(t), 0
	// A short list is handed over whole.
	var others strings.Builder
	for i := range 40 {
		fmt.Fprintf(&others, "---\n{apiVersion: v1, kind: Service, metadata: {name: s%d}}\n", i)
	}
	values := []string{"null", "5", `[{"name": "bare"}]`, `[{"name": "a", "image": {"a": "b"}}]`}
	for _, value := range values {
		if sameAsStock(t, worker, t.TempDir(), map[string]string{
			"app/kustomization.yaml": "resources: [web.yaml, others.yaml]\ntransformers: [steps.yaml]\n",
			"app/others.yaml":        others.String(),
			"app/web.yaml":           "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: a, image: tools}]}}}}",
			"app/steps.yaml": `{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: a}, imageTag: {name: tools, newTag: a}}
---
{apiVersion: builtin, kind: PatchTransformer, metadata: {name: b}, target: {name: web},
 patch: '[{"op": "add", "path": "/spec/template/spec/initContainers", "value": ` + value + `}]'}
---
{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: c}, imageTag: {name: other, newTag: c}}`,
		}) {
			built++
		}
	}
	if built == 0 || built == len(values) {
		t.Errorf("%d of the trees built; some should, and some should not", built)
	}
}

// With buildMetadata, each step adds itself to an annotation of every resource, which later steps can read and change.
func TestStepsSeeAndChangeTheHistoryOfEarlierOnes(t *testing.T) {
	const history = "/metadata/annotations/alpha.config.kubernetes.io~1transformations"
	patch := func(target, operations string) string {
		return fmt.Sprintf("- {target: {%s}, patch: '[%s]'}\n", target, operations)
	}
	touch := func(target string) string { return patch(target, `{"op": "add", "path": "/spec", "value": 1}`) }
	worker := harness.Tested().StartWorker(t)
	for name, step := range map[string]string{
		"read":           patch("name: b", `{"op": "copy", "from": "`+history+`", "path": "/seen"}`),
		"copied along":   patch("name: b", `{"op": "add", "path": "/a", "value": 1}, {"op": "copy", "from": "/metadata/annotations", "path": "/seen"}`),
		"renamed":        patch("name: b", `{"op": "replace", "path": "/metadata/name", "value": "e"}`),
		"removed":        patch("name: b", `{"op": "remove", "path": "`+history+`"}`),
		"rewritten":      patch("name: b", `{"op": "replace", "path": "`+history+`", "value": "[{path: own, other: lost}]"}`),
		"broken":         patch("name: b", `{"op": "replace", "path": "`+history+`", "value": "no list"}`),
		"without origin": patch("name: b", `{"op": "remove", "path": "/metadata/annotations/config.kubernetes.io~1origin"}`),
		"a number":       patch("name: b", `{"op": "add", "path": "/metadata/annotations/port", "value": 80}`),
		"selected":       touch("annotationSelector: alpha.config.kubernetes.io/transformations"),
		"deleted":        "- patch: '{apiVersion: v1, kind: Service, metadata: {name: b}, $patch: delete}'\n",
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"app/kustomization.yaml": "buildMetadata: [originAnnotations, transformerAnnotations]\nresources: [all.yaml]\npatches:\n" +
				touch("annotationSelector: first") + touch("name: a") + step + touch("name: a") + touch("name: b") + touch("name: a")}
			for _, name := range []string{"a", "b", "c", "d"} {
				files["app/all.yaml"] += "---\n{apiVersion: v1, kind: Service, metadata: {name: " + name + "}}\n"
			}
			if built := sameAsStock(t, worker, t.TempDir(), files); built == (name == "broken") {
				t.Errorf("whether it builds is %v", built)
			}
		})
	}
}

func TestATargetInTheDefaultNamespaceSelectsResourcesThatHaveNone(t *testing.T) {
	if !sameAsStock(t, harness.Tested().StartWorker(t), t.TempDir(), map[string]string{
		"app/a.yaml":             "{apiVersion: v1, kind: Service, metadata: {name: a}}",
		"app/b.yaml":             "{apiVersion: v1, kind: Service, metadata: {name: b, namespace: other}}",
		"app/kustomization.yaml": "resources: [a.yaml, b.yaml]\n" + `patches: [{target: {namespace: default}, patch: '[{"op": "add", "path": "/spec", "value": 1}]'}]`,
	}) {
		t.Error("the tree does not build")
	}
}
