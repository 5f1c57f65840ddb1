package tests

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"rules_krm/tests/harness"
)

func pruning(s site) {
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a b:ü", namespace: HERE}}`
	build := []string{namespace, configMap("stays", "a")}
	s.run(0, "apply", append(build, role, web(1), configMap("old", "a"), configMap("replaced", "a"), configMap("copied", "a"),
		configMap("taken", "a"), configMap("released", "a"), configMap("vanished", "a"))...)
	copied := func(name string) string {
		return strings.Replace(configMap(name, "a"), "name:", "annotations: {rules-krm/inventory: HERE/list}, name:", 1)
	}
	for _, name := range []string{"replaced", "copied", "vanished"} {
		s.change("DELETE", "configmaps/"+name, "")
	}
	for _, foreign := range []string{configMap("foreign", "a"), configMap("replaced", "a"), copied("copied"), copied("unlisted")} {
		s.change("POST", "configmaps", foreign)
	}
	s.change("APPLY", "configmaps/taken?fieldManager=flux&force=true", configMap("taken", "b"))
	s.change("PATCH", "configmaps/released", `{"metadata": {"annotations": null}}`)

	s.with("inventory", "").run(0, "diff").expect("0 pruned")
	s.readOnly().run(1, "diff", build...).expect("would be pruned ConfigMap HERE/old", "-  name: old", "3 pruned")
	s.readOnly().run(0, "apply -dry-run", build...).expect("would be pruned Deployment HERE/web")
	s.expectObjects("configmaps/old", webPath)
	s.run(0, "apply", build...).expect("pruned Deployment HERE/web\npruned ConfigMap HERE/old\npruned Role HERE/a b:ü\n", "3 pruned",
		"Leaving ConfigMap HERE/replaced", "the field manager flux has it too", "!vanished")
	s.expectObjects("!configmaps/old", "!"+webPath, "configmaps/stays", "configmaps/foreign", "configmaps/replaced", "configmaps/copied",
		"configmaps/unlisted", "configmaps/taken", "configmaps/released")
	harness.Expect(s.t, s.get("configmaps/list"), s.fill(`"objects":"/ConfigMap/HERE/stays\n/Namespace//HERE\n"`))
}

func keepAnnotations(s site) {
	build, paths := []string{namespace}, []string{}
	for i, metadata := range []string{
		"annotations: {helm.sh/resource-policy: keep}",
		"annotations: {helm.sh/resource-policy: ' Keep'}",
		"annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}",
		"labels: {kustomize.toolkit.fluxcd.io/prune: disabled}",
		"annotations: {argocd.argoproj.io/sync-options: Prune=false}",
		"annotations: {argocd.argoproj.io/sync-options: 'ServerSideApply=true, Delete=false'}",
		"annotations: {kapp.k14s.io/delete-strategy: orphan}",
	} {
		build = append(build, withMetadata(configMap(fmt.Sprint("keep-", i), "a"), metadata))
		paths = append(paths, fmt.Sprint("configmaps/keep-", i))
	}
	build = append(build, annotated(configMap("goes", "a"), "kustomize.toolkit.fluxcd.io/prune: enabled, argocd.argoproj.io/sync-options: Validate=false"))
	s.run(0, "apply", build...)
	s.run(0, "apply -prune-data", namespace).expect("1 pruned", "Leaving ConfigMap HERE/keep-0, since it has helm.sh/resource-policy: keep")
	s.expectObjects(append(paths, "!configmaps/goes")...)
	s.run(0, "diff", namespace).expect("!Leaving")

	s.run(0, "apply", build...).expect("1 created")
	s.run(0, "delete -yes", build...).expect("deleted ConfigMap HERE/goes", "Namespace HERE stays", "| ConfigMap HERE/keep-0")
	s.expectObjects(append(paths, namespacePath, "!configmaps/list")...)
}

func sameObjectTwoGroups(s site) {
	const shared = `metadata: {name: e, namespace: HERE}, reason: R, action: A, type: Normal, reportingInstance: i, eventTime: '2026-01-01T00:00:00.000000Z'`
	const pod = `{kind: Pod, namespace: HERE, name: p}`
	s.run(0, "apply", namespace, `{apiVersion: v1, kind: Event, involvedObject: `+pod+`, reportingComponent: example.com/c, `+shared+`}`)
	moved := `{apiVersion: events.k8s.io/v1, kind: Event, regarding: ` + pod + `, reportingController: example.com/c, ` + shared + `}`
	s.run(0, "diff", namespace, moved)
	s.run(0, "apply", namespace, moved).expect("0 pruned")
	s.expectObjects("events/e")
	s.run(0, "apply", namespace).expect("1 pruned")
}

