//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rules_krm/tools/dev/bazel"
	"rules_krm/tools/dev/checkout"
	"rules_krm/tools/dev/workload"
)

// reachedCount is how many of the overlays have the component that is edited.
const reachedCount = 10

// A review is a git repository of overlays, with the directory that the diff tool keeps its builds in.
type review struct {
	bazel.Workspace
	cache   string
	edition int
}

func (b *bench) diffRow() row {
	r := &review{Workspace: bazel.Workspace{Dir: filepath.Join(b.scratch, "review")}, cache: filepath.Join(b.scratch, "diff")}
	return row{
		name: "diff over build, 10 of 300 overlays", aim: "5 s", slower: r.diffAfterAnEdit, faster: r.build,
		prepare: func() error { return r.create(b.module) },
		finish: func() error {
			_, err := r.diff("-clean")
			return errors.Join(err, r.Remove())
		},
	}
}

func (r *review) create(module string) error {
	const load = `load("@rules_krm//rules:defs.bzl", "kustomize_build", "kustomize_library")` + "\n"
	files := workload.Overlays(overlayCount, 0)
	files["MODULE.bazel"], files[".gitignore"], files["component/kustomization.yaml"] = module, "bazel-*\n", component(0)
	for _, name := range []string{"base", "component"} {
		files[name+"/BUILD.bazel"] = load + fmt.Sprintf(`kustomize_library(name = %q, srcs = glob(["*.yaml"]), visibility = ["//visibility:public"])`, name)
	}
	for i := range overlayCount {
		dir, deps := workload.OverlayDir(i), `"//base"`
		if i < reachedCount {
			deps += `, "//component"`
			files[dir+"/kustomization.yaml"] += "components:\n- ../../component\n"
		}
		files[dir+"/BUILD.bazel"] = load + `kustomize_build(name = "krm", srcs = glob(["*.yaml"]), deps = [` + deps + `])`
	}
	if err := checkout.WriteFiles(r.Dir, files); err != nil {
		return err
	}
	const commit = "git init -q && git add . && git -c user.name=bench -c user.email=bench@example.com commit -qm Overlays"
	if _, err := checkout.Output(checkout.Command(r.Dir, nil, "sh", "-c", commit)); err != nil {
		return err
	}
	if _, err := r.build(); err != nil {
		return err
	}
	_, err := r.diff("HEAD")
	return err
}

// component is new to every cache.
func component(edition int) string {
	return fmt.Sprintf("apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations:\n  edition: \"%d-%d\"\n", edition, time.Now().UnixNano())
}

func (r *review) diff(args ...string) (string, error) {
	return r.Run("run", slices.Concat([]string{
		"@rules_krm//tools/diff", "--", "-bazel", checkout.Path("tools/bazel"), "-cache-dir", r.cache,
		"-bazel-flag=--disk_cache=" + filepath.Join(bazel.CacheDir(), "bazel"),
	}, args)...)
}

// diffAfterAnEdit measures the wall time of "bazel run". It fails unless just the overlays that the edit reaches were rendered.
func (r *review) diffAfterAnEdit() (sample, error) {
	r.edition++
	if err := checkout.WriteFiles(r.Dir, map[string]string{"component/kustomization.yaml": component(r.edition)}); err != nil {
		return sample{}, err
	}
	start := time.Now()
	report, err := r.diff("HEAD")
	result := sample{time: time.Since(start)}
	manifests, _ := filepath.Glob(filepath.Join(r.cache, "*/*/out/execroot/_main/bazel-out/*/bin/*/*/krm.yaml"))
	rendered := slices.DeleteFunc(manifests, func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && info.ModTime().Before(start)
	})
	if err == nil && (len(rendered) != reachedCount || !strings.Contains(report, fmt.Sprintf(": %d overlays differ", reachedCount))) {
		err = fmt.Errorf("%d overlays were rendered, and the report is:\n%s", len(rendered), report)
	}
	return result, err
}

func (r *review) build() (sample, error) {
	start := time.Now()
	_, err := r.Run("build", "//...")
	return sample{time: time.Since(start)}, err
}
