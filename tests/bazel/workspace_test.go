//go:build bazel

// Package bazel tests the rules with real Bazel, from modules outside the checkout. tools/check runs it.
package bazel

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
	"rules_krm/tools/dev/bazel"
	"rules_krm/tools/dev/checkout"
)

// shared is the directory that most tests take turns in, so that Bazel fetches and compiles the runner once.
// Each version of Bazel has its own, so that two can be tested at the same time.
var shared = bazel.Workspace{Dir: filepath.Join(bazel.CacheDir(), "workspace"+os.Getenv("OFFLINE_BAZEL_VERSION"))}

func TestMain(m *testing.M) {
	flag.Parse()
	shared.IsBusy = !*prebuilt
	code := m.Run()
	if _, err := os.Stat(shared.Dir); err == nil {
		_, _ = shared.Run("shutdown")
	}
	os.Exit(code)
}

type workspace struct {
	bazel.Workspace
	t *testing.T
	// flags go to each command.
	flags []string
}

// enter empties the shared workspace, and fills it with files.
func enter(t *testing.T, files map[string]string) workspace {
	t.Helper()
	entries, _ := os.ReadDir(shared.Dir)
	for _, entry := range entries {
		harness.Must(t, os.RemoveAll(filepath.Join(shared.Dir, entry.Name())))
	}
	return fill(workspace{Workspace: shared, t: t}, files)
}

// enterNew makes a workspace for which Bazel has fetched and built nothing.
func enterNew(t *testing.T, files map[string]string) workspace {
	t.Helper()
	w := fill(workspace{Workspace: bazel.Workspace{Dir: t.TempDir()}, t: t}, files)
	t.Cleanup(func() { harness.Must(t, w.Remove()) })
	return w
}

var prebuilt = flag.Bool("prebuilt", false, "test the rules' features on KRM_ARCHIVE, and not on the checkout")

const rulesGo = `bazel_dep(name = "rules_go", version = "0.60.0")` + "\n"

// ownGo is the examples' SDK. Bazel names an SDK after the module that asks for it, so modules with this share compiled code.
const ownGo = rulesGo + `use_extension("@rules_go//go:extensions.bzl", "go_sdk").download(version = "1.26.8")` + "\n"

// testedModule returns the MODULE.bazel of a test to which the runner's origin does not matter.
func testedModule(t *testing.T) string {
	if *prebuilt {
		return releaseModule(t) + ownGo
	}
	return bazel.LocalModule() + ownGo
}

func fill(w workspace, files map[string]string) workspace {
	w.write(map[string]string{"MODULE.bazel": testedModule(w.t), "BUILD.bazel": ""})
	w.write(files)
	return w
}

func (w workspace) write(files map[string]string) {
	w.t.Helper()
	harness.Write(w.t, w.Dir, files)
}

func (w workspace) read(name string) string {
	w.t.Helper()
	return harness.Read(w.t, w.Dir, name)
}

// edit replaces text that must be in a file.
func (w workspace) edit(name, old, replacement string) {
	w.t.Helper()
	text := w.read(name)
	harness.Expect(w.t, text, old)
	w.write(map[string]string{name: strings.ReplaceAll(text, old, replacement)})
}

func (w workspace) try(verb string, args ...string) harness.Result {
	w.t.Helper()
	start := time.Now()
	result := harness.Run(w.t, w.Command(verb, slices.Concat(w.flags, args)...))
	w.t.Logf("%.1f s: bazel %s %.150s", time.Since(start).Seconds(), verb, strings.Join(args, " "))
	return result
}

func (w workspace) must(verb string, args ...string) harness.Result {
	w.t.Helper()
	result := w.try(verb, args...)
	if result.Code != 0 {
		w.t.Fatal(result)
	}
	return result
}

// mustFail returns all that Bazel printed.
func (w workspace) mustFail(verb string, args ...string) string {
	w.t.Helper()
	result := w.try(verb, args...)
	if result.Code == 0 {
		w.t.Fatalf("want a failure, got %s", result)
	}
	return result.Messages + result.Output
}

// fetched returns the files of external repositories that match a pattern.
func (w workspace) fetched(pattern string) []string {
	w.t.Helper()
	outputBase, err := w.Info("output_base")
	harness.Must(w.t, err)
	names, err := fs.Glob(os.DirFS(filepath.Join(outputBase, "external")), pattern)
	harness.Must(w.t, err)
	return names
}

