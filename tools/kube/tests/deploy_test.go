package tests

import (
	"path"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/apiserver"
)

// tell runs stories side by side, since many of them mostly wait. Each has a namespace with its name.
func tell(t *testing.T, server *apiserver.Server, stories ...func(site)) {
	for _, story := range stories {
		t.Run(nameOf(story), func(t *testing.T) {
			t.Parallel()
			story(newSite(t, server))
		})
	}
}

func nameOf(story func(site)) string {
	return strings.TrimPrefix(path.Ext(runtime.FuncForPC(reflect.ValueOf(story).Pointer()).Name()), ".")
}

func TestDeploy(t *testing.T) {
	t.Parallel()
	server := harness.StartCluster(t)
	// This one comes first and alone, since no Namespace can be deleted while an API is down.
	t.Run(nameOf(aggregatedAPIDown), func(t *testing.T) { aggregatedAPIDown(newSite(t, server)) })
	tell(t, server,
		changedJobWithNoControllers, killMidway,
		firstApply, clusterScopedKind, contextNamespace, drift, conflict, secretsStayHidden, onlyItsContext, deniedPermission,
		credentialPlugin, unreachableServer, failureMidway, terminalEscapes, unstamped, sopsStillEncrypted,
		takeover, takeoverFromEachTool, takeoverDuringARun, madeByHand, fieldsAfterKubectlApply, fieldsAfterKubectlCreate,
		pruneAfterHandover, noInventoryDelete,
		sharedInventory, renameInventory, sameLabelInAnotherRepository, inventoryFormats, sharedInventoryOfVersion1,
		runsTakeTurns, pruneRace, lateDeletion,
		pruning, keepAnnotations, sameObjectTwoGroups, strayNotFound, pruningOfData, dataOfOtherKinds, usedByOthers, usedUnseen, deletion,
		refusedChanges, switchToRecreate, renamedServiceKeepsNodePort, fieldsOfControllers,
		applyRunsNoDeleteHook, waiting, waitingForSilence,
	)
}

func TestDeployWithControllers(t *testing.T) {
	t.Parallel()
	server := harness.StartCluster(t)
	harness.Must(t, server.StartControllers())
	runPods(t, server)
	tell(t, server,
		sameAsHelm, deleteOthers, deleteOwnNamespace, claimsOfAStatefulSet, pruneInUse, aggregatedRole, jobThatVanishes, changedJob,
		failedHook, secondChart, hooksInADiff, hooksThatHoldData,
	)
}

var resourceVersion = regexp.MustCompile(`"resourceVersion":"\d+"`)

func firstApply(s site) {
	const size, colour = "size: {type: integer}", "colour: {type: string}"
	build := []string{widget("size: 1"), web(1), configMap("a", "one"), definition("Namespaced", size), namespace}
	s.readOnly().run(1, "diff", build...).expect("would be created Widget HERE/first (the server cannot check it", "+size: 1", "+  key: one", "5 created")
	s.readOnly().run(0, "apply -dry-run", build...).expect("would be created Namespace HERE\n", "Nothing was changed")
	s.expectObjects("!/api/v1/namespaces/HERE", "!"+crdPath)

	s.run(0, "apply", build...).expect("created Namespace HERE\ncreated CustomResourceDefinition widgets.HERE.example.com\ncreated ConfigMap HERE/a\n" +
		"created Deployment HERE/web\ncreated Widget HERE/first\n5 created, 0 changed, 0 unchanged, 0 pruned.")
	versions := func() (all string) {
		for _, path := range []string{widgetPath, webPath, crdPath, "configmaps/a", "/api/v1/namespaces/HERE"} {
			s.expectObjects(path)
			all += resourceVersion.FindString(s.get(path))
		}
		return all
	}
	before := versions()
	s.run(0, "apply", build...).expect("0 created, 0 changed, 5 unchanged, 0 pruned.")
	s.run(0, "diff", build...).expect("!---")
	if after := versions(); after != before {
		s.t.Errorf("%s became %s", before, after)
	}

	// A new field and its first use come together.
	build[0], build[3] = widget("size: 1, colour: red"), definition("Namespaced", size+", "+colour)
	s.readOnly().run(1, "diff", build...).expect("would be changed Widget", "+colour: red", "!-size")
	s.run(0, "apply", build...).expect("changed Widget HERE/first", "2 changed")
}

