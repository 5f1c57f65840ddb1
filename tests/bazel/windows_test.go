//go:build bazel

package bazel

import (
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
	"rules_krm/tools/dev/bazel"
)

const windowsWorkspace = `
-- BUILD.bazel --
platform(name = "windows", constraint_values = ["@platforms//cpu:x86_64", "@platforms//os:windows"])

krm_function(name = "function", binary = "function.sh", path = "function.sh")

kustomize_build(name = "app", srcs = ["kustomization.yaml"], plugins = [":function"])
-- function.sh --
#!/bin/bash
-- kustomization.yaml --
`

func enterWindows(t *testing.T, module string) workspace {
	files := archives.Unpack(windowsWorkspace)
	files["BUILD.bazel"] = loadRules + files["BUILD.bazel"]
	files["MODULE.bazel"] = module + `bazel_dep(name = "platforms", version = "1.0.0")` + "\n"
	return enter(t, files)
}

// render returns the action of //:app, which is only analysed.
func (w workspace) render(flags ...string) string {
	return w.must("aquery", append(flags, "--include_param_files", "mnemonic(KustomizeBuild, //:app)")...).Output
}

func TestWindowsTargetWithTheRunnerFromSource(t *testing.T) {
	w := enterWindows(t, bazel.LocalModule())
	harness.Expect(t, w.render("--platforms=//:windows"), "/tools/krm/krm", "!.exe")
	harness.Expect(t, w.must("aquery", "--platforms=//:windows", "//:app.print").Output, "app.print.krm.exe")
}

func TestConsumerOnWindowsExecutorsGetsBazelsShell(t *testing.T) {
	w := enterWindows(t, releaseModule(t))
	const shell = "C:/Program Files/Git/bin/bash.exe"
	harness.Expect(t, w.render("--repo_env=BAZEL_SH="+shell, "--extra_execution_platforms=//:windows"), "krm_windows_amd64.exe", shell)
	harness.Expect(t, w.render("--repo_env=BAZEL_SH="+shell), "krm_linux", "!"+shell)
}
