//go:build bazel

package bazel

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
	"rules_krm/tests/servers"
	"rules_krm/tests/stock"
)

const (
	lockTool   = "@rules_krm//tools/lock"
	lockModule = `
krm = use_extension("@rules_krm//rules:extensions.bzl", "krm")
krm.lock(file = "//:krm.lock.json")
use_repo(krm, "krm")
`
)

// upstreams are the servers that the repository in testdata/lock.txtar refers to.
type upstreams struct {
	git      *servers.Git
	web      *servers.Web
	registry *servers.Registry
	platform servers.Repository
	// files are that repository's, with no BUILD file but the root's.
	files map[string]string
}

func startUpstreams(t *testing.T) upstreams {
	u := upstreams{git: servers.StartGit(t), web: servers.StartWeb(t, ""), registry: servers.StartRegistry(t), files: map[string]string{}}
	text := strings.NewReplacer("GIT", u.git.URL, "WEB", u.web.URL, "REGISTRY", u.registry.Repo()).Replace(harness.Read(t, "testdata/lock.txtar"))
	packed := map[string]string{}
	for name, content := range archives.Unpack(text) {
		top, below, _ := strings.Cut(name, "/")
		packed[top] += "-- " + below + " --\n" + content
	}
	harness.Write(t, u.web.Dir, archives.Unpack(packed["web"]))
	u.web.Publish("queue", "1.0.0", "1.1.0")
	u.registry.Push("cache", "2.0.0", "")
	u.git.Create("shop/policies", packed["policies"])
	u.platform = u.git.Create("shop/infra/platform", packed["platform"])
	u.platform.Link("vendor/labels", u.git.Create("shop/labels", packed["labels"]))
	harness.Must(t, os.Symlink("real", filepath.Join(u.platform.Dir, "linked")))
	u.platform.Commit("", "v1")
	u.files = archives.Unpack(packed["repository"])

	home := t.TempDir()
	harness.Write(t, home, map[string]string{"config.json": u.registry.DockerConfig(), "netrc": ""})
	t.Setenv("DOCKER_CONFIG", home)
	t.Setenv("NETRC", filepath.Join(home, "netrc"))
	return u
}

// offerHelm serves this machine's Helm as a release, and returns the line of MODULE.bazel that asks for it.
func (u upstreams) offerHelm(t *testing.T) string {
	platform := "linux-" + runtime.GOARCH
	command(t, filepath.Dir(servers.Helm(t)), "tar", "--dereference", "--transform=s,^,"+platform+"/,", "--use-compress-program=gzip -1",
		"-cf", filepath.Join(u.web.Dir, "helm-4.2.0-"+platform+".tar.gz"), "helm")
	return fmt.Sprintf("krm.helm(version = \"4.2.0\", url = %q)\n", u.web.URL+"/helm-{version}-{os}-{arch}.{ext}")
}

func (u upstreams) stop() {
	u.git.Stop()
	u.web.Stop()
	u.registry.Stop()
}

// adopting returns the shared workspace with gazelle and the lock tool, and with a cache of downloads that is empty.
func adopting(t *testing.T, module string, files map[string]string) workspace {
	w := enter(t, map[string]string{"MODULE.bazel": testedModule(t) + gazelleDependency + module, "BUILD.bazel": gazelleRoot})
	w.write(files)
	if *prebuilt {
		_, w.flags = servedFrom(t, filepath.Dir(harness.Archive(t)))
	}
	w.flags = append(w.flags, "--repository_cache="+t.TempDir())
	return w
}

// adopt runs the two commands.
func (w workspace) adopt() {
	w.t.Helper()
	w.must("run", lockTool)
	harness.Expect(w.t, w.must("run", "//:gazelle").Messages, "!gazelle: ")
}

// byTheCLI renders a directory of the workspace with the stock library, which runs git and Helm itself.
func (w workspace) byTheCLI(dir string) string {
	w.t.Helper()
	scratch := w.t.TempDir()
	command(w.t, w.Dir, "cp", "-a", ".", scratch)
	// Kustomize has no way to tell Helm that a registry speaks plain HTTP.
	helm := filepath.Join(w.t.TempDir(), "helm")
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" != pull ] || set -- \"$@\" --plain-http\nexec %q \"$@\"\n", servers.Helm(w.t))
	harness.Must(w.t, os.WriteFile(helm, []byte(script), 0o755))
	manifest, err := stock.BuildWithHelm(filepath.Join(scratch, dir), helm)
	harness.Must(w.t, err)
	return manifest
}

// expectManifest builds the target that gazelle writes for a directory.
func (w workspace) expectManifest(dir, want string, flags ...string) {
	w.t.Helper()
	w.must("build", append(flags, uncached, "//"+dir)...)
	if got := w.read("bazel-bin/" + dir + "/" + filepath.Base(dir) + ".yaml"); got != want {
		w.t.Errorf("%s is:\n%s\nwant:\n%s", dir, got, want)
	}
}
