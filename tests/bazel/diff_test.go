//go:build bazel

package bazel

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tests/servers"
	"rules_krm/tools/dev/bazel"
	"rules_krm/tools/dev/checkout"
)

func TestDiff(t *testing.T) {
	h := newHistory(t)
	for _, story := range []struct {
		name string
		run  func(*testing.T, history)
	}{
		{"AnEditToABase", diffAnEditToABase},
		{"TheMergeBase", diffTheMergeBase},
		{"Patterns", diffPatterns},
		{"AFleet", diffAFleet},
		{"NewGoneAndBroken", diffNewGoneAndBroken},
		{"PackagesThatDoNotLoad", diffPackagesThatDoNotLoad},
		{"ASensitiveBuild", diffASensitiveBuild},
		{"EveryCause", diffEveryCause},
		{"TheLockFile", diffTheLockFile},
		{"TheFirstAdoption", diffTheFirstAdoption},
		{"Submodules", diffSubmodules},
		{"ASparseCheckout", diffASparseCheckout},
		{"RevisionsThatDoNotServe", diffRevisionsThatDoNotServe},
		{"LeavesAllAsItWas", diffLeavesAllAsItWas},
	} {
		t.Run(story.name, func(t *testing.T) { story.run(t, h) })
	}
}

func diffAnEditToABase(t *testing.T, h history) {
	h = h.begin(t, nil)
	harness.Expect(t, h.diff(0, "-exit-code", "main").Output, "0 overlays differ, and 4 are unchanged", "1 build that only serves as a base")

	h.edit("base/kustomization.yaml", "COLOUR=red", "COLOUR=blue")
	h.commit()
	h.edit("base/kustomization.yaml", "hidden-old", "hidden-new")
	h.edit("envs/prod/kustomization.yaml", ", claim.yaml", "")
	result := h.diff(1, "-exit-code", "main")
	h.expectTable(result.Output, "//envs/canary:canary 0 3 0", "//envs/prod:prod 0 3 1", "//envs/staging:staging 0 3 0")
	harness.Expect(t, result.String(), "!hidden-", "!aGlkZGVu", "!\x1b", "base.\n\nDanger: removed with all that it holds: PersistentVolumeClaim prod/prod-data",
		"\n  in //envs/prod:prod: ConfigMap prod/prod-settings-", "-  COLOUR: red\n+  COLOUR: blue\n", "password: <secret, as base>")
	if diffs := strings.Count(result.Output, "\n--- base"); diffs != 4 {
		t.Errorf("%d diffs in:\n%s", diffs, result.Output)
	}
	harness.Expect(t, h.diff(0, "-format=markdown", "main").Output, "| `//envs/prod:prod` | 0 | 3 | 1 |", "<details>", "```diff", "!hidden-", "!aGlkZGVu")

	// script gives the tool a terminal.
	onTerminal := h.tool("main")
	onTerminal = checkout.Command(h.Dir, onTerminal.Env, "script", "--quiet", "--command", strings.Join(onTerminal.Args, " "), os.DevNull)
	harness.Expect(t, harness.Run(t, onTerminal).Output, "\x1b[32m+  COLOUR: blue\x1b[0m")
}

func diffTheMergeBase(t *testing.T, h history) {
	h = h.begin(t, nil)
	h.git("switch", "--quiet", "main")
	h.edit("base/web.yaml", "web:v1", "web:v2")
	h.commit()
	h.git("switch", "--quiet", "change")
	h.edit("solo/note.yaml", "first", "second")
	h.commit()
	h.expectTable(h.diff(0, "main").Output, "//solo:solo 0 1 0")
	h.git("merge", "--quiet", "--no-commit", "main")
	h.expectTable(h.diff(0, "main").Output, "//solo:solo 0 1 0")
}

