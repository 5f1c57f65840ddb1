package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/checkout"
)

func hook(resource, events string, policies ...string) string {
	return annotated(resource, fmt.Sprintf("helm.sh/hook: '%s', helm.sh/hook-delete-policy: '%s'", events, strings.Join(policies, ",")))
}

func applyRunsNoDeleteHook(s site) {
	s.createNamespace()
	build := []string{configMap("disks", "a"), annotated(job("by-argo", "a"), "argocd.argoproj.io/hook: PostDelete")}
	for _, event := range []string{"pre-delete", "post-delete", "pre-rollback", "post-rollback", "test", "test-success", "pre-instal"} {
		build = append(build, without(hook(job(event, "a"), event), ", namespace: HERE"))
	}
	for range 2 {
		s.run(0, "apply -wait", build...).expect("Leaving out Job pre-delete, a pre-delete hook, which no apply runs", "Leaving out Job HERE/by-argo")
	}
	s.run(0, "diff", build...)
	harness.Expect(s.t, s.get("/apis/batch/v1/namespaces/HERE/jobs"), `"items":[]`)
	s.run(1, "apply", build[1:]...).expect("the build is empty")
	s.run(1, "delete -yes", build...).expect("| Job pre-delete", "attribute namespace")
	s.run(0, "delete -yes -no-hooks", build...).expect("deleted ConfigMap HERE/disks", "!Job")
}

// A journal has the objects that a client has created and deleted, in order.
type journal struct {
	sync.Mutex
	lines []string
}

func (s site) noting(j *journal) site {
	return s.behind(func(server http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if !isWrite(r) {
				server.ServeHTTP(w, r)
				return
			}
			answer := httptest.NewRecorder()
			server.ServeHTTP(answer, r)
			name := path.Base(path.Dir(r.URL.Path)) + "/" + path.Base(r.URL.Path)
			j.Lock()
			switch {
			// Each keeps its own record, which it creates with a POST.
			case r.Method == "PATCH" && answer.Code == http.StatusCreated:
				j.lines = append(j.lines, "create "+name)
			case r.Method == "DELETE" && answer.Code == http.StatusOK && !strings.Contains(name, "sh.helm") && name != "configmaps/list":
				j.lines = append(j.lines, "delete "+name)
			}
			j.Unlock()
			w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
			w.WriteHeader(answer.Code)
			_, _ = w.Write(answer.Body.Bytes())
		}
	})
}

func (j *journal) take() []string {
	j.Lock()
	defer j.Unlock()
	lines := j.lines
	j.lines = nil
	return lines
}

// contents returns a line for each object of the chart, with its version.
func (s site) contents() string {
	const line = `{{range.items}}{{.kind}}/{{.metadata.name}}={{.metadata.labels.version}}{{"\n"}}{{end}}`
	return s.tool("kubectl", "--namespace=HERE get configmaps,secrets,serviceaccounts,jobs,pods --selector=version,owner!=helm --output=go-template="+line)
}