func clusterScopedKind(s site) {
	const plain = `{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}`
	s = s.with("namespace", s.namespace)
	build := []string{namespace, definition("Cluster", ""), widget(""), plain}
	s.run(0, "apply", build...).expect("created Widget first\n", "created ConfigMap HERE/plain")
	s.run(0, "apply", build...).expect("4 unchanged, 0 pruned")
	s.run(1, "apply", append(build, configMap("plain", "a"))...).expect("two resources that are the ConfigMap HERE/plain")
	s.run(0, "apply", build[:2]...).expect("pruned Widget first\npruned ConfigMap HERE/plain")
}

func contextNamespace(s site) {
	s.createNamespace()
	homeless := []string{without(configMap("settings", "a"), ", namespace: HERE"), without(service("web", "ports: [{port: 80}]"), ", namespace: HERE")}
	whole := s.kubeconfig
	for _, personal := range []string{s.namespace, "default"} {
		s.kubeconfig = strings.Replace(whole, "user: local}", "user: local, namespace: "+personal+"}", 1)
		for _, call := range []string{"apply", "delete -yes"} {
			s.readOnly().run(1, call, homeless...).expect("| ConfigMap settings\n  | Service web\n", "attribute namespace")
		}
		s.with("namespace", s.namespace).run(0, "apply", homeless...).expect("0 pruned")
		s.expectObjects("configmaps/settings", "services/web", "!/api/v1/namespaces/default/services/web")
	}
	s.with("namespace", "Two Words").run(1, "apply", homeless...).expect(`no namespace can be "Two Words"`)
}

func drift(s site) {
	build := []string{namespace, configMap("a", "one"), configMap("b", "two")}
	s.run(0, "apply", build...)
	s.change("PATCH", "configmaps/a", `{"data": {"key": null, "theirs": "stays"}}`)
	s.change("DELETE", "configmaps/b", "")
	s.readOnly().run(1, "diff", build...).expect("+  key: one\n   theirs: stays", "would be created ConfigMap HERE/b")
	s.run(0, "apply", build...).expect("changed ConfigMap HERE/a\ncreated ConfigMap HERE/b")
	harness.Expect(s.t, s.get("configmaps/a"), `"key":"one","theirs":"stays"`)
}

func conflict(s site) {
	s.run(0, "apply", namespace, web(1), configMap("old", "a"))
	s.change("PATCH", webPath+"?fieldManager=autoscaler", `{"spec": {"replicas": 7}}`)
	s.readOnly().run(1, "diff", namespace, web(2)).expect("-  replicas: 7\n+  replicas: 2", `an apply would fail on Deployment HERE/web: conflict with "autoscaler"`)
	for _, call := range []string{"apply -dry-run", "apply"} {
		s.run(1, call, namespace, web(2)).expect(`conflict with "autoscaler"`, ".spec.replicas", "-force-conflicts", "!pruned ConfigMap")
	}
	harness.Expect(s.t, s.get(webPath), `"replicas":7`)
	s.expectObjects("configmaps/old")
	s.run(0, "apply -force-conflicts", namespace, web(2)).expect("changed Deployment HERE/web\npruned ConfigMap HERE/old")
	harness.Expect(s.t, s.get(webPath), `"replicas":2`)
}

