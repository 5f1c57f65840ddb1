// Command release writes the release archive, and the tools that are downloaded beside it. tools/release runs it.
package main

import (
	"crypto/sha256"
	"encoding/base64"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rules_krm/tools/dev/checkout"
	"rules_krm/tools/dev/patched"
)

var validVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

// leftOut is what only the project's own development needs.
var leftOut = regexp.MustCompile(`^(\.ci|\.github|tests|rules/tests|tools/(dev|bench|check|release|kube/tests))(/|$)`)

const prebuiltToolchains = `load("//rules/private:toolchain.bzl", "prebuilt_toolchains")

prebuilt_toolchains(name = "prebuilt")
`

var (
	platforms = flag.String("platforms", "linux_amd64,linux_arm64,darwin_amd64,darwin_arm64,windows_amd64,windows_arm64",
		"the platforms to build for; a release with fewer is only for tests")
	baseURL = flag.String("url", "", "where the files in DIR will be served; without it, users compile every tool but the runner")
)

func main() {
	log.SetFlags(0)
	flag.Usage = func() {
		log.Print("Usage: tools/release [-url BASE] [-platforms LIST] VERSION DIR\nVERSION is like 1.2.0 or 1.2.0-rc1, with no v.")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() != 2 || !validVersion.MatchString(flag.Arg(0)) {
		flag.Usage()
		os.Exit(2)
	}
	if err := checkBaseURL(*baseURL); err != nil {
		log.Fatal(err)
	}
	if err := release(flag.Arg(0), flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
}

func release(version, dir string) error {
	contents, err := sources(version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := addPrograms(contents, version, dir); err != nil {
		return err
	}
	top := "rules_krm-" + version
	packed, err := contents.pack(top)
	if err != nil {
		return err
	}
	file := filepath.Join(dir, top+".tar.gz")
	if err := os.WriteFile(file, packed, 0o644); err != nil {
		return err
	}
	sum := sha256.Sum256(packed)
	_, err = fmt.Printf("%s\nintegrity = \"sha256-%s\"\n", file, base64.StdEncoding.EncodeToString(sum[:]))
	return err
}

func sources(version string) (archive, error) {
	names, err := checkout.Files()
	if err != nil {
		return nil, err
	}
	contents := archive{}
	for _, name := range slices.DeleteFunc(names, leftOut.MatchString) {
		if err := contents.add(name, checkout.Path(name)); err != nil {
			return nil, err
		}
	}
	before, after, found := strings.Cut(contents["MODULE.bazel"].content, `version = "0.0.0"`)
	if !found {
		return nil, fmt.Errorf(`MODULE.bazel must have version = "0.0.0", for %s to take its place`, version)
	}
	contents["MODULE.bazel"] = entry{content: fmt.Sprintf("%sversion = %q%s", before, version, after)}
	contents["rules/toolchains/BUILD.bazel"] = entry{content: prebuiltToolchains}
	return contents, nil
}

// addPrograms adds the runners, and with -url writes the tools into dir.
func addPrograms(contents archive, version, dir string) error {
	scratch, err := os.MkdirTemp("", "release")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	b := builder{contents: contents}
	if b.source, err = patched.Prepare(scratch); err != nil {
		return err
	}
	for _, word := range slices.Sorted(strings.SplitSeq(*platforms, ",")) {
		system, cpu, _ := strings.Cut(word, "_")
		b.platforms = append(b.platforms, patched.Platform{OS: system, CPU: cpu})
	}
	for _, platform := range b.platforms {
		name := "krm_" + platform.String() + platform.Suffix()
		runner, err := b.build(name, "./tools/krm", platform)
		if err != nil {
			return err
		}
		contents["rules/toolchains/"+name] = entry{string(runner), true}
	}
	if *baseURL == "" {
		return nil
	}
	return b.addDownloads(strings.TrimRight(*baseURL, "/"), version, dir)
}

// A builder compiles programs for a release, and adds the licences of what they link to its archive.
type builder struct {
	contents  archive
	source    *patched.Source
	platforms []patched.Platform
}

func (b builder) build(name, pkg string, platform patched.Platform) ([]byte, error) {
	log.Print("Building ", name)
	program, err := b.source.Build(pkg, platform)
	if err != nil {
		return nil, err
	}
	return program, addLicences(b.contents, b.source, pkg, platform)
}

// within returns the builder of a Go module below the top one.
func (b builder) within(module string) builder {
	b.source = new(*b.source)
	b.source.Dir = filepath.Join(b.source.Dir, module)
	return b
}
