//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rules_krm/tools/dev/checkout"
	"rules_krm/tools/dev/workload"
)

const overlayCount = 300

// overlayWorkspace has each overlay twice: as a genrule "cli" and as a kustomize_build "krm".
func overlayWorkspace(module string) map[string]string {
	files := workload.Overlays(overlayCount, 0)
	files["MODULE.bazel"] = module
	files["runner.bzl"] = `def _impl(ctx):
    link = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = link, target_file = ctx.toolchains["@rules_krm//rules:toolchain_type"].runner)
    return [DefaultInfo(files = depset([link]))]

runner = rule(implementation = _impl, toolchains = ["@rules_krm//rules:toolchain_type"])
`
	files["base/BUILD.bazel"] = `load("@rules_krm//rules:defs.bzl", "kustomize_library")

kustomize_library(name = "base", srcs = glob(["*.yaml"]), visibility = ["//visibility:public"])
`
	var labels []string
	for i := range overlayCount {
		dir := workload.OverlayDir(i)
		labels = append(labels, fmt.Sprintf("%q", "//"+dir))
		// The CLI follows the sandbox's symlinks, and so needs the restrictor off.
		files[dir+"/BUILD.bazel"] = `load("@rules_krm//rules:defs.bzl", "kustomize_build")

package(default_visibility = ["//visibility:public"])

kustomize_build(name = "krm", srcs = glob(["*.yaml"]), deps = ["//base"])

genrule(
    name = "cli",
    srcs = glob(["*.yaml"]) + ["//base"],
    outs = ["cli.yaml"],
    cmd = "$(location //:kustomize) build --load-restrictor=LoadRestrictionsNone ` + dir + ` >$@",
    tools = ["//:kustomize"],
)
`
	}
	files["BUILD.bazel"] = `load(":runner.bzl", "runner")

exports_files(["kustomize"])

runner(name = "runner")

[filegroup(name = side, srcs = [overlay + ":" + side for overlay in [` + strings.Join(labels, ", ") + `]]) for side in ["cli", "krm"]]
`
	return files
}

// rebuilds measures the wall time of "bazel build" after an edit to the base, with a warm server and no cache.
func (b *bench) rebuilds(target string) side {
	const warmUps = 2
	edition := 0
	rebuild := func() (time.Duration, error) {
		edition++
		if err := checkout.WriteFiles(b.workspace.Dir, workload.Overlays(0, edition)); err != nil {
			return 0, err
		}
		start := time.Now()
		_, err := b.workspace.Run("build", "--disk_cache=", "//:"+target)
		return time.Since(start), err
	}
	return func() (result sample, err error) {
		for more := true; more; more = edition <= warmUps {
			if result.time, err = rebuild(); err != nil {
				return result, err
			}
		}
		for i := range overlayCount {
			manifest, err := os.ReadFile(filepath.Join(b.workspace.Dir, "bazel-bin", workload.OverlayDir(i), target+".yaml"))
			if err != nil {
				return result, err
			}
			result.output += string(manifest)
		}
		return result, nil
	}
}
