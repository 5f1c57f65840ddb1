//go:build unix

package runner

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tests/stock"
)

// makeBundle runs the action on manifests by their keys, and returns its directory.
func makeBundle(t *testing.T, manifests map[string]string) (string, harness.Result) {
	dir, files := t.TempDir(), map[string]string{}
	for key, text := range manifests {
		name := fmt.Sprint(len(files), ".yaml")
		line, err := json.Marshal(map[string]string{"key": key, "manifest": name})
		harness.Must(t, err)
		files[name], files["params"] = text, files["params"]+string(line)+"\n"
	}
	harness.Write(t, dir, files)
	return filepath.Join(dir, "out"), harness.Run(t, harness.Tested().Command(dir, nil, "bundle", "//shop:app", "out", "@params"))
}

func namedMap(name, value string) string {
	return "apiVersion: v1\ndata:\n  key: " + value + "\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func TestTheCLIBuildsABundleToTheSameBytes(t *testing.T) {
	manifests := map[string]string{
		"empty": "", "unsorted/ü x": namedMap("z", `"on"`) + "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: a\n",
		"names": strings.Join([]string{namedMap("a:B", "a"), namedMap("a:b", "a"), namedMap("a..b", "|\n    ---\n    a"), namedMap("kustomization", "a")}, "---\n"),
	}
	dir, result := makeBundle(t, manifests)
	for key, want := range manifests {
		if got, err := stock.Build(filepath.Join(dir, key), false); got != want || err != nil {
			t.Errorf("%s gives %v:\n%s%s", key, err, got, result)
		}
	}
}

func TestABundleRefusesKeysThatOverlapOrLeave(t *testing.T) {
	for keys, want := range map[string]string{
		"a,a/b/c": `"a" and "a/b/c" overlap`, ".,a": "overlap", "Prod/a,prod/b": "ignore case",
		"../a": "no directory inside", "a/../../b": "no directory inside", "/a": "no directory inside", "": "no directory inside", "a/": "no directory inside",
		`a\..\..`: "on every system", "C:/a": "on every system", "a/.GIT": "on every system", "nul": "on every system", ".krm-bundles": "on every system",
	} {
		manifests := map[string]string{}
		for key := range strings.SplitSeq(keys, ",") {
			manifests[key] = namedMap("a", "a")
		}
		dir, result := makeBundle(t, manifests)
		harness.Expect(t, result.String(), "exit 1", "//shop:app: builds: ", want)
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s: it wrote something", keys)
		}
	}
}

// A gitops is a directory that bundles are written into.
type gitops struct {
	t   *testing.T
	dir string
}

const recordFile = ".krm-bundles/shop=app.txt"

// write takes the bundle's files, and returns all that the target printed.
func (g gitops) write(label string, files map[string]string, flags ...string) string {
	g.t.Helper()
	runfiles := map[string]string{}
	for name, text := range files {
		runfiles["app/"+name] = text
	}
	target := harness.Tested().AsTarget(g.t, "write", map[string]any{"files": harness.Runfiles("bundle", "app"), "settings": map[string]string{"bundle": label}}, runfiles)
	return harness.Run(g.t, target.Command(filepath.Dir(g.dir), nil, append([]string{filepath.Base(g.dir)}, flags...)...)).String()
}

// state has each entry with its mode, and each file with its time and its content too.
func (g gitops) state() map[string]string {
	entries := map[string]string{}
	harness.Must(g.t, filepath.Walk(filepath.Dir(g.dir), func(name string, info fs.FileInfo, err error) error {
		if entries[name] = info.Mode().String(); info.Mode().IsRegular() {
			entries[name] += fmt.Sprint(info.ModTime(), harness.Read(g.t, name))
		}
		return err
	}))
	return entries
}

func (g gitops) expectUntouched(files map[string]string, flags []string, parts ...string) {
	g.t.Helper()
	before := g.state()
	harness.Expect(g.t, g.write("//shop:app", files, flags...), parts...)
	if after := g.state(); !maps.Equal(before, after) {
		g.t.Errorf("%q became %q", before, after)
	}
}

func newGitops(t *testing.T, files map[string]string) gitops {
	g := gitops{t, filepath.Join(t.TempDir(), "checkout")}
	harness.Write(t, g.dir, files)
	return g
}

