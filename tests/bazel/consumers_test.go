//go:build bazel

package bazel

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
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
	harness.Expect(t, sources, "go_modules", "!go_deps")
}

func TestConsumerWithAnOlderGo(t *testing.T) {
	older := os.Getenv("KRM_OLDER_GOROOT")
	if older == "" {
		t.Skip("KRM_OLDER_GOROOT does not name an older Go")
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

func TestConsumerWithTheRaceFlag(t *testing.T) {
	files := overlayOnly(t, bazel.LocalModule()+ownGo+gazelleDependency)
	files["BUILD.bazel"] = gazelleRoot
	w := enter(t, files)
	var flags []string
	for _, setting := range []string{"race", "debug", "static", "linkmode=pie", "tags=own", "gc_goopts=-own", "gc_linkopts=-own"} {
		flags = append(flags, "--@rules_go//go/config:"+setting)
	}
	w.must("test", append(flags, "//deploy:overlay_test")...)
	w.must("run", append(flags, "//deploy:overlay.print")...)
	w.must("run", append(flags, "//:gazelle", "--", "-mode=print")...)

	// Only the names of Bazel's output directories tell that there were flags.
	commands := func(flags ...string) []string {
		const query = `mnemonic("GoLink|GoCompilePkg", deps(//deploy:overlay + @rules_krm//tools/gazelle:binary))`
		actions := w.must("aquery", append(flags, query)...).Output
		actions = regexp.MustCompile(`bazel-out/[^/]+`).ReplaceAllString(actions, "OUT")
		return regexp.MustCompile(`(?s)Command Line: .*?\)\n`).FindAllString(actions, -1)
	}
	with, without := commands(flags...), commands()
	harness.Expect(t, strings.Join(with, "\n"), "rules_krm/tools/krm", "rules_krm/tools/gazelle")
	for _, command := range with {
		if !slices.Contains(without, command) {
			t.Fatalf("the flags changed this command: %s", command)
		}
	}
}

// packGo returns a directory with this machine's Go under the name of the published archive, and the archive's own checksum.
func packGo(t *testing.T) (dir, name, checksum string) {
	dir, name = t.TempDir(), fmt.Sprintf("%s.linux-%s.tar.gz", runtime.Version(), runtime.GOARCH)
	goroot := strings.TrimSpace(command(t, "", "go", "env", "GOROOT"))
	command(t, dir, "tar", "-C", goroot, "--transform=s,^\\.,go,S", "--use-compress-program=gzip -1", "-cf", name, ".")
	return dir, name, fmt.Sprintf("%x", sha256.Sum256([]byte(harness.Read(t, dir, name))))
}

func TestConsumerWithAGoMirror(t *testing.T) {
	dir, name, checksum := packGo(t)
	server := startMirror(t, dir)
	w := enterNew(t, overlayOnly(t, bazel.LocalModule()))
	// tools/bazel may have edited its own copy of rules_go, to fetch from the disk.
	unedited := "--override_module=rules_go=" + strings.TrimSpace(command(t, "", "go", "list", "-m", "-f", "{{.Dir}}", "github.com/bazelbuild/rules_go"))

	// The mirror is asked with no index, and its archive, packed here, is held to the published checksum.
	published := regexp.MustCompile(regexp.QuoteMeta(name) + `",\s+"(\w{64})"`).FindStringSubmatch(harness.Read(t, checkout.Path("MODULE.bazel")))
	rewrite := downloader(t, "rewrite dl.google.com/go/(.*) "+server.url+"/$1")
	harness.Expect(t, w.mustFail("build", append(rewrite, unedited, "//deploy:overlay")...), "Checksum was "+checksum+" but wanted "+published[1])
	server.requests()

	w.write(map[string]string{"MODULE.bazel": bazel.LocalModule() + rulesGo + fmt.Sprintf(`
use_extension("@rules_go//go:extensions.bzl", "go_sdk").download(version = %q, urls = [%q], sdks = {"linux_%s": [%q, %q]})
`, strings.TrimPrefix(runtime.Version(), "go"), server.url+"/{}", runtime.GOARCH, name, checksum)})
	w.must("test", append(downloader(t), unedited, "//deploy:overlay_test")...)
	if asked, unpacked := server.requests(), w.fetched("*/bin/go"); !slices.Equal(asked, []string{name}) || len(unpacked) != 1 {
		t.Errorf("Bazel asked for %q, and unpacked %q", asked, unpacked)
	}
	// This workspace is new and builds from source, so it also shows that rendering needs nothing of Kubernetes.
	if fetched := w.fetched("*kube_modules*"); len(fetched) > 0 {
		t.Errorf("Bazel fetched %q", fetched)
	}
}
