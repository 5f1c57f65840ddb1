//go:build bazel

package bazel

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/bazel"
)

// releaseModule returns a MODULE.bazel that takes rules_krm from the release archive.
func releaseModule(t *testing.T) string {
	return bazel.ArchiveModule(harness.Archive(t))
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

	outputBase, err := w.Info("output_base")
	harness.Must(t, err)
	for _, sdkOrModule := range []string{"*/bin/go", "*/go.mod", "*pinned*"} {
		fetched, err := fs.Glob(os.DirFS(filepath.Join(outputBase, "external")), sdkOrModule)
		harness.Must(t, err)
		if fetched = slices.DeleteFunc(fetched, ofABazelModule.MatchString); len(fetched) > 0 {
			t.Errorf("Bazel fetched %q", fetched)
		}
	}
}
