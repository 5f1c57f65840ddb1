package workload

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// A Shape is one way in which a kustomization grows. Its files have one in the directory app.
type Shape struct {
	Name  string
	Files func(n int) map[string]string
	// IsHeavy means that n counts megabytes, or halves of one.
	IsHeavy bool
}

// FunctionShape is the name of the shape that needs app/fn.sh declared.
const FunctionShape = "function"

// each repeats a text, with a count in the place of each @.
func each(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "@", strconv.Itoa(i)))
	}
	return all.String()
}

func eachFile(n int, templates map[string]string, others map[string]string) map[string]string {
	for i := range n {
		for name, text := range templates {
			others[strings.ReplaceAll(name, "@", strconv.Itoa(i))] = strings.ReplaceAll(text, "@", strconv.Itoa(i))
		}
	}
	return others
}

func deployment(name, more string) string {
	return strings.ReplaceAll(`---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  labels:
    app: NAME
spec:
  replicas: 1
  selector:
    matchLabels:
      app: NAME
  template:
    metadata:
      labels:
        app: NAME
    spec:
      containers:
      - name: main
        image: registry.example.com/app:v1
`, "NAME", name) + more
}

func core(kind, name, more string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: %s\nmetadata:\n  name: %s\n%s", kind, name, more)
}

func binding(kind, subjects string) string {
	return "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: " + kind + "\nmetadata:\n  name: all\n" +
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}\nsubjects:\n" + subjects
}

func app(resources, fields string) map[string]string {
	return map[string]string{"app/all.yaml": resources, "app/kustomization.yaml": "resources:\n- all.yaml\n" + fields}
}

func with(files map[string]string, name, text string) map[string]string {
	files[name] = text
	return files
}

const (
	mergePatch  = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: d@\nspec:\n  replicas: 3\n"
	jsonPatch   = `  patch: '[{"op": "replace", "path": "/spec/replicas", "value": 3}]'` + "\n"
	withOrigins = "buildMetadata: [originAnnotations]\n"
	envFrom     = "        envFrom:\n        - configMapRef:\n            name: "
	fromImage   = "- source: {kind: ConfigMap, name: settings, fieldPath: data.image}\n  targets:\n"
	toImage     = "  - select: {kind: Deployment, name: d@}\n    fieldPaths: [spec.template.spec.containers.0.image]\n"
)

// fleet has n Deployments, and an entry of a field for each.
func fleet(field, entry string) func(int) map[string]string {
	return func(n int) map[string]string {
		files := app(each(n, deployment("d@", "")), field+each(n, entry))
		if strings.Contains(entry, "p@.yaml") {
			eachFile(n, map[string]string{"app/p@.yaml": mergePatch}, files)
		}
		return files
	}
}

func patchedOnce(target string) func(int) map[string]string {
	return func(n int) map[string]string {
		return with(app(each(n, deployment("d@", "")), "patches:\n- {path: p.yaml, target: "+target+"}\n"), "app/p.yaml", each(1, mergePatch))
	}
}

func replaced(entries func(n int) string) func(int) map[string]string {
	return func(n int) map[string]string {
		return app(core("ConfigMap", "settings", "data:\n  image: registry.example.com/other:v2\n")+each(n, deployment("d@", "")), "replacements:\n"+entries(n))
	}
}

// tenants has one base, and n overlays of it that each have a setting.
func tenants(setting, more string) func(int) map[string]string {
	return func(n int) map[string]string {
		return eachFile(n, map[string]string{"t@/kustomization.yaml": setting + "\nresources:\n- ../base\n"}, map[string]string{
			"base/all.yaml":           deployment("web", envFrom+"settings\n") + core("Service", "web", "") + core("ServiceAccount", "web", "") + more,
			"base/kustomization.yaml": "resources:\n- all.yaml\nconfigMapGenerator:\n- name: settings\n  literals: [a=b]\n",
			"app/kustomization.yaml":  "resources:\n" + each(n, "- ../t@\n"),
		})
	}
}