// A spawn is an entry of Bazel's execution log.
type spawn struct {
	Mnemonic, Runner, TargetLabel string
	ListedOutputs                 []string
}

// uncached keeps a cache from standing in for the project's own actions.
const uncached = "--modify_execution_info=Kustomize.*=+no-cache"

// logged runs a command that may fail, and returns its execution log too.
func (w workspace) logged(verb string, args ...string) (harness.Result, []spawn) {
	w.t.Helper()
	file := filepath.Join(w.t.TempDir(), "log.json")
	result := w.try(verb, append(args, "--execution_log_json_file="+file)...)
	var spawns []spawn
	for decoder := json.NewDecoder(strings.NewReader(harness.Read(w.t, file))); decoder.More(); {
		var entry spawn
		harness.Must(w.t, decoder.Decode(&entry))
		entry.TargetLabel = strings.TrimLeft(entry.TargetLabel, "@")
		spawns = append(spawns, entry)
	}
	return result, spawns
}

// rendered builds, and returns the targets whose manifests were made anew, in order.
func (w workspace) rendered(args ...string) (labels []string) {
	w.t.Helper()
	result, spawns := w.logged("build", append(args, uncached)...)
	if result.Code != 0 {
		w.t.Fatal(result)
	}
	for _, entry := range spawns {
		if entry.Mnemonic == "KustomizeBuild" {
			labels = append(labels, entry.TargetLabel)
		}
	}
	slices.Sort(labels)
	return labels
}

const loadRules = `load("@rules_krm//rules:defs.bzl", "krm_function", "kustomize_build", "kustomize_bundle", "kustomize_deploy", "kustomize_helm", ` +
	`"kustomize_library", "kustomize_overlay", "kustomize_plugin", "kustomize_remote", "kustomize_test", "kustomize_update", "kustomize_validate_test")` + "\n"

// archive returns the files of a txtar archive. Each BUILD file gets the rules, and is public.
func archive(t *testing.T, name string) map[string]string {
	t.Helper()
	files := archives.Unpack(harness.Read(t, name))
	for name, text := range files {
		if path.Base(name) == "BUILD.bazel" {
			story, _, _ := strings.Cut(name, "/")
			loads, body := "", strings.ReplaceAll(text, "STORY", story)
			if strings.HasPrefix(body, "load(") {
				loads, body, _ = strings.Cut(body, "\n\n")
			}
			files[name] = fmt.Sprintf("%s%s\npackage(default_visibility = [\"//visibility:public\"])\n%s", loadRules, loads, body)
		}
	}
	return files
}

// filesBelow returns the files of a directory of the checkout.
func filesBelow(t *testing.T, dir string) map[string]string {
	t.Helper()
	names, err := checkout.Files(dir)
	harness.Must(t, err)
	files := map[string]string{}
	for _, name := range names {
		files[strings.TrimPrefix(name, dir+"/")] = harness.Read(t, checkout.Path(name))
	}
	return files
}

// examples returns the files of the examples module, which takes rules_krm from the checkout.
func examples(t *testing.T) map[string]string {
	t.Helper()
	files := filesBelow(t, "examples")
	files["MODULE.bazel"] = strings.Replace(files["MODULE.bazel"], `".."`, fmt.Sprintf("%q", checkout.Root()), 1)
	return files
}

// overlayOnly returns //deploy of the examples in a module of the caller's.
func overlayOnly(t *testing.T, module string) map[string]string {
	t.Helper()
	files := map[string]string{"MODULE.bazel": module}
	for name, text := range examples(t) {
		if strings.HasPrefix(name, "deploy/") {
			files[name] = text
		}
	}
	return files
}

// snapshot returns the regular files below a directory.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	harness.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[name] = harness.Read(t, dir, name)
		}
		return err
	}))
	return files
}

// command runs a program that must succeed.
func command(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	output, err := checkout.Output(checkout.Command(cmp.Or(dir, checkout.Root()), nil, name, args...))
	harness.Must(t, err)
	return output
}

// nonce returns a YAML comment that no cache has seen.
func nonce() string { return "# " + rand.Text() + "\n" }
