//go:build bazel

package bazel

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
	"rules_krm/tests/servers"
)

const bothCommands = "bazel run @rules_krm//tools/lock && bazel run //:gazelle"

func TestLockAdoptsARepositoryAndBumpsIt(t *testing.T) {
	u := startUpstreams(t)
	w := adopting(t, lockModule+u.offerHelm(t), u.files)
	w.adopt()
	for name, text := range u.files {
		if w.read(name) != text {
			t.Errorf("%s was edited", name)
		}
	}
	w.must("run", lockTool, "--", "-check")
	w.must("run", "//:gazelle", "--", "-mode=diff")

	// Nothing is fetched until a build needs it.
	u.git.Requests()
	u.web.Requests()
	u.registry.Requests()
	w.must("build", "//plain")
	if asked := fmt.Sprint(u.git.Requests(), u.web.Requests(), u.registry.Requests()); asked != "[] [] []" {
		t.Errorf("a build of local files asked for %s", asked)
	}
	want := w.byTheCLI("prod")
	harness.Expect(t, want, "NetworkPolicy", "from: submodule", "patched:", "size: medium", "size: large", "system:sessions-cache", "version: 1.1.0", "team:reader")
	w.expectManifest("prod", want)

	w.edit("app/kustomization.yaml", "version: 1.0.0", "version: 1.1.0")
	u.web.Requests()
	harness.Expect(t, w.mustFail("run", lockTool, "--", "-check"), "app/kustomization.yaml:9: helmCharts: chart queue 1.1.0", "is not locked", bothCommands)
	harness.Expect(t, w.mustFail("run", "//:gazelle", "--", "-mode=diff"), `-        "@krm//:chart_queue_1.0.0_`)
	harness.Expect(t, w.mustFail("build", "//app"), "app/kustomization.yaml:9", "queue 1.1.0", bothCommands)
	if asked := u.web.Requests(); len(asked) > 0 {
		t.Errorf("those asked for %q", asked)
	}
	w.adopt()

	u.platform.Commit("-- real/ignored.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: second}}", "v2")
	w.edit("app/kustomization.yaml", "ref=v1", "ref=v2")
	harness.Expect(t, w.mustFail("build", "//app"), "app/kustomization.yaml:4", "The nearest declaration is @krm//:git_platform_v1_", bothCommands)
	w.adopt()
	want, wantOfApp := w.byTheCLI("prod"), w.byTheCLI("app")
	harness.Expect(t, want, "prod-second", "!version: 1.0.0")
	w.expectManifest("prod", want)

	u.stop()
	_, err := w.Run("shutdown")
	harness.Must(t, err)
	w.expectManifest("app", wantOfApp, "--strategy=KustomizeBuild=sandboxed")
	w.adopt()
}

func TestLockHoldsWhenServersChange(t *testing.T) {
	u := startUpstreams(t)
	w := adopting(t, lockModule+u.offerHelm(t), u.files)
	w.adopt()
	want := w.byTheCLI("app")
	u.platform.Commit("-- real/ignored.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: moved}}", "v1")
	u.registry.Push("cache", "2.0.0", "moved")
	locked := snapshot(t, u.web.Dir)

	servers.PackChart(t, filepath.Join(u.web.Dir, "charts"), "queue", "1.0.0", "changed")
	harness.Write(t, u.web.Dir, map[string]string{"patch.yaml": locked["patch.yaml"] + "# Changed.\n"})
	u.git.Set(servers.At("policies", http.NotFound))
	harness.Expect(t, w.mustFail("build", "--keep_going", "//app"), "Checksum was", "queue-1.0.0.tgz did not give the locked content", "-- -update chart_queue_1.0.0_",
		"patch.yaml did not give the locked content", "git could not fetch the commit", "-- -update git_policies_v1_")

	harness.Write(t, u.web.Dir, locked)
	u.git.Set(nil)
	w.adopt()
	w.expectManifest("app", want)

	w.must("run", lockTool, "--", "-update")
	want = w.byTheCLI("app")
	harness.Expect(t, want, "name: moved", "note: moved")
	w.expectManifest("app", want)

	// A broken file stops only the builds that need it, and not the tool that mends it.
	w.edit("krm.lock.json", `  "files": {`, "<<<<<<< ours\n  \"files\": {\n=======\n  \"files\": {\n>>>>>>> theirs")
	harness.Expect(t, w.mustFail("build", "//app"), "krm.lock.json has merge markers", bothCommands)
	w.must("build", "//plain")
	harness.Expect(t, w.must("run", "//:gazelle", "--", "-mode=diff").Messages, "has merge markers")
	w.adopt()
	w.expectManifest("app", want)
	harness.Must(t, os.Remove(filepath.Join(w.Dir, "krm.lock.json")))
	harness.Expect(t, w.mustFail("build", "//app"), "The lock file is missing or empty", bothCommands)
}

