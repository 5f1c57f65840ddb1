//go:build bazel

package bazel

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/bazel"
	"rules_krm/tools/dev/checkout"
)

// repository returns a git repository with the checkout's files as they are now, and its commit.
func repository(t *testing.T) (dir, commit string) {
	dir = t.TempDir()
	names, err := checkout.Files()
	harness.Must(t, err)
	harness.Must(t, checkout.Copy(names, dir))
	command(t, dir, "git", "init", "-q")
	command(t, dir, "git", "add", "-A")
	command(t, dir, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-q", "--no-gpg-sign", "-m", "Test")
	return dir, strings.TrimSpace(command(t, dir, "git", "rev-parse", "HEAD"))
}

func checkOverlay(w workspace) {
	w.t.Helper()
	w.must("test", "//deploy:overlay", "//deploy:overlay_test")
	if got := w.read("bazel-bin/deploy/overlay.yaml"); got != w.read("deploy/overlay.golden.yaml") {
		w.t.Errorf("got:\n%s", got)
	}
}

func TestConsumerOfAGitArchive(t *testing.T) {
	dir, _ := repository(t)
	command(t, dir, "git", "archive", "--prefix=source/", "-o", "source.tar.gz", "HEAD")
	checkOverlay(enter(t, overlayOnly(t, bazel.ArchiveModule(filepath.Join(dir, "source.tar.gz")))))
}

func TestConsumerOfAGitURL(t *testing.T) {
	dir, commit := repository(t)
	module := fmt.Sprintf("bazel_dep(name = \"rules_krm\")\ngit_override(module_name = \"rules_krm\", remote = %q, commit = %q)\n", "file://"+dir, commit)
	checkOverlay(enter(t, overlayOnly(t, module)))
}

func TestConsumerWithAnotherKustomize(t *testing.T) {
	files := overlayOnly(t, bazel.LocalModule()+`bazel_dep(name = "gazelle", version = "0.47.0")

go_deps = use_extension("@gazelle//:extensions.bzl", "go_deps")
go_deps.module(path = "sigs.k8s.io/kustomize/api", sum = "h1:E7/Fjk7V5fboiuijoZHgs4aHuexi5Y2loXlVOAVAG5g=", version = "v0.17.2")
go_deps.module(path = "sigs.k8s.io/kustomize/kyaml", sum = "h1:TnxYQxFXzbmNG6gOINgGWQt09GghzgTP6mIurOgrLCQ=", version = "v0.17.1")
use_repo(go_deps, "io_k8s_sigs_kustomize_api", "io_k8s_sigs_kustomize_kyaml")
`)
	w := enter(t, files)
	checkOverlay(w)
	sources := w.must("cquery", `filter("kustomize_(api|kyaml)//", deps(//deploy:overlay))`).Output
	harness.Expect(t, sources, "pinned", "!go_deps")
}

func TestConsumerWithAnOlderGo(t *testing.T) {
	older := os.Getenv("KRM_OLDER_GOROOT")
	if older == "" {
		t.Skip("skipped: KRM_OLDER_GOROOT does not name an older Go")
	}
	w := enter(t, overlayOnly(t, bazel.LocalModule()+`bazel_dep(name = "rules_go", version = "0.60.0")

use_extension("@rules_go//go:extensions.bzl", "go_sdk").wrap(root_file = "@older//:ROOT")

use_repo_rule("//:older.bzl", "older")(name = "older")
`))
	w.write(map[string]string{
		"older.bzl": fmt.Sprintf(`def _older_impl(ctx):
    for entry in ctx.path(%q).readdir():
        ctx.symlink(entry, entry.basename)
    ctx.file("ROOT")
    ctx.file("BUILD.bazel")

older = repository_rule(implementation = _older_impl)
`, older),
		"own/BUILD.bazel": `load("@rules_go//go:def.bzl", "go_binary")` + "\n" + `go_binary(name = "own", srcs = ["main.go"], pure = "on")`,
		"own/main.go":     "package main\n\nfunc main() {}\n",
	})
	// The consumer's own Go code shows that the older SDK is the default one.
	harness.Expect(t, w.must("aquery", `mnemonic(GoCompilePkg, //own)`).Output, "_wrap_0")
	w.must("test", "//deploy:overlay", "//deploy:overlay_test")
}
