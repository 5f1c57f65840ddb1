// Package release tests the archive that KRM_ARCHIVE names. It must come from this checkout.
package release

import (
	"archive/tar"
	"compress/gzip"
	"debug/buildinfo"
	"errors"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/bazel"
	"rules_krm/tools/dev/checkout"
)

const runnerPrefix = "rules/toolchains/krm_"

// An archive has its files by their names below the top folder, and the names of its runners' platforms.
type archive struct {
	file, version string
	files         map[string]string
	platforms     []string
}

func open(t *testing.T) archive {
	file := harness.Archive(t)
	top := bazel.TopFolder(file)
	a := archive{file: file, version: strings.TrimPrefix(top, "rules_krm-"), files: map[string]string{}}
	unpacked, err := gzip.NewReader(strings.NewReader(harness.Read(t, file)))
	harness.Must(t, err)
	for reader := tar.NewReader(unpacked); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return a
		}
		harness.Must(t, err)
		name, below := strings.CutPrefix(header.Name, top+"/")
		if !below {
			t.Errorf("%s is not below %s", name, top)
		}
		content, err := io.ReadAll(reader)
		harness.Must(t, err)
		a.files[name] = string(content)
		if platform, ok := strings.CutPrefix(name, runnerPrefix); ok {
			a.platforms = append(a.platforms, strings.TrimSuffix(platform, ".exe"))
		}
	}
}

func TestRunnersArePatchedAndComeWithTheirLicences(t *testing.T) {
	a := open(t)
	harness.Expect(t, a.files["MODULE.bazel"], `version = "`+a.version+`"`)
	harness.Expect(t, strings.Join(a.platforms, " "), "linux_", "windows_amd64")
	names := slices.Collect(maps.Keys(a.files))
	for _, platform := range a.platforms {
		system, cpu, _ := strings.Cut(platform, "_")
		suffix := map[string]string{"windows": ".exe"}[system]
		info, err := buildinfo.Read(strings.NewReader(a.files[runnerPrefix+platform+suffix]))
		harness.Must(t, err)
		harness.Expect(t, info.String(), "GOOS="+system, "GOARCH="+cpu, "CGO_ENABLED=0", "=>\t./api", "=>\t./kyaml")

		modules := []string{"go"}
		for _, module := range info.Deps {
			if !strings.Contains(module.Path, "rules_krm") {
				modules = append(modules, module.Path)
			}
		}
		for _, module := range modules {
			if !slices.ContainsFunc(names, func(name string) bool { return path.Dir(name) == "licenses/"+module }) {
				t.Errorf("%s links %s, whose licence is missing", platform, module)
			}
		}
	}
}

func TestAnotherCheckoutGivesTheSameArchive(t *testing.T) {
	a, dir := open(t), t.TempDir()
	names, err := checkout.Files()
	harness.Must(t, err)
	harness.Must(t, checkout.Copy(names, dir))
	const script = `git init -q && umask 077 && tools/release -platforms="$1" "$2" out`
	_, err = checkout.Output(checkout.Command(dir, []string{"TZ=Asia/Tokyo"}, "sh", "-c", script, "sh", strings.Join(a.platforms, ","), a.version))
	harness.Must(t, err)
	if harness.Read(t, dir, "out", filepath.Base(a.file)) != harness.Read(t, a.file) {
		t.Error("the two archives differ")
	}
}
