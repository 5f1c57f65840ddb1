//go:build bazel

package bazel

import (
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tests/servers"
	"rules_krm/tools/dev/apiserver"
)

func TestShipTheExampleFleetFromARelease(t *testing.T) {
	files := overlayOnly(t, releaseModule(t))
	for name, text := range filesBelow(t, "examples/fleet") {
		files["fleet/"+name] = text
	}
	maps.Copy(files, archive(t, "testdata/ship.txtar"))
	w := enterNew(t, files)
	w.edit("fleet/BUILD.bazel", "REPLICAS = {", "package(default_visibility = ['//visibility:public'])\nREPLICAS = {")
	helm, err := exec.LookPath("helm")
	harness.Must(t, err)
	harness.Must(t, os.Symlink(helm, filepath.Join(w.Dir, "charts/helm")))
	server, flags := servedFrom(t, filepath.Dir(harness.Archive(t)))
	w.flags = flags
	w.must("build", "//...")
	if asked := server.requests(); len(asked) > 0 {
		t.Errorf("a build of everything asked for %q", asked)
	}
	for name, story := range map[string]func(workspace){"Push": pushTheFleet, "Deploy": deployTheFleet} {
		t.Run(name, func(t *testing.T) { story(workspace{w.Workspace, t, w.flags}) })
	}
}

func pushTheFleet(w workspace) {
	t := w.t
	for _, name := range []string{"flux", "crane"} {
		if _, err := exec.LookPath(name); err != nil {
			t.Skip(err)
		}
	}
	registry, home := servers.StartRegistry(t), t.TempDir()
	t.Setenv("DOCKER_CONFIG", home)
	place := registry.Host() + "/shop/fleet"
	harness.Expect(t, w.mustFail("run", "//fleet:fleet.push", "--", place+":v1"), "was not pushed", "docker login "+registry.Host())
	harness.Expect(t, w.mustFail("run", "//fleet:fleet.push", "--", place), "does not end in a tag")
	harness.Expect(t, w.mustFail("run", "//fleet:fleet.push", "--", "shop/fleet:v1"), "names no registry")

	harness.Write(t, home, map[string]string{"config.json": registry.DockerConfig()})
	digest := w.must("run", "//fleet:fleet.push", "--", place+":v1").Output
	if got := command(t, "", "crane", "digest", "--insecure", place+":v1"); got != digest {
		t.Errorf("it printed %q, and the registry has %q", digest, got)
	}
	harness.Expect(t, command(t, "", "crane", "manifest", "--insecure", place+":v1"), "application/vnd.oci.image.layer.v1.tar+gzip", `"rules_krm.bundle.format":"1"`)
	byFlux, byCrane := t.TempDir(), t.TempDir()
	command(t, "", "flux", "pull", "artifact", "oci://"+place+":v1", "--insecure-registry", "--output", byFlux)
	command(t, byCrane, "sh", "-c", "crane export --insecure "+place+":v1 - | tar -x")
	want := snapshot(t, filepath.Join(w.Dir, "bazel-bin/fleet/fleet"))
	if len(want) != 12 || !maps.Equal(snapshot(t, byFlux), want) || !maps.Equal(snapshot(t, byCrane), want) {
		t.Errorf("the bundle is %q, flux pulled %q, and crane %q", want, snapshot(t, byFlux), snapshot(t, byCrane))
	}

	harness.Expect(t, w.mustFail("run", "//half:with_placeholder.push", "--", place+":half"), "example.com/user", "--stamp")
	harness.Expect(t, w.mustFail("run", "//half:with_nothing.push", "--", place+":half"), `"prod" is empty`, "-allow-empty")
	harness.Expect(t, command(t, "", "crane", "ls", "--insecure", place), "v1", "!half")
	w.must("run", "//half:with_nothing.push", "--", place+":half", "-allow-empty")

	// The second push has files with other times, and its login comes from a helper.
	w.must("clean")
	registry.InstallCredentialProgram(home)
	harness.Write(t, home, map[string]string{"config.json": `{"credsStore": "vault"}`})
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))
	if again := w.must("run", "--disk_cache=", "//fleet:fleet.push", "--", "oci://"+registry.Host()+"/shop/other:v2").Output; again != digest {
		t.Errorf("the digest %q became %q", digest, again)
	}
	result := w.must("run", "//steps:bundle.push", "--", place+":v3")
	if harness.Expect(t, result.Messages, "first: two words: data data"); result.Output == digest || len(result.Output) != len(digest) {
		t.Errorf("another bundle gave %q", result.Output)
	}
	harness.Expect(t, w.must("run", "//steps:bundle.write", "--", byFlux+"/top").String(), "first: two words", "add    kustomization.yaml")
	harness.Expect(t, w.must("run", "//steps:bundle.write", "--", "-check", byFlux+"/top").String(), "!first: ")
}

