package lock

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
	"rules_krm/tests/servers"
)

func TestAllThatARepositoryRefersToIsLockedOnce(t *testing.T) {
	t.Parallel()
	git, web := servers.StartGit(t), servers.StartWeb(t, manifests("direct", "patch", "values", "nested", "configured", "unreached"))
	web.Publish("queue", "1.0.0")
	web.Publish("cache", "2.0.0")
	inner := git.Create("shop/inner", base("base", "inner", "- "+web.URL+"/nested.yaml"))
	outer := git.Create("shop/outer", base("top", "top", "- ../middle")+base("unused", "unused", "- "+web.URL+"/unreached.yaml")+
		base("middle", "middle", "- "+inner.URL+"//base?ref=v1", "helmCharts:", "- {name: own, repo: "+web.URL+"/charts}", "- {name: cache, repo: "+web.URL+"/charts}")+
		"-- middle/charts/own/Chart.yaml --\n")
	w := newWorkspace(t, strings.NewReplacer("WEB", web.URL, "OUTER", outer.URL).Replace(`
-- app/kustomization.yaml --
resources: ["OUTER//top?ref=v1", WEB/direct.yaml]
patches: [{path: WEB/patch.yaml}]
transformers: [config.yaml]
helmCharts:
- {name: queue, repo: WEB/charts, version: 1.0.0, valuesFile: WEB/values.yaml}
- {name: vendored, repo: WEB/charts, version: 1.0.0}
-- app/config.yaml --
{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: WEB/configured.yaml}
-- app/charts/vendored-1.0.0/vendored/Chart.yaml --
-- other/kustomization.yaml --
resources: ["OUTER//top?ref=v1", WEB/direct.yaml]
`))
	w.expect(1, "-check", "app/kustomization.yaml:1: resources: "+outer.URL+"//top?ref=v1: it is not locked", "is stale. Run: bazel run @rules_krm//tools/lock &&")
	if w.text() != "" {
		t.Error("-check wrote the file")
	}
	expectNoRequests(t, git.Server, web.Server)

	w.expect(0, "", "Fetching "+outer.URL+"?ref=v1", "Added chart queue 1.0.0 from", "Now run: bazel run //:gazelle")
	harness.Expect(t, w.text(), `"version": 1,`, inner.Git("rev-parse", "HEAD"), outer.Git("rev-parse", "HEAD"), `"resolved": "2.0.0"`,
		checksum(configMap("direct")), checksum(configMap("patch")), checksum(configMap("values")), checksum(configMap("nested")), checksum(configMap("configured")),
		checksum(harness.Read(t, web.Dir, "charts/queue-1.0.0.tgz")), "!unreached", "!vendored", "!chart_own")
	if asked := strings.Join(web.Requests(), " "); strings.Count(asked, "index.yaml") != 1 || strings.Count(asked, "direct.yaml") != 1 {
		t.Errorf("the server was asked for %s", asked)
	}

	git.Requests()
	w.expectSame(func() {
		w.expect(0, "", "is up to date", "!Fetching")
		w.expect(0, "-check")
		expectNoRequests(t, git.Server, web.Server)
		harness.Must(t, os.Remove(filepath.Join(w.dir, lockName)))
		w.expect(0, "")
	})

	w.write("-- app/kustomization.yaml --\nresources: []\n-- other/kustomization.yaml --\nresources: [" + web.URL + "/direct.yaml]")
	w.expect(1, "-check", "nothing uses "+inner.URL+"?ref=v1")
	w.expect(0, "", "Dropped "+inner.URL, "!Fetching")
	harness.Expect(t, w.text(), "direct.yaml", `"git": {}`, `"charts": {}`, "!nested")
}

