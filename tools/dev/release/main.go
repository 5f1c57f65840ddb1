// Command release writes the release archive. tools/release runs it.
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
var leftOut = regexp.MustCompile(`^(\.ci|\.github|tests|rules/tests|tools/(dev|bench|check|release))(/|$)|_test\.go$|/testdata/`)

const prebuiltToolchains = `load("//rules/private:toolchain.bzl", "prebuilt_toolchains")

prebuilt_toolchains(name = "prebuilt")
`

var platforms = flag.String("platforms", "linux_amd64,linux_arm64,darwin_amd64,darwin_arm64,windows_amd64,windows_arm64",
	"the runners to build; an archive with fewer is only for tests")

func main() {
	log.SetFlags(0)
	flag.Usage = func() {
		log.Print("Usage: tools/release [-platforms LIST] VERSION DIR\nVERSION is like 1.2.0 or 1.2.0-rc1, with no v.")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() != 2 || !validVersion.MatchString(flag.Arg(0)) {
		flag.Usage()
		os.Exit(2)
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
	if err := addRunners(contents); err != nil {
		return err
	}
	top := "rules_krm-" + version
	packed, err := contents.pack(top)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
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

func addRunners(contents archive) error {
	scratch, err := os.MkdirTemp("", "release")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	source, err := patched.Prepare(scratch)
	if err != nil {
		return err
	}
	for word := range strings.SplitSeq(*platforms, ",") {
		system, cpu, _ := strings.Cut(word, "_")
		platform, name := patched.Platform{OS: system, CPU: cpu}, "krm_"+word
		if system == "windows" {
			name += ".exe"
		}
		log.Print("Building ", name)
		binary := filepath.Join(scratch, name)
		if err := source.Build(platform, binary); err != nil {
			return err
		}
		content, err := os.ReadFile(binary)
		if err != nil {
			return err
		}
		contents["rules/toolchains/"+name] = entry{string(content), true}
		if err := addLicences(contents, source, platform); err != nil {
			return err
		}
	}
	return nil
}
