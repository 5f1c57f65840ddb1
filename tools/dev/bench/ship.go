//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rules_krm/tools/dev/apiserver"
	"rules_krm/tools/dev/checkout"
	"rules_krm/tools/dev/workload"
)

const fleetFile = `load("@rules_krm//rules:defs.bzl", "kustomize_bundle", "kustomize_overlay")

PAIRS = [("env%d" % env, "app%d" % app) for env in range(20) for app in range(30)]

[kustomize_overlay(name = app + "-" + env, resources = ["//base"], fields = {"namePrefix": app + "-", "namespace": env}) for env, app in PAIRS]

kustomize_bundle(name = "fleet", builds = {env + "/" + app: app + "-" + env for env, app in PAIRS})

filegroup(name = "renders", srcs = [app + "-" + env for env, app in PAIRS])
`

// bundleRow compares the wall times of a bundle and of its renders alone, each after an edit to their base.
func (b *bench) bundleRow() row {
	rebuild := func(target string) side {
		return func() (sample, error) {
			if err := checkout.WriteFiles(b.workspace.Dir, workload.Overlays(0, int(time.Now().UnixMilli()))); err != nil {
				return sample{}, err
			}
			start := time.Now()
			_, err := b.workspace.Run("build", "--disk_cache=", "//fleet:"+target)
			return sample{time: time.Since(start)}, err
		}
	}
	return row{name: "bundle over renders, 600 overlays", aim: "15 s", slower: rebuild("fleet"), faster: rebuild("renders"), prepare: func() error {
		if err := checkout.WriteFiles(b.workspace.Dir, map[string]string{"fleet/BUILD.bazel": fleetFile}); err != nil {
			return err
		}
		_, err := rebuild("fleet")()
		return err
	}}
}

const deployFile = `load("@rules_krm//rules:defs.bzl", "kustomize_deploy", "kustomize_overlay")

kustomize_overlay(name = "objects", resources = ["manifest.yaml"])

kustomize_deploy(name = "local", build = ":objects", context = "` + apiserver.Context + `", inventory = "default/%s")
`

// A race has kubectl and a deploy apply 1,000 objects to one real server.
type race struct {
	*bench
	server *apiserver.Server
	// isRepeat times a second apply of the same objects.
	isRepeat bool
	turn     int
}

func (b *bench) applyRow(name string, isRepeat bool) row {
	r := &race{bench: b, isRepeat: isRepeat}
	return row{
		name: "kubectl over apply, " + name, aim: "at least 1",
		slower: func() (sample, error) {
			return r.apply("kubectl", "apply", "--server-side", "--filename=bazel-bin/deploy/objects.yaml")
		},
		faster: func() (sample, error) {
			return r.apply(filepath.Join(b.workspace.Dir, "bazel-bin/deploy/local.apply.krm"))
		},
		prepare: func() (err error) {
			dir, err := os.MkdirTemp(b.scratch, "")
			if err == nil {
				r.server, err = apiserver.Start(dir)
			}
			return err
		},
		finish: func() error {
			if r.server != nil {
				r.server.Stop()
			}
			return nil
		},
	}
}

// apply measures the wall time of a program, on objects that are new to the server.
func (r *race) apply(program string, args ...string) (result sample, err error) {
	r.turn++
	namespace := fmt.Sprint("turn-", r.turn)
	fleet, err := checkout.Output(checkout.Command(r.scratch, nil, r.runner, "build", "1000"))
	if err != nil {
		return result, err
	}
	documents := strings.Split(strings.ReplaceAll(fleet, "namespace: fleet", "namespace: "+namespace), "---\n")[:999]
	documents = append(documents, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}\n")
	if err := checkout.WriteFiles(r.workspace.Dir, map[string]string{
		"deploy/BUILD.bazel": fmt.Sprintf(deployFile, namespace), "deploy/manifest.yaml": strings.Join(documents, "---\n"), "kubeconfig": r.server.Kubeconfig(),
	}); err != nil {
		return result, err
	}
	if _, err := r.workspace.Run("build", "//deploy:local.apply", "//deploy:objects"); err != nil {
		return result, err
	}
	env := []string{"KUBECONFIG=kubeconfig", "KUBECACHEDIR=" + filepath.Join(r.scratch, "kubectl")}
	for isLast := !r.isRepeat; ; isLast = true {
		start := time.Now()
		if _, err := checkout.Output(checkout.Command(r.workspace.Dir, env, program, args...)); err != nil || isLast {
			return sample{time: time.Since(start)}, err
		}
	}
}