func TestWhatIsDeclaredByHandIsLeftAlone(t *testing.T) {
	t.Parallel()
	git, web := servers.StartGit(t), servers.StartWeb(t, "")
	platform := git.Create("shop/platform", base("base", "base", "- "+web.URL+"/nested.yaml"))
	w := newWorkspace(t, strings.NewReplacer("WEB", web.URL, "PLATFORM", platform.URL).Replace(`
-- BUILD.bazel --
# gazelle:exclude excluded
# gazelle:resolve kustomize WEB/resolved.yaml @elsewhere//:remote
kustomize_remote(name = "declared", url = "WEB/declared.yaml")
kustomize_remote(name = "nested", url = "WEB/nested.yaml")
-- app/BUILD.bazel --
kustomize_build(name = "app", mounts = {"charts/queue-0.9.0/queue": "@queue"})
-- app/kustomization.yaml --
resources: [WEB/declared.yaml, WEB/resolved.yaml, "PLATFORM//base?ref=v1"]
helmCharts: [{name: queue, repo: WEB/charts, version: 1.0.0}]
-- excluded/kustomization.yaml --
resources: [WEB/excluded.yaml]
-- ignored/BUILD.bazel --
# gazelle:ignore
-- ignored/kustomization.yaml --
resources: [WEB/ignored.yaml]
`))
	w.lock("", `"files": {}`, `"charts": {}`, "git_platform_v1")
	expectNoRequests(t, web.Server)
}

func TestACopyThatTheCLIPulledIsNotInTheRepository(t *testing.T) {
	t.Parallel()
	web := servers.StartWeb(t, "")
	web.Publish("queue", "1.0.0")
	w := withChart(t, web.URL+"/charts", "name: queue, version: 1.0.0")
	w.dir = servers.StartGit(t).Create("own", "-- MODULE.bazel --\n"+module+"-- app/kustomization.yaml --\n"+harness.Read(t, w.dir, "app/kustomization.yaml")).Dir
	w.write("-- app/charts/queue-1.0.0/queue/Chart.yaml --")
	w.lock("", "!queue")
	w.write("-- .gitignore --\ncharts/")
	w.lock("", "chart_queue_1.0.0")
}

func TestAnEntryStaysWhileGazelleWouldKeepItsLabel(t *testing.T) {
	t.Parallel()
	web := servers.StartWeb(t, manifests("one"))
	w := withResources(t, web.URL+"/one.yaml")
	w.lock("")
	locked := w.text()
	label := `"@krm//:file_` + strings.Split(strings.Split(locked, `"file_`)[1], `"`)[0] + `"`
	for _, c := range []struct {
		kustomization, remotes string
		stays                  bool
	}{
		{"resources: [", "[" + label + "]", true},
		{`transformers: ["a: 1\nkind: ["]`, "[" + label + "]", true},
		{"resources: []", "[\n" + label + ",  # keep\n]", true},
		{"resources: []", "MORE + [" + label + "]", true},
		{"resources: []", "[" + label + "]", false},
	} {
		w.setLock(locked)
		w.write("-- app/kustomization.yaml --\n" + c.kustomization + "\n-- app/BUILD.bazel --\nkustomize_build(name = \"app\", remotes = " + c.remotes + ")")
		if w.lock(""); (w.text() == locked) != c.stays {
			t.Errorf("%v gave:\n%s", c, w.text())
		}
	}
}

func TestAChangedFileMovesOnlyWithUpdate(t *testing.T) {
	t.Parallel()
	web := servers.StartWeb(t, manifests("one", "two"))
	w := withResources(t, web.URL+"/one.yaml", web.URL+"/two.yaml")
	w.lock("")
	harness.Write(t, web.Dir, map[string]string{"one.yaml": configMap("new-one"), "two.yaml": configMap("new-two")})
	w.expectSame(func() {
		w.lock("")
		w.expect(1, "-update three", `no entry has "three"`)
	})
	w.expect(0, "-update two.yaml", "Moved "+web.URL+"/two.yaml at sha256 "+checksum(configMap("new-two"))[:12]+", from", "!one.yaml")
	harness.Expect(t, w.text(), checksum(configMap("one")), checksum(configMap("new-two")))
	w.lock("-update", checksum(configMap("new-one")))
}

