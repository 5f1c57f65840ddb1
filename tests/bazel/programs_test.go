//go:build bazel

package bazel

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
)

const stubWorkspace = `
-- base/BUILD.bazel --
kustomize_plugin(name = "plugin", api_version = "example.com/v1", binary = "//stub", kind = "Run", env = ENV)

kustomize_library(name = "base", srcs = ["kustomization.yaml"], plugins = [":plugin"], visibility = ["//visibility:public"])
-- base/kustomization.yaml --
generators: ["{apiVersion: example.com/v1, kind: Run, metadata: {name: run}}"]
-- app/BUILD.bazel --
kustomize_build(name = "app", srcs = ["kustomization.yaml"], deps = ["//base"])
-- app/kustomization.yaml --
resources: [../base]
`

// enterWithStub returns a workspace in whose //app the stub plays a role, and the listener that it calls.
func enterWithStub(t *testing.T, role string) (workspace, *net.TCPListener) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	files := archive(t, "testdata/features.txtar")
	maps.DeleteFunc(files, func(name, _ string) bool { return !strings.HasPrefix(name, "stub/") })
	addStub(t, files)
	env := fmt.Sprintf(`{"KRM_STUB": %q, "TEST_ADDRESS": %q}`, role, listener.Addr())
	for name, text := range archives.Unpack(strings.Replace(stubWorkspace, "ENV", env, 1)) {
		if files[name] = text + nonce(); filepath.Ext(name) == ".bazel" {
			files[name] = loadRules + text
		}
	}
	return enter(t, files), listener
}

func TestOnlyAProgramWithNetworkReachesAServerAndNoCacheKeepsItsAnswer(t *testing.T) {
	w, listener := enterWithStub(t, "fetch")
	var requests atomic.Int32
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_, _ = fmt.Fprint(connection, "answer ", requests.Add(1))
			_ = connection.Close()
		}
	}()
	if result := w.try("build", "--nobuild", "--strategy=KustomizeBuild=linux-sandbox"); strings.Contains(result.Messages, "no strategy with that identifier") {
		t.Skip("Bazel cannot use its Linux sandbox here, which is what blocks the network")
	}
	harness.Expect(t, w.mustFail("build", "//app"), "set network = True on //base:plugin")
	if requests.Load() != 0 {
		t.Fatal("the program reached the server")
	}

	expectAnswer := func(number int) {
		t.Helper()
		_ = os.Remove(filepath.Join(w.Dir, "bazel-bin/app/app.yaml"))
		w.must("build", "//app")
		harness.Expect(t, w.read("bazel-bin/app/app.yaml"), fmt.Sprint("answer ", number))
	}
	w.edit("base/BUILD.bazel", `kind = "Run"`, `kind = "Run", network = True`)
	expectAnswer(1)
	expectAnswer(2)

	w.edit("base/BUILD.bazel", `, network = True`, "")
	w.edit("app/BUILD.bazel", `name = "app"`, `name = "app", tags = ["requires-network"]`)
	expectAnswer(3)
}

func TestAnInterruptLeavesOnlyWhatBazelCleans(t *testing.T) {
	w, listener := enterWithStub(t, "hang")
	w.must("build", "//base:plugin", "@rules_krm//tools/krm")
	temp := t.TempDir()
	build := w.Command("build", "--strategy=KustomizeBuild=local", "//app")
	build.Env = append(build.Env, "TMPDIR="+temp)
	harness.Must(t, build.Start())
	harness.Must(t, listener.SetDeadline(time.Now().Add(10*time.Minute)))
	connection, err := listener.Accept()
	harness.Must(t, errors.Join(err, build.Process.Signal(os.Interrupt)))
	_ = build.Wait()

	harness.Must(t, connection.SetDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(connection); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the program's child is still running")
	}
	execRoot, err := w.Info("execution_root")
	harness.Must(t, err)
	w.must("build", "//base:plugin")
	for _, pattern := range []string{filepath.Join(temp, "krm*"), filepath.Join(execRoot, "krm*")} {
		if left, _ := filepath.Glob(pattern); len(left) > 0 {
			t.Errorf("after the next build, %q is still there", left)
		}
	}
}

const programsThatRead = `
-- BUILD.bazel --
kustomize_plugin(
    name = "gen",
    api_version = "example.com/v1",
    binary = "gen.sh",
    config_paths = ["directory"],
    kind = "Gen",
    visibility = ["//visibility:public"],
)
-- gen.sh --
#!/bin/sh
for file in "$(sed -n 's/^directory: //p' "$1")"/*.yaml; do
  printf -- '---\n{apiVersion: v1, kind: Namespace, metadata: {name: from-%s}}\n' "$(basename "$file" .yaml)"
done
-- plain/kustomization.yaml --
resources: [manifests/a.yaml]
generators: [gen.yaml]
-- plain/gen.yaml --
{apiVersion: example.com/v1, kind: Gen, metadata: {name: gen}, directory: manifests}
-- plain/manifests/a.yaml --
{apiVersion: v1, kind: Namespace, metadata: {name: a}}
-- plain/manifests/b.yaml --
-- outer/kustomization.yaml --
generators: [gen.yaml]
-- outer/gen.yaml --
{apiVersion: example.com/v1, kind: Gen, metadata: {name: gen}, directory: inner}
-- outer/inner/kustomization.yaml --
resources: [c.yaml]
-- outer/inner/c.yaml --
{apiVersion: v1, kind: Namespace, metadata: {name: c}}
`

func TestGazelleDeclaresWhatProgramsRead(t *testing.T) {
	files := archives.Unpack(programsThatRead)
	files["MODULE.bazel"], files["BUILD.bazel"] = testedModule(t)+gazelleDependency, loadRules+gazelleRoot+files["BUILD.bazel"]
	w := enter(t, files)
	harness.Expect(t, w.must("run", "//:gazelle").Messages, "!warning: ")
	w.must("build", "//plain", "//outer")
	harness.Expect(t, w.read("bazel-bin/plain/plain.yaml")+w.read("bazel-bin/outer/outer.yaml"), "name: a\n", "from-a", "from-b", "from-c")

	w.write(map[string]string{"plain/manifests/new.yaml": ""})
	harness.Expect(t, w.mustFail("run", "//:gazelle", "--", "-mode=diff"), `+        "manifests/new.yaml",`)
}
