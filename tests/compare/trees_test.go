package compare

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// A project is a generated tree of kustomizations.
type project struct {
	t     *rapid.T
	files map[string]string
	// free holds the directories that no layer has yet.
	free []string
}

// A layer is a kustomization being drawn, with the resources that reach it.
type layer struct {
	*project
	dir       string
	fields    map[string][]string
	resources []resource
}

func drawProject(t *rapid.T) map[string]string {
	p := &project{t: t, files: map[string]string{}, free: []string{"base", "app/inner", "lib/my café", "lib/v1.2", "common"}}
	p.drawLayer("app", false, nil)
	return p.files
}

// spell returns one of the ways to write the path from the layer to a target. A few lead nowhere.
func (l *layer) spell(target string) string {
	relative, _ := filepath.Rel(l.dir, target)
	relative = filepath.ToSlash(relative)
	if chance(l.t, 80) {
		return rapid.SampledFrom([]string{strings.ToUpper(relative), relative + "x", ".", ".."}).Draw(l.t, "wrong path")
	}
	return rapid.SampledFrom([]string{
		relative, relative, "./" + relative, relative + "/", "../" + path.Base(l.dir) + "/" + relative,
		strings.ReplaceAll(relative, "/", "//"), "nowhere/../" + relative,
	}).Draw(l.t, "path")
}

// file adds a file, usually in or below the layer's directory, and returns a reference to it.
func (l *layer) file(content string) string {
	dir := rapid.SampledFrom([]string{l.dir, l.dir + "/more files"}).Draw(l.t, "place")
	if chance(l.t, 30) {
		dir = "loose"
	}
	name := fmt.Sprintf("%s/f%d.yaml", dir, len(l.files))
	l.files[name] = content
	return l.spell(name)
}

func (l *layer) add(field, format string, args ...any) {
	l.fields[field] = append(l.fields[field], fmt.Sprintf(format, args...))
}

func (l *layer) addLayer(field string, isComponent bool) {
	if len(l.free) == 0 {
		return
	}
	dir := l.free[0]
	l.free = l.free[1:]
	if isComponent {
		l.resources = l.drawLayer(dir, true, l.resources)
	} else {
		l.resources = append(l.resources, l.drawLayer(dir, false, nil)...)
	}
	l.add(field, "%q", l.spell(dir))
}

func (p *project) drawLayer(dir string, isComponent bool, inherited []resource) []resource {
	l := &layer{project: p, dir: dir, fields: map[string][]string{}, resources: inherited}
	for range rapid.IntRange(1, 3).Draw(p.t, "entries") {
		if chance(p.t, 2) {
			l.addLayer("resources", false)
		} else {
			resources, text := drawFile(p.t)
			l.resources = append(l.resources, resources...)
			l.add("resources", "%q", l.file(text))
		}
	}
	l.drawGenerators()
	if chance(p.t, 5) {
		l.addLayer("components", true)
	}
	for len(l.resources) > 0 && chance(p.t, 3) {
		l.drawPatch(rapid.SampledFrom(l.resources).Draw(p.t, "patched"))
	}
	text := "kind: Kustomization\n"
	if isComponent {
		text = "kind: Component\n"
	}
	for _, setting := range settings {
		if chance(p.t, setting.once) {
			text += fill(p.t, rapid.SampledFrom(setting.forms).Draw(p.t, "setting")) + "\n"
		}
	}
	for _, field := range slices.Sorted(maps.Keys(l.fields)) {
		text += field + ":\n- " + strings.Join(l.fields[field], "\n- ") + "\n"
	}
	if len(l.fields) == 0 {
		text += "resources: []\n"
	}
	p.files[dir+"/"+rapid.SampledFrom([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}).Draw(p.t, "file name")] = text
	return l.resources
}

