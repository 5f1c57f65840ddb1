package tests

import (
	"fmt"
	"strings"

	"rules_krm/tests/harness"
)

func takeover(s site) {
	s.createNamespace()
	theirs := `{apiVersion: v1, kind: ConfigMap, metadata: {name: db, labels: {app.kubernetes.io/managed-by: Helm}}, data: {key: a, theirs: kept}}`
	s.change("APPLY", "configmaps/db?fieldManager=helm", theirs)
	a, b := s.named("a"), s.named("b")
	a.run(0, "apply", configMap("settings", "a"))
	build := []string{configMap("own", "a"), configMap("db", "a"), configMap("settings", "b")}
	for call, status := range map[string]int{"apply": 1, "apply -force-conflicts -recreate -prune-data": 1, "diff": 2} {
		b.readOnly().run(status, call, build...).
			expect("| ConfigMap HERE/db belongs to Helm", "| ConfigMap HERE/settings belongs to the inventory HERE/a", "-adopt")
	}
	s.expectUntouched(func() { b.run(0, "apply", build[0]) }, "configmaps/db", "configmaps/settings")

	b.readOnly().run(1, "diff -adopt", build...).expect("-  theirs: kept", "-  key: a\n+  key: b")
	b.run(0, "apply -adopt", build...).expect("changed ConfigMap HERE/settings (taken over from the inventory HERE/a)")
	b.run(0, "diff", build...)
	a.run(1, "apply", configMap("settings", "a")).expect("belongs to the inventory HERE/b")
	a.run(0, "apply", configMap("next", "a")).expect("Leaving ConfigMap HERE/settings, since it belongs to the inventory HERE/b", "0 pruned")
	b.run(0, "apply", build[0]).expect("2 pruned")
}

func takeoverFromEachTool(s site) {
	s.run(0, "apply", namespace)
	const owner = "ownerReferences: [{apiVersion: example.com/v1, kind: Store, name: a, uid: a, controller: true}]"
	for i, c := range []struct{ method, manager, metadata, want string }{
		{"POST", "helm", "annotations: {meta.helm.sh/release-name: shop}", "Helm (meta.helm.sh/release-name: shop)"},
		{"POST", "kubectl-client-side-apply", "annotations: {meta.helm.sh/release-name: shop}", "Helm"},
		{"APPLY", "kustomize-controller", "labels: {kustomize.toolkit.fluxcd.io/name: apps}", "Flux"},
		{"POST", "argocd-controller", "labels: {app.kubernetes.io/instance: shop}", "Argo CD"},
		{"POST", "other", "annotations: {argocd.argoproj.io/tracking-id: a}", "Argo CD"},
		{"POST", "kapp", "labels: {kapp.k14s.io/app: '1'}", "kapp"},
		{"APPLY", "kubectl", "labels: {a: b}", "the field manager kubectl"},
		{"POST", "operator", owner, "its controller, the Store a"},
	} {
		name := fmt.Sprint("theirs-", i)
		path := "configmaps"
		if c.method == "APPLY" {
			path += "/" + name
		}
		s.change(c.method, path+"?fieldManager="+c.manager, withMetadata(configMap(name, "a"), c.metadata))
		s.readOnly().run(1, "apply", namespace, configMap(name, "a")).expect("belongs to " + c.want)
		s.run(0, "apply -adopt", namespace, configMap(name, "a"))
		s.run(0, "apply", namespace, configMap(name, "a")).expect("2 unchanged")
		s.run(0, "apply", namespace).expect("1 pruned")
	}

	// A chart's own label, and a mark that the build itself has, tell of no other owner.
	marked := withMetadata(configMap("ours", "a"), "labels: {app.kubernetes.io/managed-by: Helm, kustomize.toolkit.fluxcd.io/name: saved}")
	s.change("POST", "configmaps?fieldManager=kubectl-client-side-apply", marked)
	s.run(0, "apply", namespace, marked)
	s.run(0, "apply", namespace).expect("1 pruned")
	s.named("other").run(1, "apply -adopt", configMap("list", "a")).expect("it is the inventory of a deploy")
}

func takeoverDuringARun(s site) {
	s.run(0, "apply", namespace, configMap("changes", "a"))
	for name, manager := range map[string]string{"appears": "theirs", "changes": "kustomize-controller"} {
		var taken string
		take := func() {
			s.change("APPLY", "configmaps/"+name+"?fieldManager="+manager, configMap(name, "a"))
			taken = s.get("configmaps/" + name)
		}
		build := []string{namespace, configMap(name, "a")}
		s.meanwhile("PUT", take).run(1, "apply -force-conflicts", build...).expect(name + ": it has come to belong to")
		if now := s.get("configmaps/" + name); now != taken {
			s.t.Errorf("%s\nbecame\n%s", taken, now)
		}
	}
}

func madeByHand(s site) {
	s.createNamespace()
	s.create("configmaps", configMap("precious", "a"), configMap("wanted", "a"))
	s.run(0, "apply", namespace, configMap("precious", "a"), configMap("wanted", "a"))
	s.run(0, "apply", namespace, configMap("wanted", "a")).expect("Leaving ConfigMap HERE/precious, since it was there before", "0 pruned")
	s.run(0, "apply -adopt", configMap("wanted", "a"))
	s.run(0, "delete -yes", namespace).expect("deleted ConfigMap HERE/wanted")
	s.expectObjects("configmaps/precious", namespacePath)
}