// chain has ten Deployments below n overlays that each have a setting.
func chain(setting string) func(int) map[string]string {
	return func(n int) map[string]string {
		files := map[string]string{"l0/all.yaml": each(10, deployment("d@", "")), "l0/kustomization.yaml": "resources:\n- all.yaml\n"}
		for i := 1; i <= n; i++ {
			dir := fmt.Sprint("l", i)
			if i == n {
				dir = "app"
			}
			files[dir+"/kustomization.yaml"] = fmt.Sprintf("resources:\n- ../l%d\n"+setting, i-1, i)
		}
		return files
	}
}

func configMaps(n int) map[string]string {
	return app(each(n, deployment("d@", envFrom+"c@\n")), "configMapGenerator:\n"+each(n, "- name: c@\n  literals: [a=b@]\n"))
}

func definitionSchema(depth int, indent string) string {
	if depth == 0 {
		return indent + "type: \"string\"\n" + indent + "description: \"" + strings.Repeat("A field that is described at some length. ", 3) + "\"\n"
	}
	return indent + "type: \"object\"\n" + indent + "properties:\n" + each(6, indent+"  field@:\n"+definitionSchema(depth-1, indent+"    "))
}

// Shapes lists them.
var Shapes = []Shape{
	{Name: "plain", Files: fleet("", "")},
	{Name: "patches-json", Files: fleet("patches:\n", "- target: {kind: Deployment, name: d@}\n"+jsonPatch)},
	{Name: "patches-pattern", Files: fleet("patches:\n", "- target: {name: '(old-.*|d)@(-canary)?'}\n"+jsonPatch)},
	{Name: "patches-label", Files: fleet("patches:\n", "- target: {kind: Deployment, labelSelector: 'app in (d@, e@), !canary'}\n"+jsonPatch)},
	{Name: "patches-target", Files: fleet("patches:\n", "- path: p@.yaml\n  target: {kind: Deployment, name: d@}\n")},
	{Name: "patches-smp", Files: fleet("patches:\n", "- path: p@.yaml\n")},
	{Name: "patches-legacy", Files: fleet("patchesStrategicMerge:\n", "- p@.yaml\n")},
	{Name: "origins-smp", Files: fleet(withOrigins+"patches:\n", "- path: p@.yaml\n")},
	{Name: "origins-json", Files: fleet(withOrigins+"patches:\n", "- target: {kind: Deployment, name: d@}\n"+jsonPatch)},
	{Name: "patch-all", Files: patchedOnce("{kind: Deployment}")},
	{Name: "one-patch", Files: patchedOnce("{kind: Deployment, name: d0}")},
	{Name: "replicas", Files: fleet("replicas:\n", "- {name: d@, count: 3}\n")},
	{Name: "replacements", Files: replaced(func(n int) string { return each(n, fromImage+toImage) })},
	{Name: "replacement-targets", Files: replaced(func(n int) string { return fromImage + each(n, toImage) })},
	{Name: "images", Files: func(n int) map[string]string {
		return app(each(n, strings.Replace(deployment("d@", ""), "app:v1", "app@:v1", 1)), "images:\n"+each(n, "- {name: registry.example.com/app@, newTag: v2}\n"))
	}},
	{Name: "variables", Files: func(n int) map[string]string {
		return app(each(n, core("Service", "s@", ""))+each(n, deployment("d@", "        args: [$(V@)]\n")),
			"namePrefix: p-\nvars:\n"+each(n, "- name: V@\n  objref: {apiVersion: v1, kind: Service, name: s@}\n"))
	}},
	{Name: "bases", Files: func(n int) map[string]string {
		return eachFile(n, map[string]string{"b@/all.yaml": deployment("d@", "") + core("Service", "d@", ""), "b@/kustomization.yaml": "resources:\n- all.yaml\n"},
			map[string]string{"app/kustomization.yaml": "namespace: shop\nresources:\n" + each(n, "- ../b@\n")})
	}},
	{Name: "tenants", Files: tenants("namespace: t@", "")},
	{Name: "prefixes", Files: tenants("namePrefix: t@-", "")},
	{Name: "tenant-bindings", Files: tenants("namePrefix: t@-\nnamespace: t@", binding("ClusterRoleBinding", "- {kind: ServiceAccount, name: web, namespace: default}\n"))},
	{Name: "components", Files: func(n int) map[string]string {
		return eachFile(n, map[string]string{"c@/all.yaml": deployment("d@", ""), "c@/kustomization.yaml": "kind: Component\nresources:\n- all.yaml\n"},
			map[string]string{"app/kustomization.yaml": "components:\n" + each(n, "- ../c@\n")})
	}},
	{Name: "chain", Files: chain("commonAnnotations:\n  layer: l%d\n")},
	{Name: "chain-namespace", Files: chain("namespace: n%d\n")},
	{Name: "configmaps", Files: configMaps},
	{Name: "configmaps-merge", Files: func(n int) map[string]string {
		files := map[string]string{"app/kustomization.yaml": "resources:\n- ../base\nconfigMapGenerator:\n" + each(n, "- {name: c@, behavior: merge, literals: [c=d]}\n")}
		for name, text := range configMaps(n) {
			files[strings.Replace(name, "app/", "base/", 1)] = text
		}
		return files
	}},
	{Name: "configmap-keys", Files: func(n int) map[string]string {
		return map[string]string{"app/a.env": each(n, "KEY_@=value\n"), "app/kustomization.yaml": "configMapGenerator:\n- name: c\n  envs: [a.env]\n"}
	}},
	{Name: "subjects", Files: func(n int) map[string]string {
		return app(each(n, core("ServiceAccount", "a@", ""))+binding("RoleBinding", each(n, "- {kind: ServiceAccount, name: a@, namespace: default}\n")), "namePrefix: p-\nnamespace: shop\n")
	}},
	{Name: "env-list", Files: func(n int) map[string]string {
		return with(app(deployment("d0", "        env:\n"+each(n, "        - {name: V@, value: x}\n")), "patches:\n- path: p.yaml\n"),
			"app/p.yaml", each(1, mergePatch)+"  template: {spec: {containers: [{name: main, env: [{name: NEW, value: x}]}]}}\n")
	}},
	{Name: "local-config", Files: func(n int) map[string]string {
		return app(each(n, deployment("d@", ""))+each(n, core("ConfigMap", "c@", "  annotations:\n    config.kubernetes.io/local-config: \"true\"\n")), "")
	}},
	{Name: "files", Files: func(n int) map[string]string {
		return eachFile(n, map[string]string{"app/d@.yaml": deployment("d@", "")}, map[string]string{"app/kustomization.yaml": "resources:\n" + each(n, "- d@.yaml\n")})
	}},
	{Name: FunctionShape, Files: func(n int) map[string]string {
		files := app(each(n, deployment("d@", "")), "transformers:\n- fn.yaml\n")
		maps.Copy(files, map[string]string{
			"app/fn.sh":   "#!/bin/sh\ncat\n",
			"app/fn.yaml": "apiVersion: example.com/v1\nkind: Copy\nmetadata:\n  name: copy\n  annotations:\n    config.kubernetes.io/function: 'exec: {path: ./fn.sh}'\n",
		})
		return files
	}},
	{Name: "big-yaml", IsHeavy: true, Files: func(n int) map[string]string {
		return app(each(n*1_000_000/315, deployment("d@", "")), "namespace: shop\n")
	}},
	{Name: "big-data", IsHeavy: true, Files: func(n int) map[string]string {
		return map[string]string{
			"app/data.txt":           strings.Repeat(strings.Repeat("some plain words ", 5)+"and a last one\n", n*10_000),
			"app/kustomization.yaml": "configMapGenerator:\n- name: c\n  files: [data.txt]\n",
		}
	}},
	{Name: "crds", IsHeavy: true, Files: func(n int) map[string]string {
		return app(each(n, "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: k@s.example.com\nspec:\n  group: example.com\n"+
			"  versions:\n  - name: v1\n    schema:\n      openAPIV3Schema:\n"+definitionSchema(4, strings.Repeat(" ", 8))), "namespace: shop\nlabels:\n- pairs: {a: b}\n")
	}},
}