func diffPatterns(t *testing.T, h history) {
	h = h.begin(t, map[string]string{
		"through/BUILD.bazel": loadRules + `alias(name = "alias", actual = ":inner")
kustomize_build(name = "inner", srcs = ["kustomization.yaml"], deps = ["//solo"])
kustomize_library(name = "library", deps = [":alias"], visibility = ["//visibility:public"])`,
		"through/kustomization.yaml": "resources: [../solo]",
		"outer/BUILD.bazel": loadRules + `kustomize_build(name = "outer", srcs = ["kustomization.yaml"], deps = ["//through:library"])
kustomize_build(name = "never", srcs = ["kustomization.yaml"], target_compatible_with = [":elsewhere"])
constraint_setting(name = "place")
constraint_value(name = "elsewhere", constraint_setting = ":place")`,
		"outer/kustomization.yaml": "resources: [../through]",
	})
	h.edit("base/web.yaml", "web:v1", "web:v2")
	h.edit("solo/note.yaml", "first", "second")
	const base, canary, prod, staging = "//base:base 0 1 0", "//envs/canary:canary 0 1 0", "//envs/prod:prod 0 1 0", "//envs/staging:staging 0 1 0"
	h.expectTable(h.diff(0, "main").Output, canary, prod, staging, "//outer:outer 0 1 0")
	h.expectTable(h.diff(0, "-bases", "main", "//base/...", "//envs/...", "-//envs/prod:all").Output, base, canary, staging)
	h.expectTable(h.diff(0, "main", "//base", "//envs/prod").Output, base, prod)
	harness.Expect(t, h.diff(2, "main", "//envs/...", "//evns/...").Messages, "//evns/... matches no kustomize_build")
	h.Dir = filepath.Join(h.Dir, "envs")
	h.expectTable(h.diff(0, "main", "prod/...").Output, prod)
}

func diffAFleet(t *testing.T, h history) {
	h = h.begin(t, map[string]string{"fleet/BUILD.bazel": loadRules + `
[kustomize_overlay(name = name, resources = ["//solo"], fields = {"namespace": name}) for name in ["bundled", "deployed", "inner"]]
kustomize_overlay(name = "whole", resources = [":bundled", ":deployed", ":inner"])
kustomize_bundle(name = "fleet", builds = {"a": ":bundled"})
kustomize_deploy(name = "prod", build = ":deployed", context = "prod")`})
	h.edit("solo/note.yaml", "first", "second")
	h.expectTable(h.diff(0, "main").Output, "//fleet:bundled 0 1 0", "//fleet:deployed 0 1 0", "//fleet:whole 0 3 0")
}

func diffNewGoneAndBroken(t *testing.T, h history) {
	h = h.begin(t, map[string]string{"solo/kustomization.yaml": "resources: [missing.yaml]"})
	h.write(map[string]string{"solo/kustomization.yaml": "resources: [note.yaml]"})
	harness.Must(t, os.Rename(filepath.Join(h.Dir, "envs/prod"), filepath.Join(h.Dir, "envs/live")))
	result := h.diff(1, "-exit-code", "main")
	h.expectTable(result.Output, "//solo:solo - - - broken at the base", "//envs/live:prod 4 0 0 new", "//envs/prod:prod 0 0 4 gone")
	harness.Expect(t, result.Output, `solo/kustomization.yaml:1: resources: "missing.yaml"`, "Danger: removed")
	h.expectTable(h.diff(0, "main", "//envs/prod/...").Output, "//envs/prod:prod 0 0 4 gone")

	h.land()
	h.edit("base/kustomization.yaml", "web.yaml", "typo.yaml")
	h.edit("envs/canary/BUILD.bazel", "//envs/staging", "//envs/staging:typo")
	h.edit("solo/note.yaml", "first", "second")
	const broken = " - - - broken in the working tree"
	result = h.diff(2, "main")
	h.expectTable(result.Output, "//envs/canary:canary"+broken, "//envs/live:prod"+broken, "//envs/staging:staging"+broken, "//solo:solo 0 1 0")
	harness.Expect(t, result.Output, `base/kustomization.yaml:1: resources: "typo.yaml"`, "no such target '//envs/staging:typo'", "+  text: second", "!"+h.root, "!"+h.cache,
		"!ERROR: Build did NOT", "Broken in the working tree (2 overlays)")
}

func diffPackagesThatDoNotLoad(t *testing.T, h history) {
	h = h.begin(t, nil)
	h.edit("envs/canary/BUILD.bazel", "kustomize_build(", "kustomize_build((")
	h.edit("envs/prod/BUILD.bazel", "defs.bzl", "typo.bzl")
	h.edit("solo/BUILD.bazel", "srcs =", "sources =")
	h.edit("base/web.yaml", "web:v1", "web:v2")
	h.write(map[string]string{"unrelated/BUILD.bazel": "fail('on purpose')"})
	const broken, staging = " - - - broken in the working tree", "//envs/staging:staging 0 1 0"
	result := h.diff(2, "main")
	h.expectTable(result.Output, "//envs/canary:canary"+broken, "//envs/prod:prod"+broken, "//solo:solo"+broken, staging)
	harness.Expect(t, result.Output, "envs/canary/BUILD.bazel:", "typo.bzl", "sources", "do not load in the working tree", "on purpose")
	h.expectTable(h.diff(0, "main", "-//envs/canary/...", "-//envs/prod:all", "-//solo/...", "-//unrelated/...").Output, staging)

	h = h.begin(t, nil)
	h.write(map[string]string{"MODULE.bazel": h.read("MODULE.bazel") + "no_such_call()"})
	result = h.diff(2, "main", "//solo")
	h.expectTable(result.Output, "//solo:solo"+broken)
	harness.Expect(t, result.Output, "no_such_call")
}