var settings = []struct {
	once  int
	forms []string
}{
	{3, []string{"namespace: <S>"}},
	{3, []string{"namePrefix: p-", "namePrefix: <N>-"}},
	{5, []string{"nameSuffix: -s"}},
	{6, []string{"commonLabels: {team: <N>}"}},
	{6, []string{"labels: [{pairs: {a: 'true'}}]", "labels: [{pairs: {b: <N>}, includeSelectors: true}, {pairs: {c: d}, includeTemplates: true}]"}},
	{6, []string{"commonAnnotations: {owner: <N>, port: '80'}"}},
	{5, []string{"images: [{name: shop/<N>, newTag: '2'}, {name: <N>, newName: other, digest: 'sha256:00'}]"}},
	{8, []string{"generatorOptions: {disableNameSuffixHash: true}", "generatorOptions: {labels: {made: here}, immutable: true}"}},
	{6, []string{"buildMetadata: [originAnnotations]", "buildMetadata: [originAnnotations, transformerAnnotations, managedByLabel]"}},
	{8, []string{"sortOptions: {order: fifo}", "sortOptions: {order: legacy, legacySortOptions: {orderFirst: [Widget], orderLast: [Service]}}"}},
	{20, []string{"openapi: {version: v1.21.2}"}},
}

func (l *layer) drawGenerators() {
	for chance(l.t, 3) {
		r := resource{"v1", rapid.SampledFrom([]string{"ConfigMap", "Secret"}).Draw(l.t, "kind"), names.Draw(l.t, "name"), ""}
		behavior := "create"
		if slices.Contains(l.resources, r) {
			behavior = rapid.SampledFrom([]string{"merge", "replace"}).Draw(l.t, "behavior")
		}
		l.resources = append(l.resources, r)
		l.add(map[string]string{"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}[r.kind],
			"{name: %s, behavior: %s, literals: [%q], envs: [%q], files: [%q]}", r.name, behavior, fill(l.t, "L=<V>"),
			l.file(fill(l.t, "# note\nE=<V>\n\n")), "F="+l.file(rapid.SampledFrom([]string{"", "a\r\nb", "\xff\x00", " x\n"}).Draw(l.t, "data")))
	}
	if chance(l.t, 8) {
		l.add("configurations", "%q", l.file("nameReference:\n- kind: ConfigMap\n  fieldSpecs: [{kind: Widget, path: spec/settings}]\n"))
	}
}

func (l *layer) drawPatch(r resource) {
	target := fmt.Sprintf("{kind: %s, name: %s}", r.kind, r.name)
	merge := r.header() + fill(l.t, "  annotations:\n    patched: <V>\n")
	if r.kind == "Deployment" {
		merge += "spec: {template: {spec: {containers: [{name: main, env: [{name: C, value: c}]}, {name: side, image: side}]}}}\n"
	}
	switch rapid.IntRange(0, 9).Draw(l.t, "patch") {
	case 0:
		l.add("patches", "path: %q", l.file(merge))
	case 1:
		l.add("patches", "{patch: %q, target: {kind: %s}}", merge, r.kind)
	case 2:
		l.add("patches", "{patch: %q, target: %s}", fill(l.t, "- op: add\n  path: /extra\n  value: <V>\n"), target)
	case 3:
		l.add("patches", "{patch: %q, target: %s}", fill(l.t, `[{"op": "replace", "path": "/metadata/name", "value": "<N>-new"}]`), target)
	case 4:
		l.add("patches", "patch: %q", r.header()+"$patch: delete\n")
	case 5:
		l.add("patchesStrategicMerge", "%q", l.file(merge))
	case 6:
		l.add("patchesJson6902", "{path: %q, target: %s}", l.file("- {op: copy, from: /kind, path: /copied}\n"), target)
	case 7:
		l.add("replacements", "{source: %s, targets: [{select: {kind: Deployment}, fieldPaths: [spec.peer], options: {create: true}}]}", target)
	case 8:
		l.add("vars", "{name: NAME, objref: {apiVersion: %s, kind: %s, name: %s}}", r.apiVersion, r.kind, r.name)
	default:
		l.add("transformers", "%q", l.file(fmt.Sprintf(
			"{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t%d}, path: %q}\n", len(l.files), l.file(merge))))
	}
}
