//go:build bazel

package bazel

import (
	"maps"
	"path"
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

// releaseModule returns a MODULE.bazel that takes rules_krm from the release archive.
func releaseModule(t *testing.T) string {
	return bazel.ArchiveModule(harness.Archive(t))
}

// releasedTool returns the file of a tool that lies beside the archive.
func releasedTool(t *testing.T, name string) string {
	return strings.TrimSuffix(harness.Archive(t), ".tar.gz") + "-" + name + "-linux_" + runtime.GOARCH
}

// ofABazelModule matches the go.mod of a Bazel module that is also a Go module.
var ofABazelModule = regexp.MustCompile(`^(rules_krm|rules_go|gazelle)[~+]/go\.mod$`)

func TestConsumerOfTheReleaseArchive(t *testing.T) {
	w := enterNew(t, overlayOnly(t, releaseModule(t)))
	w.must("build", "--disk_cache=", "//deploy:overlay")
	checkOverlay(w)
	w.must("run", "//deploy:overlay_test.update")
	if got := w.must("run", "//deploy:overlay.print").Output; got != w.read("deploy/overlay.golden.yaml") {
		t.Errorf("overlay.print gave:\n%s", got)
	}
	harness.Expect(t, w.must("aquery", "deps(//deploy:all)", "--output=summary").Output, "KustomizeBuild", "!Go")

	harness.Expect(t, w.must("run", "@rules_krm//tools/krm", "--", "build", "deploy").Output, w.read("deploy/overlay.golden.yaml"))

	for _, sdkOrTool := range []string{"*/bin/go", "*/go.mod", "*go_modules*", "*krm_gazelle*", "*krm_lock*", "*krm_diff*", "*kube*"} {
		if fetched := slices.DeleteFunc(w.fetched(sdkOrTool), ofABazelModule.MatchString); len(fetched) > 0 {
			t.Errorf("Bazel fetched %q", fetched)
		}
	}
}

// adoptable returns a repository with no BUILD files but the root's, which takes rules_krm from the release.
func adoptable(t *testing.T, root string) map[string]string {
	files := overlayOnly(t, releaseModule(t)+gazelleDependency)
	maps.DeleteFunc(files, func(name, _ string) bool { return path.Base(name) == "BUILD.bazel" || strings.Contains(name, "golden") })
	files["BUILD.bazel"] = root
	return files
}

// servedFrom returns a mirror of a directory, and the flags that have Bazel ask it for the release's tools.
func servedFrom(t *testing.T, dir string) (*mirror, []string) {
	server := startMirror(t, dir)
	return server, downloader(t, "rewrite .*/(rules_krm-[^/]*-(?:gazelle|lock|diff|kube)-[^/]*) "+server.url+"/$1")
}

func TestConsumerOfTheReleaseAdoptsARepositoryAndCompilesNoGo(t *testing.T) {
	archive := harness.Archive(t)
	server, flags := servedFrom(t, filepath.Dir(archive))
	w := enterNew(t, adoptable(t, strings.Replace(gazelleRoot, "kustomize_render all", "kustomize_golden on", 1)))
	for _, step := range [][2]string{{"run", "//:gazelle"}, {"run", "//:update_goldens"}, {"test", "//..."}} {
		result, spawns := w.logged(step[0], append(flags, "--disk_cache=", step[1])...)
		if result.Code != 0 || slices.ContainsFunc(spawns, func(s spawn) bool { return strings.HasPrefix(s.Mnemonic, "Go") }) {
			t.Fatalf("%v ran %v: %s", step, spawns, result)
		}
	}
	if got := w.read("deploy/deploy.golden.yaml"); got != harness.Read(t, checkout.Path("examples/deploy/overlay.golden.yaml")) {
		t.Errorf("the golden is:\n%s", got)
	}
	// Gazelle compiles its own tools as it fetches them, which no execution log shows.
	compiled := slices.Concat(w.fetched("*go_repository_tools*"), w.fetched("*go_modules*"))
	if asked := server.requests(); len(compiled) > 0 || !slices.Equal(asked, []string{gazelleFile(archive)}) {
		t.Errorf("Bazel asked for %q, and fetched %q", asked, compiled)
	}
}

func gazelleFile(archive string) string {
	return bazel.TopFolder(archive) + "-gazelle-linux_" + runtime.GOARCH
}

func TestConsumerOfTheReleaseRefusesAChangedTool(t *testing.T) {
	archive, dir := harness.Archive(t), t.TempDir()
	name := gazelleFile(archive)
	harness.Write(t, dir, map[string]string{name: harness.Read(t, filepath.Dir(archive), name) + "\x00"})
	w := enterNew(t, adoptable(t, `alias(name = "gazelle", actual = "@rules_krm//tools/gazelle:binary")`))
	_, flags := servedFrom(t, dir)
	harness.Expect(t, w.mustFail("run", append(flags, "//:gazelle")...), name, "Checksum was")

	// With the right file, a plain alias runs it, and needs no Go SDK at all.
	_, flags = servedFrom(t, filepath.Dir(archive))
	w.must("run", append(flags, "//:gazelle")...)
	harness.Expect(t, w.read("deploy/BUILD.bazel"), "kustomize_build(")
	if sdks := w.fetched("*/bin/go"); len(sdks) > 0 {
		t.Errorf("Bazel fetched %q", sdks)
	}
}
