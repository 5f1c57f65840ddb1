package render

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/tree"
)

const (
	seedResources = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {a: b}}
spec: {replicas: 1, template: {spec: {containers: [{name: c, image: i, envFrom: [{configMapRef: {name: g}}]}]}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: r}
subjects: [{kind: ServiceAccount, name: default}]
`
	seedPatch = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: c, $patch: replace}]}}}}"
)

// FuzzBuild checks that no input crashes the process, and that every error names a file.
func FuzzBuild(f *testing.F) {
	for _, seed := range [][2]string{
		{"namespace: n\nnamePrefix: p\npatches: [{path: b}]\nimages: [{name: i, newTag: t}]\nreplicas: [{name: web, count: 2}]", seedPatch},
		{"patches: [{path: b, target: {kind: Deployment, labelSelector: '!x'}}]", "- {op: move, from: /spec, path: /metadata/x}"},
		{"configMapGenerator: [{name: g, envs: [b], files: [k=a]}]\nlabels: [{pairs: {a: b}, includeSelectors: true}]", "A=b\n"},
		{"replacements: [{path: b}]", "{source: {kind: RoleBinding, fieldPath: subjects.0.name}, targets: [{select: {}, fieldPaths: ['spec.[a=b].c'], options: {create: true, delimiter: /, index: 1}}]}"},
		{"configurations: [b]\nvars: [{name: V, objref: {apiVersion: apps/v1, kind: Deployment, name: web}}]", "varReference: [{path: 'spec/template[]/x', create: true}]"},
		{"openapi: {path: b}\npatchesStrategicMerge: [a]", `{"definitions": {"d": {"properties": {"spec": {"$ref": "#/definitions/d"}}}}}`},
		{"crds: [b]", `{"a.B": {"Schema": {"properties": {"kind": {}, "apiVersion": {}, "metadata": {}, "x": {"$ref": "c"}}}}}`},
		{"transformers: [b]\nbuildMetadata: [transformerAnnotations]", "{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: v}, targets: [{fieldPath: a/b, filePathPosition: 1}]}"},
	} {
		f.Add("resources: [a]\n"+seed[0], seedResources, seed[1])
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, kustomization, a, b string) {
		inputs := tree.New()
		for name, content := range map[string]string{"kustomization.yaml": kustomization, "a": a, "b": b} {
			file := filepath.Join(dir, name)
			if err := errors.Join(os.WriteFile(file, []byte(content), 0o644), inputs.Add(tree.Path("app").Child(name), file)); err != nil {
				t.Fatal(err)
			}
		}
		_, err := Build(t.Context(), Options{Inputs: inputs, Root: "app"})
		var explained *diag.Error
		if err != nil && (!errors.As(err, &explained) || !strings.HasPrefix(explained.Site.File, "app/") || strings.Contains(err.Error(), dir)) {
			t.Errorf("the error names no logical file: %v", err)
		}
	})
}