func diffASensitiveBuild(t *testing.T, h history) {
	h = h.begin(t, nil)
	h.edit("base/BUILD.bazel", "srcs =", "sensitive = True, srcs =")
	h.land()
	h.edit("base/kustomization.yaml", "COLOUR=red", "COLOUR=hidden-blue")
	h.edit("base/kustomization.yaml", "hidden-old", "hidden-new")
	h.remove("envs/canary")
	result := h.diff(0, "main", "//envs/canary", "//envs/prod")
	h.expectTable(result.Output, "//envs/canary:canary 0 0 3 gone, sensitive", "//envs/prod:prod 0 3 0 sensitive")
	harness.Expect(t, result.String(), "Changed, in a sensitive build: Secret prod/prod-login-<hash>", "!hidden-", "!COLOUR", "!--- base")
}

func diffEveryCause(t *testing.T, h history) {
	files := archive(t, "testdata/diff_causes.txtar")
	maps.Copy(files, map[string]string{"MODULE.bazel": releaseModule(t) + `use_repo_rule("//:notes.bzl", "notes")(name = "notes", text = "old")`})
	h = h.begin(t, files)
	for _, name := range []string{"MODULE.bazel", "annotated/BUILD.bazel", "function/source.txt", ".bazelrc"} {
		h.edit(name, "old", "new")
	}
	h.write(map[string]string{".bazelrc": h.read(".bazelrc") + "build:later --define=LATER=1\n"})
	report := h.diff(0, "-bazel-flag=--config=ci", "-bazel-flag=--config=later", "-bazel-flag=--@rules_krm//rules:strict", "main").Output
	h.expectTable(report, "//annotated:annotated 0 1 0", "//defined:defined 0 1 0", "//function:function 0 1 0", "//module:module 0 1 0")
	harness.Expect(t, report, "+  module: new", "+    build: new", "+  function: new", "   flag: given\n-  rc: old\n+  rc: new\n   user: mine")
	harness.Expect(t, h.diff(2, "-bazel-flag=--config=typo", "main", "//solo").Output, "broken in the working tree", "'typo' is not defined")
}

func diffTheLockFile(t *testing.T, h history) {
	const note = "-- kustomization.yaml --\nresources: [note.yaml]\n-- note.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {locked: %s}}"
	upstream := servers.StartGit(t).Create("shop/notes", fmt.Sprintf(note, "old"))
	h = h.begin(t, map[string]string{"MODULE.bazel": releaseModule(t) + lockModule, "remote/kustomization.yaml": "resources: [" + `"` + upstream.URL + `?ref=v1"]`})
	lock := func(args ...string) { command(t, h.Dir, releasedTool(t, "lock"), args...) }
	lock()
	command(t, h.Dir, releasedTool(t, "gazelle"), "remote")
	h.land()
	upstream.Commit(fmt.Sprintf(note, "new"), "v1")
	lock("-update")
	if changed := h.git("status", "--short"); changed != " M platform/krm.lock.json\n" {
		t.Fatalf("the update changed:\n%s", changed)
	}
	harness.Expect(t, h.diff(0, "main", "//remote/...").Output, "-  locked: old\n+  locked: new")
}

func diffTheFirstAdoption(t *testing.T, h history) {
	h = h.begin(t, nil)
	module := h.read("MODULE.bazel")
	for _, before := range []func(){func() { h.write(map[string]string{"MODULE.bazel": ""}) }, func() { h.remove("MODULE.bazel") }} {
		before()
		h.land()
		h.write(map[string]string{"MODULE.bazel": module})
		h.expectTable(h.diff(1, "-exit-code", "main", "//solo").Output, "//solo:solo 1 0 0 new")
	}
}

