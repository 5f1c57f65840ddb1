//go:build bazel

package bazel

import (
	"testing"

	"rules_krm/tests/harness"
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

// These only analyse. rules/tests covers the prebuilt runners in the same way.
func TestWindowsPlatformsWithTheRunnerFromSource(t *testing.T) {
	files := harness.Unpack(windowsWorkspace)
	files["BUILD.bazel"] = loadRules + files["BUILD.bazel"]
	w := enter(t, files)
	w.write(map[string]string{"MODULE.bazel": w.read("MODULE.bazel") + `bazel_dep(name = "platforms", version = "1.0.0")` + "\n"})
	const shell = "C:/Program Files/Git/bin/bash.exe"

	forWindows := []string{"--platforms=//:windows", "--repo_env=BAZEL_SH=" + shell}
	render := w.must("aquery", append(forWindows, "--include_param_files", "mnemonic(KustomizeBuild, //:app)")...).Output
	harness.Expect(t, render, "/tools/krm/krm", "!.exe")
	harness.Expect(t, w.must("aquery", append(forWindows, "//:app.print")...).Output, "app.print.krm.exe")
}