func TestWriteRemovesOnlyWhatItWrote(t *testing.T) {
	g, check := newGitops(t, map[string]string{"README.md": "theirs", "prod/notes.yaml": "theirs"}), []string{"-check"}
	first := map[string]string{"prod/a.yaml": "a\n", "prod/b.yaml": "b\n", "dev/deep/a.yaml": "a\n"}
	g.expectUntouched(first, check, "exit 1", "add    prod/a.yaml", "is out of date")
	harness.Expect(t, g.write("//shop:app", first), "exit 0", "add    dev/deep/a.yaml\nadd    prod/a.yaml\nadd    prod/b.yaml\nadd    "+recordFile)
	harness.Expect(t, g.write("//shop:other", map[string]string{"prod/other.yaml": "other"}), "exit 0")
	g.expectUntouched(first, nil, "exit 0", "checkout is up to date")
	g.expectUntouched(first, check, "exit 0")

	second := map[string]string{"prod/a.yaml": "new\n"}
	harness.Must(t, os.Link(filepath.Join(g.dir, "prod/a.yaml"), filepath.Join(g.dir, "twin")))
	g.expectUntouched(second, check, "exit 1", "remove prod/b.yaml")
	harness.Expect(t, g.write("//shop:app", second), "exit 0", "remove dev/deep/a.yaml\nupdate prod/a.yaml\nremove prod/b.yaml\n")
	for name, want := range map[string]string{"README.md": "theirs", "prod/notes.yaml": "theirs", "prod/other.yaml": "other", "prod/a.yaml": "new\n", "twin": "a\n"} {
		if got := harness.Read(t, g.dir, name); got != want {
			t.Errorf("%s has %q", name, got)
		}
	}
	if state := g.state(); state[filepath.Join(g.dir, "dev")]+state[filepath.Join(g.dir, "prod/b.yaml")] != "" || !strings.HasPrefix(state[filepath.Join(g.dir, "prod/a.yaml")], "-rw-") {
		t.Errorf("it left %q", state)
	}

	// What it has once removed is no longer its own.
	harness.Write(t, g.dir, map[string]string{"prod/b.yaml": "b\n", "dev": "a file"})
	g.expectUntouched(first, nil, "exit 1", "nothing was written", "| prod/b.yaml is there already", "| dev is not a directory")
}

func TestWriteFollowsNoLink(t *testing.T) {
	if harness.Tested().IsWindows() {
		t.Skip("Wine shows a link as what it points to")
	}
	files := map[string]string{"prod/a.yaml": "a", "dev/a.yaml": "a"}
	for _, name := range []string{"prod", "prod/a.yaml", "dev", ".krm-bundles", recordFile} {
		g := newGitops(t, map[string]string{"README.md": ""})
		harness.Expect(t, g.write("//shop:app", files), "exit 0")
		outside := filepath.Join(g.dir, "..", "outside")
		harness.Must(t, os.Rename(filepath.Join(g.dir, name), outside))
		harness.Must(t, os.Symlink(outside, filepath.Join(g.dir, name)))
		g.expectUntouched(map[string]string{"prod/a.yaml": "new"}, nil, "exit 1", name+" is a symbolic link")
	}
}

func TestWriteReadsARecordAsGitAndEditorsLeaveIt(t *testing.T) {
	// This is version 1, which every later release must read.
	const record = "# These files are written by a kustomize_bundle, which removes no others. Format: rules_krm bundle 1\nprod/a.yaml\n"
	files := map[string]string{"prod/a.yaml": "a\n"}
	for text, want := range map[string]string{
		record: "up to date", "\ufeff" + strings.ReplaceAll(record, "\n", "\r\n"): "up to date", strings.TrimSpace(record): "up to date",
		strings.Replace(record, "bundle 1", "bundle 2", 1): "Upgrade", "": "not the heading",
		record + "<<<<<<< HEAD\n": ".txt:3: ", record + "../outside.yaml\n": "no file that a bundle", record + ".git/a.yaml\n": "no file that a bundle", record + "README.md\n": "no file",
	} {
		newGitops(t, map[string]string{recordFile: text, "prod/a.yaml": "a\r\n", "README.md": "", "../outside.yaml": ""}).expectUntouched(files, nil, want)
	}

	// A run that was killed has recorded more than it wrote.
	g := newGitops(t, map[string]string{recordFile: record + "prod/b.yaml\n", "prod/a.yaml": ""})
	harness.Expect(t, g.write("//shop:app", files), "exit 0", "update prod/a.yaml")
	if got := harness.Read(t, g.dir, recordFile); got != record {
		t.Errorf("the record is:\n%s", got)
	}
}