func strayNotFound(s site) {
	const plain, named = "404 page not found", `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "NotFound", "code": 404, "details": {"name": "web"}}`
	for _, stray := range []struct {
		method, path, body string
		status             int
	}{
		{"GET", "/apis/apps/v1", plain, 1},
		{"GET", webPath, plain, 1},
		{"GET", webPath, named, 0},
		{"DELETE", webPath, plain, 1},
		{"DELETE", webPath, named, 1},
	} {
		s.run(0, "apply", namespace, web(1), configMap("other", "a"))
		misled := s.through(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method != stray.method || r.URL.Path != s.address(stray.path) {
				return false
			}
			if stray.body == named {
				w.Header().Set("Content-Type", "application/json")
			}
			w.WriteHeader(http.StatusNotFound)
			_, _ = io.WriteString(w, stray.body)
			return true
		})
		misled.run(stray.status, "apply", namespace).expect("!pruned Deployment")
		s.run(0, "apply", namespace).expect("pruned Deployment HERE/web")
	}

	// A kind that is not served for a while still has its objects.
	schema, served := s.named("schema"), definition("Namespaced", "")
	schema.run(0, "apply", served)
	eventually(s.t, func() bool { return harness.Run(s.t, s.command("apply", widget(""))).Code == 0 })
	schema.run(0, "apply", strings.Replace(served, "served: true", "served: false", 1))
	eventually(s.t, func() bool { return !strings.Contains(s.get("/apis"), s.fill("HERE.example.com")) })
	for range 3 {
		s.run(0, "apply", namespace)
	}
	s.run(1, "delete -yes", namespace).expect("Widget HERE/first: the cluster does not serve its kind")
	schema.run(1, "delete -yes", served).expect("the cluster serves no version of Widget")
	schema.run(0, "apply", served)
	eventually(s.t, func() bool { return strings.Contains(s.get("/apis/HERE.example.com/v1"), "Widget") })
	s.run(0, "apply", namespace).expect("pruned Widget HERE/first")
}

func deletion(s site) {
	s.run(0, "delete", namespace).expect("nothing to delete")
	s.run(0, "apply", namespace, web(1), configMap("dropped", "a"), configMap("moved", "a"))
	plain := s.with("inventory", "").with("deploy", "//shop:plain")
	plain.run(0, "apply -adopt", configMap("moved", "a"))
	s.create("configmaps", configMap("foreign", "a"))
	build := []string{namespace, web(1), configMap("foreign", "a")}
	answering := func(status int, answer string) said {
		command := s.command("delete", build...)
		command.Stdin = strings.NewReader(answer)
		return s.finish(status, command)
	}
	for _, answer := range []string{"", "\n", "no\n"} {
		answering(1, answer).expect(":\n  ConfigMap HERE/dropped\n  Deployment HERE/web\n", "nothing was deleted")
	}
	s.expectObjects(webPath, "configmaps/dropped", "configmaps/list")
	answering(1, "yes\r\n").expect("deleted Deployment HERE/web\ndeleted ConfigMap HERE/dropped\n", "the deletion is incomplete",
		"Namespace HERE stays", "| ConfigMap HERE/foreign\n", "| ConfigMap HERE/moved, of the deploy //shop:plain")
	s.expectObjects("!"+webPath, "!configmaps/dropped", "configmaps/list", namespacePath, "configmaps/foreign", "configmaps/moved")

	plain.run(0, "delete -yes", configMap("moved", "a"), configMap("foreign", "a")).expect("deleted ConfigMap HERE/moved", "!Type yes")
	s.expectObjects("configmaps/foreign", "!configmaps/moved")
	s.change("DELETE", "configmaps/foreign", "")
	answering(0, "y\n").expect("  Namespace HERE (all that it holds would go with it)\n  ConfigMap HERE/list, the inventory\n",
		"deleted Namespace HERE\ndeleted ConfigMap HERE/list")
	s.expectObjects("!configmaps/list", "!"+namespacePath)
}
