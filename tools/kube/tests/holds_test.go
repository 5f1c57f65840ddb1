package tests

import (
	"fmt"
	"net/http"
	"strings"

	"rules_krm/tests/harness"
)

func pruningOfData(s site) {
	const second = "/api/v1/namespaces/HERE-second"
	s.run(0, "apply", namespace, strings.Replace(namespace, "HERE", "HERE-second", 1), claim, definition("Namespaced", ""), widget(""), configMap("a", "a"))
	s.run(0, "diff", widget(""), configMap("a", "a")).expect("0 pruned")
	s.run(0, "apply", widget("")).expect("1 pruned", "Namespace HERE-second stays for now", "PersistentVolumeClaim HERE/data stays", "-prune-data")
	s.expectObjects(second, "persistentvolumeclaims/data", crdPath)
	s.run(0, "apply -prune-data", widget("")).expect("pruned PersistentVolumeClaim HERE/data\npruned Namespace HERE-second\n", "| Widget HERE/first")
	s.expectObjects("!"+second, "!persistentvolumeclaims/data", crdPath, widgetPath, namespacePath)

	s.run(1, "apply -prune-data").expect("the build is empty", "-allow-empty")
	s.run(2, "diff").expect("the build is empty")
	s.expectObjects(widgetPath)
	s.run(0, "apply -allow-empty").expect("pruned Widget HERE/first\n", "1 pruned")
	s.run(0, "apply -allow-empty -prune-data").expect("pruned CustomResourceDefinition", "| ConfigMap HERE/list")
	s.expectObjects("!"+crdPath, "configmaps/list", namespacePath)
}

func (s site) ownedBy(resource, apiVersion, kind, path string) string {
	name := path[strings.LastIndex(path, "/")+1:]
	return withMetadata(resource, fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]", apiVersion, kind, name, s.uid(path)))
}

func dataOfOtherKinds(s site) {
	base := []string{namespace, definition("Namespaced", "")}
	expectHeld := func(resource string, prepare func(), why string) {
		s.t.Helper()
		s.run(0, "apply", append(base, resource)...)
		prepare()
		s.run(0, "apply", base...).expect(why, "-prune-data", "0 pruned")
		s.run(0, "apply -prune-data", base...).expect("1 pruned")
	}
	expectHeld(secret("user: a"), func() { s.change("PATCH", "secrets/login", `{"stringData": {"generated": "a"}}`) }, `it has the key "generated"`)
	expectHeld(widget(""), func() {
		s.create("configmaps", s.ownedBy(configMap("between", "a"), "HERE.example.com/v1", "Widget", widgetPath))
		s.create("persistentvolumeclaims", s.ownedBy(claim, "v1", "ConfigMap", "configmaps/between"))
	}, "the PersistentVolumeClaim HERE/data would go with it")
	s.run(0, "apply", append(base, widget(""), statefulSet(""))...)
	s.run(0, "apply", base...).expect("2 pruned")
	expectHeld(widget(""), func() { s.change("PATCH", widgetPath, `{"metadata": {"finalizers": ["example.com/drop"]}}`) }, "the finalizer example.com/drop")

	const shrinks = "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, "
	s.run(0, "apply", append(base, statefulSet(shrinks+"replicas: 3"))...)
	for _, fewer := range []string{"replicas: 2", ""} {
		s.readOnly().run(1, "apply", append(base, statefulSet(shrinks+fewer))...).expect("delete the claims", "-prune-data")
	}
	s.run(0, "apply -prune-data", append(base, statefulSet(shrinks+"replicas: 2"))...)

	s.run(0, "apply", append(base, configMap("owner", "a"))...)
	dependent := s.ownedBy(secret("a: b"), "v1", "ConfigMap", "configmaps/owner")
	s.run(0, "apply -prune-data", append(base, dependent)...).expect("would go with it: Secret HERE/login", "0 pruned")
	s.run(0, "apply", append(base, annotated(dependent, "helm.sh/resource-policy: keep"))...)
	s.run(0, "apply -prune-data", base...).expect("would go with it: Secret HERE/login", "0 pruned")
}

func claimsOfAStatefulSet(s site) {
	const claimPath = "persistentvolumeclaims/data-db-0"
	s.createNamespace()
	db := using(statefulSet("persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"), "settings")
	s.run(0, "apply", configMap("own", "a"), configMap("settings", "a"), db)
	eventually(s.t, func() bool { return strings.Contains(s.get(claimPath), "ownerReferences") })
	s.run(0, "apply", configMap("own", "a")).expect("StatefulSet HERE/db stays for now, since its claims would go with it", "-prune-data",
		"ConfigMap HERE/settings stays for now, since it is still in use by StatefulSet HERE/db", "0 pruned")
	s.expectObjects(setPath, claimPath)
	s.run(0, "apply -prune-data", configMap("own", "a")).expect("2 pruned")
	eventually(s.t, func() bool { return s.call("GET", s.address(claimPath), "", "").Code == http.StatusNotFound })
}

