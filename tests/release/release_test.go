// Package release tests the archive that KRM_ARCHIVE names. It must come from this checkout.
package release

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"regexp"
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
	for _, platform := range a.platforms {
		system, cpu, _ := strings.Cut(platform, "_")
		suffix := map[string]string{"windows": ".exe"}[system]
		info, err := buildinfo.Read(strings.NewReader(a.files[runnerPrefix+platform+suffix]))
		harness.Must(t, err)
		harness.Expect(t, info.String(), "GOOS="+system, "GOARCH="+cpu, "CGO_ENABLED=0", "=>\t./api", "=>\t./kyaml")

		a.checkLicences(t, info)
	}
}

func (a archive) checkLicences(t *testing.T, program *buildinfo.BuildInfo) {
	modules := []string{"go"}
	for _, module := range program.Deps {
		if !strings.Contains(module.Path, "rules_krm") {
			modules = append(modules, module.Path)
		}
	}
	names := slices.Collect(maps.Keys(a.files))
	for _, module := range modules {
		if !slices.ContainsFunc(names, func(name string) bool { return path.Dir(name) == "licenses/"+module }) {
			t.Errorf("%s links %s, whose licence is missing", program.Path, module)
		}
	}
}

var download = regexp.MustCompile(`sha256 = "(\w+)",\s+urls = \["(.*)/([^/]*)"\]`)

// downloads returns the checksum, the base URL and the name of each tool that the archive names, after the whole match.
func (a archive) downloads() [][]string {
	return download.FindAllStringSubmatch(a.files["MODULE.bazel"], -1)
}

func TestToolsLieBesideTheArchiveWithTheirChecksums(t *testing.T) {
	a := open(t)
	if len(a.downloads()) == 0 {
		t.Skip("KRM_ARCHIVE was made without -url")
	}
	for _, match := range a.downloads() {
		checksum, name := match[1], match[3]
		content := harness.Read(t, filepath.Dir(a.file), name)
		if got := fmt.Sprintf("%x", sha256.Sum256([]byte(content))); got != checksum {
			t.Errorf("%s has the checksum %s, and the archive says %s", name, got, checksum)
		}
		info, err := buildinfo.Read(strings.NewReader(content))
		harness.Must(t, err)
		system, cpu, _ := strings.Cut(strings.TrimSuffix(name[strings.LastIndex(name, "-")+1:], ".exe"), "_")
		harness.Expect(t, info.String(), "GOOS="+system, "GOARCH="+cpu, "CGO_ENABLED=0")
		a.checkLicences(t, info)
	}
	for _, platform := range a.platforms {
		for _, tool := range []string{"gazelle", "lock", "diff", "kube"} {
			harness.Expect(t, a.files["rules/private/downloads.bzl"], "@krm_"+tool+"_"+platform+"//file")
		}
	}
}

func TestABaseURLThatCannotServeIsRefused(t *testing.T) {
	for base, want := range map[string]string{
		"releases.example.com/krm": "URL of a directory", "https://example.com/krm?token=1": "no query", "https://user:word@example.com": "credential",
	} {
		result := harness.Run(t, checkout.Command(t.TempDir(), nil, checkout.Path("tools/release"), "-url", base, "1.0.0", "out"))
		harness.Expect(t, result.String(), "exit 1", want)
	}
}

func TestAnotherCheckoutGivesTheSameArchive(t *testing.T) {
	a, dir := open(t), t.TempDir()
	names, err := checkout.Files()
	harness.Must(t, err)
	harness.Must(t, checkout.Copy(names, dir))
	const script = `git init -q && umask 077 && tools/release -url="$3" -platforms="$1" "$2" out`
	var base string
	if downloads := a.downloads(); len(downloads) > 0 {
		base = downloads[0][2]
	}
	// The order in which the platforms are named must leave no trace either.
	slices.Reverse(a.platforms)
	_, err = checkout.Output(checkout.Command(dir, []string{"TZ=Asia/Tokyo"}, "sh", "-c", script, "sh", strings.Join(a.platforms, ","), a.version, base))
	harness.Must(t, err)
	if harness.Read(t, dir, "out", filepath.Base(a.file)) != harness.Read(t, a.file) {
		t.Error("the two archives differ")
	}
}