func TestLockYieldsToWhatIsWrittenByHand(t *testing.T) {
	u := startUpstreams(t)
	w := adopting(t, lockModule+u.offerHelm(t), u.files)
	w.adopt()
	w.write(archives.Unpack(fmt.Sprintf(`
-- own/BUILD.bazel --
load("@rules_krm//rules:defs.bzl", "kustomize_helm", "kustomize_remote")

kustomize_helm(name = "helm", binary = "@krm//:helm_binary", kube_version = "1.21.7")

kustomize_remote(name = "policies", srcs = ["deny/kustomization.yaml"], strip_prefix = "own", url = "ssh://git@127.0.0.1:7999/shop/policies.git?ref=v1")

filegroup(name = "cache", srcs = glob(["cache/**"]), visibility = ["//visibility:public"])
-- own/deny/kustomization.yaml --
configMapGenerator: [{name: own-policy}]
-- own/cache/Chart.yaml --
{apiVersion: v2, name: cache, version: 2.0.0}
-- own/cache/values-large.yaml --
-- own/cache/templates/own.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: "own-{{ .Capabilities.KubeVersion.Minor }}"}}
-- BUILD.bazel --
%s# gazelle:exclude own/deny
`, gazelleRoot)))
	w.edit("app/BUILD.bazel", `name = "app",`, `name = "app", mounts = {"charts/cache-2.0.0": "//own:cache"},`)
	w.adopt()
	harness.Expect(t, w.read("krm.lock.json")+w.read("app/BUILD.bazel"), "git_platform", "!git_policies", "!chart_cache", "!@krm//:helm")

	// A base may still bring the locked Helm along.
	w.edit("prod/BUILD.bazel", `name = "prod",`, `name = "prod", plugins = ["@krm//:helm"],`)
	w.must("build", "//prod")
	harness.Expect(t, w.read("bazel-bin/prod/prod.yaml"), "own-policy", "own-21", "!NetworkPolicy", "!sessions-cache")
}

// trust has the lock tool and a new workspace's Bazel accept a test server's certificate.
func trust(w workspace, server *httptest.Server) {
	dir := w.t.TempDir()
	harness.Write(w.t, dir, map[string]string{"server.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	w.t.Setenv("SSL_CERT_FILE", filepath.Join(dir, "server.pem"))
	java, err := w.Info("java-home")
	harness.Must(w.t, err)
	command(w.t, dir, filepath.Join(java, "bin/keytool"), "-importcert", "-noprompt", "-file", "server.pem", "-keystore", "store", "-storepass", "public")
	w.write(map[string]string{".bazelrc": "startup --host_jvm_args=-Djavax.net.ssl.trustStorePassword=public --host_jvm_args=-Djavax.net.ssl.trustStore=" + dir + "/store\n"})
}

func TestConsumerOfTheReleaseFetchesWithLoginsAndThenNeedsNoServer(t *testing.T) {
	u := startUpstreams(t)
	w := enterNew(t, u.files)
	w.write(map[string]string{"MODULE.bazel": releaseModule(t) + gazelleDependency + lockModule + u.offerHelm(t), "BUILD.bazel": gazelleRoot})
	want := w.byTheCLI("prod")

	// As on the public registries, tokens come over HTTPS, and a layer from a store that refuses them.
	tokens := httptest.NewTLSServer(http.HandlerFunc(u.registry.ServeToken))
	defer tokens.Close()
	trust(w, tokens)
	store := servers.StartWeb(t, "")
	u.registry.MoveLayers(store)
	u.registry.Realm = tokens.URL + "/token"
	u.web.Set(servers.Private)
	home := os.Getenv("DOCKER_CONFIG")
	harness.Write(t, home, map[string]string{
		"netrc":       servers.Netrc,
		"config.json": fmt.Sprintf(`{"credHelpers": {%q: "vault"}}`, u.registry.Host()),
	})
	u.registry.InstallCredentialProgram(home)
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))

	_, w.flags = servedFrom(t, filepath.Dir(harness.Archive(t)))
	w.flags = append(w.flags, "--repository_cache="+t.TempDir())
	w.adopt()
	store.Requests()
	w.expectManifest("prod", want)
	if len(store.Requests()) != 1 || len(w.fetched("*go_modules*")) > 0 {
		t.Error("Bazel did not follow the registry to its store, or compiled a tool")
	}

	// Bazel's cache has all but git, and a vendor directory has all.
	u.web.Stop()
	u.registry.Stop()
	expunge := func() {
		_, err := w.Run("clean", "--expunge")
		harness.Must(t, err)
	}
	expunge()
	vendor := "--vendor_dir=" + t.TempDir()
	w.must("vendor", vendor, "//prod")
	u.git.Stop()
	expunge()
	w.expectManifest("prod", want, vendor, "--repository_cache=")
}

func TestLockFetchesThroughAMirror(t *testing.T) {
	web := servers.StartWeb(t, "-- operator.yaml --\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: operator}}")
	w := adopting(t, lockModule, map[string]string{"app/kustomization.yaml": "resources: [" + web.URL + "/operator.yaml]"})
	w.adopt()
	want := w.byTheCLI("app")
	web.Stop()
	mirror := startMirror(t, web.Dir)
	w.flags = downloader(t, "rewrite "+web.Host()+"/(.*) "+strings.TrimPrefix(mirror.url, "http://")+"/$1")
	w.expectManifest("app", want)
}

func TestLockFollowsARedirectThatNeedsTheLogin(t *testing.T) {
	web := servers.StartWeb(t, "-- v1/operator.yaml --\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: first}}\n-- v2/operator.yaml --")
	latestIs := func(version string) {
		redirect := servers.At("latest", http.RedirectHandler("/"+version+"/operator.yaml", http.StatusFound).ServeHTTP)
		web.Set(func(w http.ResponseWriter, r *http.Request) bool { return servers.Private(w, r) || redirect(w, r) })
	}
	w := adopting(t, lockModule, map[string]string{"app/kustomization.yaml": "resources: [" + web.URL + "/latest/operator.yaml]", "netrc": servers.Netrc})
	t.Setenv("NETRC", filepath.Join(w.Dir, "netrc"))
	latestIs("v1")
	w.adopt()
	latestIs("v2")
	w.expectManifest("app", "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: first\n")
}