func pruneInUse(s site) {
	const replicaSets = "/apis/apps/v1/namespaces/HERE/replicasets"
	version := func(name string) []string { return []string{namespace, configMap(name, "a"), using(web(1), name)} }
	s.run(0, "apply", version("first")...)
	eventually(s.t, func() bool { return strings.Contains(s.get("pods"), "first") })
	s.readOnly().run(1, "diff", version("second")...).expect("ConfigMap HERE/first stays for now", "0 pruned")
	s.run(0, "apply", version("second")...).expect("ConfigMap HERE/first stays for now, since it is still in use by ReplicaSet HERE/web-", "0 pruned")
	s.run(0, "diff", version("second")...)

	// The rollout ends once the new pod is ready.
	eventually(s.t, func() bool {
		s.makePodsReady()
		return !strings.Contains(s.get("pods"), "first") && strings.Contains(s.get(replicaSets), `"status":{"replicas":0`)
	})
	s.run(0, "apply", version("second")...).expect("pruned ConfigMap HERE/first")
	// A workload that goes too keeps nothing.
	s.run(0, "apply", namespace).expect("pruned Deployment HERE/web\npruned ConfigMap HERE/second")
}

func usedByOthers(s site) {
	const path = "/apis/batch/v1/namespaces/HERE/cronjobs/theirs"
	for _, use := range []string{
		"volumes: [{name: a, secret: {secretName: login}}]",
		"volumes: [{name: a, projected: {sources: [{secret: {name: login}}]}}]",
		"imagePullSecrets: [{name: login}]",
		"initContainers: [{name: b, image: b, env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: a}}}]}]",
	} {
		s.run(0, "apply", namespace, secret("a: b"), configMap("login", "a"))
		s.change("APPLY", path+"?fieldManager=theirs", `{apiVersion: batch/v1, kind: CronJob, metadata: {name: theirs}, spec: {schedule: '@daily',
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}], `+use+`}}}}}}`)
		s.run(0, "apply -prune-data", namespace).expect("Secret HERE/login stays for now", "CronJob HERE/theirs", "pruned ConfigMap HERE/login")
		s.change("DELETE", path, "")
	}
	s.create("pods", `{apiVersion: v1, kind: Pod, metadata: {name: once}, spec: {containers: [{name: a, image: a, envFrom: [{secretRef: {name: login}}]}]}}`)
	s.run(1, "delete -yes", namespace).expect("still in use by Pod HERE/once")
	s.change("PATCH", "pods/once/status", `{"status": {"phase": "Succeeded"}}`)
	s.run(0, "apply", namespace).expect("pruned Secret HERE/login")
}

// usedUnseen has a user who may list nothing.
func usedUnseen(s site) {
	s.createNamespace()
	guest := s.asGuest("configmaps, deployments", "get, create, update, patch, delete")
	guest.run(0, "apply", configMap("first", "a"), using(web(1), "first"))
	second := []string{configMap("second", "a"), using(web(1), "second")}
	guest.run(0, "apply", second...).expect("ConfigMap HERE/first stays for now", "0 pruned")
	s.change("PATCH", webPath+"/status", rolledOut(2))
	guest.run(0, "apply", second...).expect("pruned ConfigMap HERE/first")
	guest.run(0, "delete -yes", second...).expect("deleted ConfigMap HERE/second", "deleted ConfigMap HERE/list")
}

func (s site) asGuest(resources, verbs string) site {
	const rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/HERE/"
	s.create(rbac+"roles", `{metadata: {name: guest}, rules: [{apiGroups: ["*"], resources: [`+resources+`], verbs: [`+verbs+`]}]}`)
	s.create(rbac+"rolebindings", `{metadata: {name: guest}, roleRef: {kind: Role, name: guest}, subjects: [{kind: User, name: guest}]}`)
	s.kubeconfig = strings.Replace(s.kubeconfig, s.Admin, s.Guest, 1)
	eventually(s.t, func() bool { return harness.Run(s.t, s.command("diff")).Code == 0 })
	return s
}

func deleteOthers(s site) {
	const common = "/api/v1/namespaces/HERE-common"
	s.createNamespace()
	a, b := s.named("a"), s.named("b")
	platform := []string{strings.Replace(namespace, "HERE", "HERE-common", 1), definition("Namespaced", "")}
	a.run(0, "apply", platform...)
	b.run(0, "apply", strings.Replace(claim, "HERE", "HERE-common", 1), widget(""))
	named := []string{"| PersistentVolumeClaim HERE-common/data, of the inventory HERE/b", "| Widget HERE/first, of the inventory HERE/b"}
	a.run(1, "delete -yes", platform...).expect(append(named, "!deleted C", "!deleted N")...)
	a.run(0, "apply -prune-data", configMap("rest", "a")).expect(append(named, "0 pruned")...)
	s.expectObjects(common, common+"/persistentvolumeclaims/data", crdPath, widgetPath, "configmaps/a")

	b.run(0, "delete -yes")
	a.run(0, "apply -prune-data", configMap("rest", "a")).expect("2 pruned")
}

// deleteOwnNamespace has controllers fill it with pods, endpoints, events and an account, none of which keeps it.
func deleteOwnNamespace(s site) {
	build := []string{namespace, using(web(2), "settings"), configMap("settings", "a"), service("web", "selector: {app: web}, ports: [{port: 80}]")}
	s.run(0, "apply", build...)
	eventually(s.t, func() bool {
		return strings.Contains(s.get("pods"), "settings") && strings.Contains(s.get("endpoints"), "web")
	})
	s.expectObjects("serviceaccounts/default", "configmaps/kube-root-ca.crt")
	build = append(build, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: HERE}, automountServiceAccountToken: false}`)
	s.run(0, "apply", build...).expect("changed ServiceAccount HERE/default")
	s.run(0, "delete -yes", build...).expect("deleted Namespace HERE", "!warning")
	eventually(s.t, func() bool { return s.call("GET", s.address(namespacePath), "", "").Code == http.StatusNotFound })
}