func diffSubmodules(t *testing.T, h history) {
	const note = "-- note.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {text: %s}}"
	vendor, outside := servers.StartGit(t).Create("vendor", fmt.Sprintf(note, "old")), filepath.Join(h.root, "..", "outside")
	harness.Write(t, outside, map[string]string{"MODULE.bazel": `module(name = "outside")`})
	h = h.begin(t, map[string]string{
		"MODULE.bazel":            releaseModule(t) + "bazel_dep(name = 'outside')\nlocal_path_override(module_name = 'outside', path = '../../outside')",
		"solo/kustomization.yaml": "resources: [vendor/note.yaml]",
	})
	h.edit("solo/BUILD.bazel", "*.yaml", "**/*.yaml")
	h.git("submodule", "--quiet", "add", vendor.Dir, "platform/solo/vendor")
	h.land()
	vendor.Commit(fmt.Sprintf(note, "new"), "v2")
	h.git("submodule", "--quiet", "update", "--remote")
	harness.Expect(t, h.diff(0, "main", "//solo").Output, "-  text: old\n+  text: new")
	harness.Expect(t, h.read("solo/vendor/note.yaml"), "text: new")
}

func diffASparseCheckout(t *testing.T, h history) {
	h = h.begin(t, nil)
	h.git("sparse-checkout", "set", "platform/solo")
	harness.Expect(t, h.diff(0, "-exit-code", "main").Output, "and 1 is unchanged")
	h.git("sparse-checkout", "disable")
	harness.Expect(t, h.diff(0, "-exit-code", "main").Output, "and 4 are unchanged")
}

func diffRevisionsThatDoNotServe(t *testing.T, h history) {
	h = h.begin(t, nil)
	h.commit()
	harness.Expect(t, h.diff(2, "mian").Messages, `git knows no revision "mian"`, "git fetch")
	harness.Expect(t, h.diff(2, "main...HEAD").Messages, "is a range")
	h.git("branch", "apart", strings.TrimSpace(h.git("commit-tree", "-m", "Apart", "HEAD^{tree}")))
	harness.Expect(t, h.diff(2, "apart").Messages, "no commit in common")

	origin := filepath.Join(t.TempDir(), "origin")
	harness.Must(t, os.Rename(filepath.Join(h.root, ".git"), origin))
	harness.Expect(t, h.diff(2, "main").Messages, "must lie in a git checkout")
	clone := t.TempDir()
	h.git("clone", "--quiet", "--depth=1", "--branch=change", "file://"+origin, clone)
	harness.Must(t, os.Rename(filepath.Join(clone, ".git"), filepath.Join(h.root, ".git")))
	harness.Expect(t, h.diff(2, "origin/main").Messages, "in this shallow clone", "fetch-depth: 0")
	h.git("fetch", "--quiet", "--depth=1", "origin", "main:refs/remotes/origin/main")
	message := h.diff(2, "origin/main").Messages
	harness.Expect(t, message, "does not reach back to the merge base")
	_, cure, _ := strings.Cut(message, "Run: ")
	cure, _, _ = strings.Cut(cure, "\n")
	command(t, h.root, "sh", "-c", cure)
	harness.Expect(t, h.diff(2, "main").Messages, "Write origin/main")
	h.diff(0, "-exit-code", "origin/main")
}

// The other side compiles the first release's runner, and this one the diff tool.
func TestDiffFromSourceWithAnOlderRelease(t *testing.T) {
	const release = "e5730ee"
	older := t.TempDir()
	if _, err := checkout.Output(checkout.Command(checkout.Root(), nil, "git", "archive", "--output="+filepath.Join(older, "all.tar"), release)); err != nil {
		t.Skipf("this clone lacks the commit %s", release)
	}
	command(t, older, "tar", "-xf", "all.tar")
	h := newHistory(t)
	h.write(map[string]string{"MODULE.bazel": strings.Replace(testedModule(t), checkout.Root(), older, 1)})
	for name, text := range snapshot(t, h.Dir) {
		if strings.HasSuffix(name, "/BUILD.bazel") {
			h.write(map[string]string{name: strings.Replace(text, loadRules, `load("@rules_krm//rules:defs.bzl", "kustomize_build")`+"\n", 1)})
		}
	}
	h.land()
	h.write(map[string]string{"MODULE.bazel": releaseModule(t)})
	h.edit("solo/note.yaml", "first", "second")

	w := enter(t, nil)
	w.must("build", diffTool)
	tool := h.tool("-bazel-flag=--disk_cache="+filepath.Join(bazel.CacheDir(), "bazel"), "main")
	tool.Path = filepath.Join(w.Dir, strings.TrimSpace(w.must("cquery", "--output=files", diffTool).Output))
	result := harness.Run(t, tool)
	h.expectTable(result.Output, "//solo:solo 0 1 0")
	harness.Expect(t, result.String(), "exit 0", "3 are unchanged")
}