func deployTheFleet(w workspace) {
	t := w.t
	cluster := harness.StartCluster(t)
	t.Setenv("KUBECONFIG", "kubeconfig")
	w.write(map[string]string{"kubeconfig": cluster.Kubeconfig()})
	harness.Expect(t, w.mustFail("run", "//steps:noted.apply"), `no context "rules-krm-example"`, "!first: ")
	w.write(map[string]string{"kubeconfig": strings.Replace(cluster.Kubeconfig(), "[{name: "+apiserver.Context, "[{name: rules-krm-example", 1)})

	harness.Expect(t, w.try("run", "//fleet:local.diff").String(), "exit 1", "would be created Namespace shop-staging", "+  replicas: 1")
	harness.Expect(t, w.must("run", "//fleet:local.apply").Output, "5 created")
	w.must("run", "//fleet:local.diff")
	w.edit("deploy/base/settings.env", "EUR", "CHF")
	harness.Expect(t, w.must("run", "//fleet:local.apply").Output, "1 created, 1 changed, 3 unchanged, 1 pruned")
	harness.Expect(t, w.must("run", "//fleet:local.delete", "--", "-yes").Output, "deleted Deployment shop-staging/cache")

	harness.Expect(t, w.try("run", "//steps:noted.diff").String(), "exit 1", "would be created ConfigMap default/note", "!decrypted", "!first: ")
	harness.Expect(t, w.must("run", "//steps:noted.apply", "--", "-dry-run").Messages, "!first: ")
	t.Setenv("FAIL", "1")
	harness.Expect(t, w.mustFail("run", "//steps:noted.apply"), "since //steps:first, which runs before it, failed", "!second: ")
	if got, _ := cluster.Call("GET", "/api/v1/namespaces/default/configmaps/note", "", ""); got.Code != http.StatusNotFound {
		t.Errorf("it was applied: %s", got)
	}
	t.Setenv("FAIL", "")
	harness.Expect(t, w.must("run", "//steps:noted.apply").String(), "first: two words: data data\n", "second: again: data data\n", "created ConfigMap default/note")
	harness.Expect(t, w.mustFail("run", "//half:deploy.apply"), "example.com/user of //half:unstamped", "--stamp")

	// These resources have no labels, so only the render can tell that the second chart is new.
	harness.Expect(t, w.must("run", "//charts:deploy.apply").Output, "p-first-pre-install", "!upgrade", "!delete")
	w.edit("charts/kustomization.yaml", "first}", "first}\n- {name: hooked, releaseName: second}")
	harness.Expect(t, w.must("run", "//charts:deploy.apply").Output, "first-pre-upgrade", "second-pre-install", "!first-pre-install", "!second-pre-upgrade")
	w.edit("charts/BUILD.bazel", `name = "deploy"`, `name = "copy"`)
	harness.Expect(t, w.mustFail("run", "//charts:copy.apply"), "belongs to the deploy //charts:deploy")
}