func sameAsHelm(s site) {
	chart := checkout.Path("tools/kube/tests/testdata/hooks")
	var byHelm, byDeploy journal
	theirs := s
	theirs.namespace += "-helm"
	s.createNamespace()
	theirs.createNamespace()
	theirs = theirs.noting(&byHelm)
	ours := s.noting(&byDeploy).with("namespace", s.namespace)
	render := func(version int) string {
		return strings.TrimPrefix(s.tool("helm", fmt.Sprintf("template shop %s --set=version=%d", chart, version)), "---\n")
	}
	for version := 1; version <= 3; version++ {
		theirs.tool("helm", fmt.Sprintf("upgrade --install shop %s --namespace=HERE --set=version=%d", chart, version))
		ours.run(0, "apply", render(version))
		// Helm removes what has left the chart before the last hooks. A deploy prunes only once they have succeeded.
		isPruning := func(line string) bool { return line == "delete configmaps/dropped" }
		got, want := slices.DeleteFunc(byDeploy.take(), isPruning), slices.DeleteFunc(byHelm.take(), isPruning)
		if len(want) < 10 || !slices.Equal(got, want) {
			s.t.Errorf("version %d: the deploy did\n%s\nand Helm\n%s", version, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		if got, want := s.contents(), theirs.contents(); got != want || !strings.Contains(want, fmt.Sprint("ConfigMap/settings=v", version)) {
			s.t.Errorf("version %d: the deploy left\n%s\nand Helm\n%s", version, got, want)
		}
	}

	theirs.tool("helm", "uninstall shop --namespace=HERE")
	ours.run(0, "delete -yes", render(3)).expect("These hooks will run:\n", "Job HERE/drain, a pre-delete hook")
	// After all that Helm does, a deletion also removes what the hooks of installs and upgrades have left.
	got, want := byDeploy.take(), byHelm.take()
	if len(want) < 4 || len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
		s.t.Errorf("the deletion did\n%s\nand Helm\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	harness.Expect(s.t, s.contents(), "ConfigMap/farewell=v3", "!migrate", "!settings")
}

func failedHook(s site) {
	version := func(before, after, value string) []string {
		return []string{
			namespace, configMap("settings", value), secret("a: b"),
			hook(configMap("a-helper", "a"), "pre-install,pre-upgrade", "hook-succeeded"),
			hook(strings.Replace(job("migrate", before), "restartPolicy", "imagePullSecrets: [{name: login}], restartPolicy", 1), "pre-install,pre-upgrade", "hook-failed"),
			hook(job("seed", after), "post-install"),
		}
	}
	s.run(1, "apply", version("fails", "fails", "one")...).expect("created Secret HERE/login", "Job HERE/migrate: it has failed")
	s.expectObjects("!configmaps/settings", "!configmaps/a-helper", "!"+jobPath)
	s.run(1, "apply", version("succeeds", "fails", "one")...).expect("ran the hook Job HERE/migrate\ncreated ConfigMap HERE/settings", "Job HERE/seed: it has failed")
	// The install is finished by a later run, and only once.
	s.run(0, "apply", version("succeeds", "succeeds", "one")...).expect("ran the hook Job HERE/seed")
	s.run(0, "apply", version("succeeds", "succeeds", "one")...).expect("ran the hook Job HERE/migrate", "!seed")
	s.expectUntouched(func() { s.run(1, "apply", version("fails", "succeeds", "two")...).expect("nothing was pruned") }, "configmaps/settings")
	s.run(0, "apply -no-hooks", version("fails", "succeeds", "two")...).expect("1 changed", "!Job")
}

func secondChart(s site) {
	chart := func(name string) []string {
		return []string{configMap(name, "a"), hook(configMap(name+"-install", "a"), "pre-install"), hook(configMap(name+"-upgrade", "a"), "pre-upgrade")}
	}
	s.createNamespace()
	s.releases = []string{"a", "a", "a", "b", "b", "b"}
	s.run(0, "apply", chart("a")...).expect("a-install", "!upgrade")
	s.run(0, "apply", slices.Concat(chart("a"), chart("b"))...).expect("a-upgrade", "b-install", "!a-install", "!b-upgrade")

	// With no inventory, the objects tell. With no word from the render, their labels do.
	plain := s.named("plain").with("inventory", "")
	plain.releases = nil
	labelled := func(name string) (resources []string) {
		for _, resource := range chart(name) {
			resources = append(resources, withMetadata(resource, "labels: {app.kubernetes.io/instance: "+name+"}"))
		}
		return resources
	}
	plain.run(0, "apply", labelled("c")...).expect("c-install", "!upgrade")
	plain.run(0, "apply", slices.Concat(labelled("c"), labelled("d"))...).expect("c-upgrade", "d-install", "!c-install", "!d-upgrade")

	// A release that comes from Helm has been installed.
	s.change("POST", "configmaps?fieldManager=helm", configMap("e", "a"))
	s.named("adopter").run(0, "apply -adopt", chart("e")...).expect("e-upgrade", "!install")
}

func hooksInADiff(s site) {
	version := func(image string) []string {
		return []string{
			namespace, configMap("settings", "a"), hook(job("migrate", image), "pre-install,pre-upgrade", "hook-succeeded"),
			hook(job("report", "succeeds"), "post-install,post-upgrade"),
		}
	}
	s.readOnly().run(1, "diff", version("succeeds:1")...).expect("would run the hook Job HERE/migrate", "+      - image: succeeds:1")
	s.run(0, "apply", version("succeeds:1")...)
	s.readOnly().run(0, "diff", version("succeeds:1")...).expect("would run the hook Job HERE/migrate", "would run the hook Job HERE/report", "!image")
	s.readOnly().run(1, "diff", version("succeeds:2")...).expect("+      - image: succeeds:2", "!name: report")
}

func hooksThatHoldData(s site) {
	const always = "pre-install,pre-upgrade"
	scratch := hook(strings.Replace(claim, "name: data", "name: scratch", 1), "post-install,post-upgrade", "hook-succeeded")
	kept := annotated(secret("a: b"), "helm.sh/hook: '"+always+"', helm.sh/resource-policy: keep")
	build := []string{hook(namespace, always), hook(claim, always), hook(definition("Namespaced", ""), always), widget(""), kept, scratch}
	paths := []string{namespacePath, "persistentvolumeclaims/data", crdPath, widgetPath, "secrets/login"}
	uids := func() (all string) {
		for _, path := range paths {
			all += s.uid(path)
		}
		return all
	}
	s.run(0, "apply", build...)
	before := uids()
	s.run(0, "apply", build...).expect("The hook PersistentVolumeClaim HERE/data is not deleted")
	s.expectObjects(append(paths, "!persistentvolumeclaims/scratch")...)
	harness.Expect(s.t, uids(), before)
	s.run(0, "apply -prune-data", build...).expect("The hook Namespace HERE is not deleted")
	s.expectObjects(paths...)
}