func secretsStayHidden(s site) {
	hidden := []string{"!hidden-", "!aGlkZGVu"}
	old := []string{namespace, secret("user: hidden-1, password: hidden-2, token: hidden-3"), configMap("copy", "a")}
	s.run(1, "diff", old...).expect(append(hidden, "+  password: <secret>")...)
	s.run(0, "apply", old...)
	s.run(1, "diff", old[0], old[1], configMap("copy", "hidden-1")).expect(append(hidden, "+  key: <secret>")...)
	current := secret("user: hidden-1, password: hidden-4")
	s.run(1, "diff", namespace, current).expect(append(hidden, "+  password: <secret, as built>", "-  token: <secret>", "would be pruned ConfigMap HERE/copy")...)
	s.with("sensitive", true).run(1, "diff", namespace, current, configMap("copy", "decrypted")).expect("would be changed ConfigMap HERE/copy", "!decrypted", "!password")
	rejected := strings.Replace(configMap("copy", "a"), "name: copy", "labels: {a: 'hidden-4 !'}, name: copy", 1)
	s.run(1, "apply", namespace, current, rejected).expect(append(hidden, "metadata.labels: Invalid value")...)
	harness.Expect(s.t, s.get("secrets/login"), `"password"`, `!"token"`)
}

func onlyItsContext(s site) {
	for _, verb := range []string{"apply", "delete -yes"} {
		s.with("context", "prod").run(1, verb, namespace).expect(`no context "prod" in kubeconfig`, `["local"]`)
	}
	s.with("context", "prod").run(2, "diff", namespace)
	s.expectObjects("!/api/v1/namespaces/HERE")

	whole := s.kubeconfig
	s.kubeconfig = strings.Replace(whole, "cluster: local,", "cluster: gone,", 1)
	s.run(1, "apply", namespace).expect(`the context "local" in kubeconfig cannot be used`)
	s.kubeconfig = strings.Replace(whole, "current-context: local", "current-context: elsewhere", 1)
	s.run(0, "apply", namespace).expect("Using the context local")
	for _, call := range []string{"apply -yes", "apply -timeout=0s", "apply now", "diff -wait", "delete -dry-run"} {
		s.run(2, call, namespace).expect("Usage: bazel run //shop:app.")
	}
}

func deniedPermission(s site) {
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: guest, namespace: HERE},
  rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, create, update, patch]}]}`
	const binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: guest, namespace: HERE},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: guest}, subjects: [{kind: User, name: guest}]}`
	guest := s
	guest.kubeconfig = strings.Replace(s.kubeconfig, s.Admin, s.Guest, 1)
	guest.run(1, "apply", configMap("a", "a")).expect("the inventory, ConfigMap HERE/list, is out of reach", `User "guest" cannot get`)
	s.named("admin").run(0, "apply", binding, role, namespace)
	eventually(s.t, func() bool { return harness.Run(s.t, guest.command("apply", configMap("a", "a"))).Code == 0 })

	guest.run(1, "apply", secret("a: b"), web(1)).expect(`Secret HERE/login: secrets "login" is forbidden`, "needs that permission", "nothing was pruned", "!Deployment")
	guest.run(2, "diff", secret("a: b")).expect("is forbidden")
	guest.run(0, "apply", configMap("a", "a"))
	guest.run(1, "apply", configMap("b", "b")).expect("created ConfigMap HERE/b", `cannot delete resource "configmaps"`)
	s.run(0, "apply", configMap("b", "b")).expect("pruned ConfigMap HERE/a")

	guest.kubeconfig = strings.Replace(s.kubeconfig, s.Admin, "expired", 1)
	guest.run(1, "apply", namespace).expect("Log in again")
}

func credentialPlugin(s site) {
	if harness.Kube().IsWindows() {
		s.t.Skip("the plugin is a program of this system")
	}
	answer := `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "` + s.Admin + `"}}`
	s.kubeconfig = strings.Replace(s.kubeconfig, "token: "+s.Admin,
		"exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: IfAvailable, command: echo, args: ['"+answer+"']}", 1)
	s.run(0, "apply", namespace).expect("created Namespace HERE")
	s.kubeconfig = strings.Replace(s.kubeconfig, "command: echo", "command: no-such-plugin", 1)
	s.run(1, "apply", namespace).expect("no-such-plugin", "Log in again")
}
