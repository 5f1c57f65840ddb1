//go:build bazel

package bazel

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/random"

	"rules_krm/tests/harness"
)

// writeImage writes an OCI layout with a new image, and returns the image's digest.
func writeImage(t *testing.T, dir string) string {
	image, err := random.Image(256, 1)
	harness.Must(t, err)
	path, err := layout.Write(dir, empty.Index)
	harness.Must(t, err)
	harness.Must(t, path.AppendImage(image))
	digest, err := image.Digest()
	harness.Must(t, err)
	return digest.String()
}

func enterPipeline(t *testing.T) (w workspace, digest string) {
	w = enter(t, archive(t, "testdata/pipeline.txtar"))
	return w, writeImage(t, filepath.Join(w.Dir, "app/oci"))
}

func TestImagesArePinnedAndSplit(t *testing.T) {
	w, ofLayout := enterPipeline(t)
	ofGroup, ofFile := "sha256:"+strings.Repeat("a", 64), "sha256:"+strings.Repeat("b", 64)
	w.write(map[string]string{"app/grouped.txt": ofGroup, "app/any name": ofFile + "\n"})
	w.must("build", "//app:pinned", "--output_groups=+split")
	manifest := w.read("bazel-bin/app/pinned.yaml")
	harness.Expect(t, manifest, "runs: registry.example.com/layout@"+ofLayout+"\n",
		"image: mirror.example.com/renamed@"+ofGroup+"\n", "image: registry.example.com/file@"+ofFile+"\n")

	files := slices.Sorted(maps.Values(snapshot(t, filepath.Join(w.Dir, "bazel-bin/app/pinned.split"))))
	if want := slices.Sorted(strings.SplitSeq(manifest, "---\n")); !slices.Equal(files, want) {
		t.Errorf("the split directory holds %q, want %q", files, want)
	}
	harness.Expect(t, w.mustFail("build", "//app:unmatched"), "//app:unmatched: ", "registry.example.com/typo")
}

func TestStamping(t *testing.T) {
	w, _ := enterPipeline(t)
	const unstamped = "example.com/commit: '{STABLE_COMMIT}'"
	args := []string{"--workspace_status_command=tools/status.sh", "//app:always", "//app:flag", "//app:never"}
	expect := func(always, flag string) {
		t.Helper()
		for name, want := range map[string]string{"always": always, "flag": flag, "never": unstamped} {
			harness.Expect(t, w.read("bazel-bin/app/"+name+".yaml"), want+"\n")
		}
	}
	w.write(map[string]string{"status.txt": "STABLE_COMMIT 1234e5\nSTABLE_OTHER 1\n"})
	w.rendered(args...)
	expect(`example.com/commit: "1234e5"`, unstamped)
	args = append(args, "--stamp")
	w.rendered(args...)
	expect(`example.com/commit: "1234e5"`, `example.com/commit: "1234e5"`)

	w.edit("status.txt", "STABLE_OTHER 1", "STABLE_OTHER 2")
	if again := w.rendered(args...); len(again) > 0 {
		t.Errorf("a change in an unused key rendered %v", again)
	}
	w.edit("status.txt", "1234e5", "a: {b} #é")
	if again := w.rendered(args...); !slices.Equal(again, []string{"//app:always", "//app:flag"}) {
		t.Errorf("a change in the used key rendered %v", again)
	}
	expect(`example.com/commit: 'a: {b} #é'`, `example.com/commit: 'a: {b} #é'`)
	harness.Expect(t, w.mustFail("build", args[0], "//app:unknown"), "//app:unknown: ", "STABLE_TYPO")
}

func TestStampingWithPathMapping(t *testing.T) {
	w, _ := enterPipeline(t)
	w.write(map[string]string{"status.txt": "STABLE_COMMIT mapped\n"})
	w.must("build", "--workspace_status_command=tools/status.sh", "//app:always", "--output_groups=+split",
		"--experimental_output_paths=strip", "--worker_sandboxing", uncached+",Go.*=-supports-path-mapping")
	harness.Expect(t, w.read("bazel-bin/app/always.split/pod_web.yaml"), "example.com/commit: mapped\n")
}