func TestFetchesRunSideBySide(t *testing.T) {
	t.Parallel()
	names := []string{"a", "b", "c", "d"}
	web := servers.StartWeb(t, manifests(names...))
	var all sync.WaitGroup
	all.Add(len(names))
	arrived := make(chan struct{})
	go func() { all.Wait(); close(arrived) }()
	web.Set(func(_ http.ResponseWriter, r *http.Request) bool {
		all.Done()
		select {
		case <-arrived:
		case <-r.Context().Done():
		}
		return false
	})
	withResources(t, web.URL+"/a.yaml", web.URL+"/b.yaml", web.URL+"/c.yaml", web.URL+"/d.yaml").lock("")
}

func TestTheFileAsEditorsSaveIt(t *testing.T) {
	t.Parallel()
	web := servers.StartWeb(t, manifests("one"))
	w := withResources(t, web.URL+"/one.yaml")
	w.lock("")
	web.Stop()
	clean := w.text()
	for _, text := range []string{strings.ReplaceAll(clean, "\n", "\r\n"), "\ufeff" + clean, strings.ReplaceAll(clean, "  ", "\t"), strings.TrimSpace(clean)} {
		w.setLock(text)
		w.expectSame(func() { w.lock("") })
	}

	// Bazel cannot read UTF-16, so the tool mends it.
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	w.setLock(string(wide))
	w.expect(1, "-check", "is stale")
	w.lock("", clean)

	for text, want := range map[string]string{
		clean[:len(clean)/2]: "this is not a lock file",
		strings.Replace(clean, `"version": 1`, `"version": 2`, 1): "format version 2, and this rules_krm reads 1.\nUpgrade rules_krm",
		strings.Replace(clean, "/one.yaml", "/two.yaml", 1):       lockName + ":5: the entry file_one.yaml_",
	} {
		w.setLock(text)
		w.expectSame(func() { w.expect(1, "", lockName, want) })
	}
}

func TestWrongCalls(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "")
	for args, want := range map[string]string{
		"-check -update": "exclude each other", "queue": "without -update", "-timeout=0": "more than 0", "-update queue -chekc": "-chekc",
	} {
		w.expect(2, args, want, "Usage:")
	}
	for _, text := range []string{"", strings.Replace(module, "use_repo", "# use_repo", 1)} {
		w.write("-- MODULE.bazel --\n" + text)
		w.expect(1, "", "MODULE.bazel: the module has no lock file", module)
	}
}

// BenchmarkUnchanged times a run on 200 entries that are all locked, with the servers stopped.
func BenchmarkUnchanged(b *testing.B) {
	git, web := servers.StartGit(b), servers.StartWeb(b, "")
	platform, w := git.Create("shop/platform", base("base", "base")), newWorkspace(b, "")
	var versions []string
	for i := range 200 {
		name := fmt.Sprint("app", i)
		text := "resources: [" + web.URL + "/" + name + ".yaml]"
		switch i % 3 {
		case 0:
			versions = append(versions, fmt.Sprintf("1.0.%d", i))
			text = fmt.Sprintf("helmCharts: [{name: queue, repo: %s/charts, version: 1.0.%d}]", web.URL, i)
		case 1:
			platform.Git("tag", name)
			text = fmt.Sprintf("resources: [%q]", platform.URL+"//base?ref="+name)
		default:
			harness.Write(b, web.Dir, archives.Unpack(manifests(name)))
		}
		w.write("-- " + name + "/kustomization.yaml --\n" + text)
	}
	web.Publish("queue", versions...)
	w.lock("")
	if count := strings.Count(w.text(), `"sha256"`) + strings.Count(w.text(), `"commit"`); count != 200 {
		b.Fatalf("the file has %d entries", count)
	}
	git.Stop()
	web.Stop()
	for b.Loop() {
		w.expect(0, "", "is up to date")
	}
}
