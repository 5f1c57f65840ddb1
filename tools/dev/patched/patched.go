// Package patched builds the runner and the tools with the speed patches and without Bazel.
package patched

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"rules_krm/tools/dev/checkout"
)

// Modules are the paths of the patched modules, by the directory that their patches name.
var Modules = map[string]string{
	"api":    "sigs.k8s.io/kustomize/api",
	"kyaml":  "sigs.k8s.io/kustomize/kyaml",
	"semver": "github.com/Masterminds/semver/v3",
	"yaml2":  "go.yaml.in/yaml/v2",
	"yaml3":  "go.yaml.in/yaml/v3",
}

// A Source is a copy of this module, with patched copies of those modules inside it.
// Their paths are relative, so that the directory leaves no trace in a binary.
type Source struct {
	Dir       string
	goVersion string
}

var (
	listedPatch = regexp.MustCompile(`Label\(":(.*)"\)`)
	sdkVersion  = regexp.MustCompile(`GO_VERSION = "(.*)"`)
)

// Prepare makes a Source in an empty directory.
func Prepare(dir string) (*Source, error) {
	s, err := Unpatched(dir)
	if err != nil {
		return nil, err
	}
	return s, s.applyPatches()
}

// Unpatched makes a Source in an empty directory, and leaves the modules as they are.
func Unpatched(dir string) (*Source, error) {
	rules, err := os.ReadFile(checkout.Path("rules/private/go_tool.bzl"))
	if err != nil {
		return nil, err
	}
	s := &Source{Dir: dir, goVersion: "go" + string(sdkVersion.FindSubmatch(rules)[1])}
	names, err := checkout.Files("go.mod", "go.sum", "tools/bridge", "tools/diff", "tools/gazelle", "tools/internal", "tools/krm", "tools/kube", "tools/lock")
	if err != nil {
		return nil, err
	}
	if err := checkout.Copy(names, dir); err != nil {
		return nil, err
	}
	for name := range Modules {
		if err := s.copyModule(name); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Source) copyModule(name string) error {
	if _, err := checkout.Output(s.Go(nil, "mod", "download", Modules[name])); err != nil {
		return err
	}
	original, err := checkout.Output(s.Go(nil, "list", "-m", "-f", "{{.Dir}}", Modules[name]))
	if err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(s.Dir, name), os.DirFS(strings.TrimSpace(original))); err != nil {
		return err
	}
	_, err = checkout.Output(s.Go(nil, "mod", "edit", fmt.Sprintf("-replace=%s=./%s", Modules[name], name)))
	return err
}

// applyPatches follows the list that Bazel follows.
func (s *Source) applyPatches() error {
	list, err := os.ReadFile(checkout.Path("patches/patches.bzl"))
	if err != nil {
		return err
	}
	for _, match := range listedPatch.FindAllStringSubmatch(string(list), -1) {
		// Inside another repository, git would skip the patch without a word.
		env := []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(s.Dir)}
		if _, err := checkout.Output(checkout.Command(s.Dir, env, "git", "apply", checkout.Path("patches/"+match[1]))); err != nil {
			return err
		}
	}
	return nil
}

// Go returns a go command in the source, with every setting that reaches a binary fixed.
func (s *Source) Go(env []string, args ...string) *exec.Cmd {
	// The programs are stripped, so debug information would only slow their compiling.
	const flags = "-trimpath -gcflags=all=-dwarf=false -buildvcs=false"
	fixed := []string{
		"GOTOOLCHAIN=" + s.goVersion, "GOFLAGS=" + flags, "GOWORK=off", "CGO_ENABLED=0",
		"GOAMD64=v1", "GOARM64=v8.0", "GOEXPERIMENT=", "GOFIPS140=off",
	}
	return checkout.Command(s.Dir, append(fixed, env...), "go", args...)
}

// A Platform is an OS and a CPU, by their names in Go.
type Platform struct{ OS, CPU string }

// Env returns the variables that make Go build for the platform.
func (p Platform) Env() []string { return []string{"GOOS=" + p.OS, "GOARCH=" + p.CPU} }

// Suffix returns what the name of a program ends in.
func (p Platform) Suffix() string {
	if p.OS == "windows" {
		return ".exe"
	}
	return ""
}

func (p Platform) String() string { return p.OS + "_" + p.CPU }

// Build returns the program that a main package makes for a platform.
func (s *Source) Build(pkg string, platform Platform) ([]byte, error) {
	file := filepath.Join(s.Dir, "program")
	if _, err := checkout.Output(s.Go(platform.Env(), "build", "-ldflags=-s -w", "-o", file, pkg)); err != nil {
		return nil, err
	}
	return os.ReadFile(file)
}