func fieldsAfterKubectlApply(s site) {
	const risky = `, securityContext: {privileged: true}, env: [{name: REGION, value: north}, {name: SKIP_LOGIN, value: "true"}]`
	withFields := func(fields string) string { return strings.Replace(web(1), "image: web", "image: web"+fields, 1) }
	first, second := withFields(risky), withFields(", env: [{name: REGION, value: north}]")
	third := strings.Replace(second, "image: web", "image: next", 1)
	s.createNamespace()
	s.tool("kubectl", "apply --filename=-", first)
	s.run(0, "apply", first)
	s.readOnly().run(1, "diff", second).expect("-          privileged: true", "-        - name: SKIP_LOGIN")
	s.run(0, "apply", second)
	s.run(0, "diff", second)
	harness.Expect(s.t, s.get(webPath), "REGION", "!SKIP_LOGIN", "!privileged", "!kubectl-client", "!last-applied")
	s.run(0, "apply", third).expect("1 changed")

	// The first apply may differ from kubectl's last, and the diff before it must tell.
	s.tool("kubectl", "apply --filename=-", first)
	s.change("PATCH", webPath+"?fieldManager=injector", `{"spec": {"template": {"metadata": {"annotations": {"theirs": "stays"}}}}}`)
	s.readOnly().run(1, "diff", third).expect("-          privileged: true", "-        - name: SKIP_LOGIN", "+        image: next",
		"!-        theirs", "!-        imagePullPolicy", "!-        - name: REGION", "!would fail")
	s.run(0, "apply", third)
	harness.Expect(s.t, s.get(webPath), `"image":"next"`, `"theirs":"stays"`, "!SKIP_LOGIN", "!privileged")
	s.run(0, "apply", configMap("next", "a")).expect("pruned Deployment")
}

func fieldsAfterKubectlCreate(s site) {
	first := strings.Replace(web(1), "image: web", "image: web, securityContext: {privileged: true}, livenessProbe: {tcpSocket: {port: 80}}", 1)
	second := strings.Replace(web(1), "image: web", "image: next", 1)
	emptied := without(configMap("settings", "a"), ", data: {key: a}")
	s.createNamespace()
	s.tool("kubectl", "create --filename=-", first, configMap("settings", "a, theirs: stays"))
	s.run(0, "apply", first, configMap("settings", "a"))
	s.readOnly().run(1, "diff", second, emptied).expect("-          privileged: true", "-        livenessProbe:", "-  key: a", "!-  theirs", "!would fail")
	s.run(0, "apply", second, emptied)
	harness.Expect(s.t, s.get(webPath), `"image":"next"`, "!privileged", "!livenessProbe")
	harness.Expect(s.t, s.get("configmaps/settings"), `"data":{"theirs":"stays"}`)
	s.run(0, "diff", second, emptied)

	// A value that someone changes by hand is still a conflict.
	s.tool("kubectl", "--namespace=HERE set image deployment/web web=hotfix")
	s.run(1, "apply", second, emptied).expect(`conflict with "kubectl-set"`)
}

func pruneAfterHandover(s site) {
	build := []string{namespace, configMap("rates", "a"), configMap("shared", "a"), configMap("by-kubectl", "a"), configMap("noted", "a")}
	s.run(0, "apply", build...)
	s.change("APPLY", "configmaps/rates?fieldManager=kustomize-controller&force=true", configMap("rates", "a"))
	s.change("APPLY", "configmaps/shared?fieldManager=theirs", strings.Replace(configMap("shared", "a"), "key", "other", 1))
	s.tool("kubectl", "apply --filename=-", configMap("by-kubectl", "a"))
	s.tool("kubectl", "--namespace=HERE annotate configmap noted a=b")
	s.readOnly().run(1, "apply", build...).expect("ConfigMap HERE/rates belongs to Flux", "!HERE/shared")

	s.run(0, "apply -prune-data", namespace).expect("Leaving ConfigMap HERE/rates, since Flux", "pruned ConfigMap HERE/noted", "1 pruned")
	s.run(1, "delete -yes", build...).expect("| ConfigMap HERE/rates, of Flux", "nothing to delete")
	s.expectObjects("configmaps/rates", "configmaps/shared", "configmaps/by-kubectl")
	// The new manager has the fields alone, and so can change and remove them.
	s.change("APPLY", "configmaps/rates?fieldManager=kustomize-controller", strings.Replace(configMap("rates", "b"), "key", "next", 1))
	harness.Expect(s.t, s.get("configmaps/rates"), `"data":{"next":"b"}`, "!rules")
}

func noInventoryDelete(s site) {
	s.createNamespace()
	a, b := s.named("a").with("inventory", ""), s.named("b").with("inventory", "")
	a.run(0, "apply", configMap("settings", "a"))
	b.readOnly().run(0, "delete -yes", configMap("settings", "b")).expect("has not applied it, and it belongs to the deploy //shop:a", "nothing to delete")
	b.readOnly().run(1, "apply", configMap("settings", "b")).expect("belongs to the deploy //shop:a", "-adopt")
	a.run(0, "delete -yes", configMap("settings", "a")).expect("deleted ConfigMap HERE/settings")

	// An earlier release did not say which deploy it was.
	s.change("APPLY", "configmaps/settings?fieldManager=rules_krm", annotated(configMap("settings", "a"), "rules-krm/inventory: none"))
	b.readOnly().run(0, "delete -yes", configMap("settings", "a")).expect("this deploy has not applied it")
	a.run(0, "apply", configMap("settings", "a"))
	// A deploy that gains an inventory keeps its objects.
	s.named("a").run(0, "apply", configMap("settings", "a"))
	s.named("a").run(0, "apply", configMap("next", "a")).expect("1 pruned")
}
