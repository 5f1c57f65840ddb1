package tests

import (
	"strings"

	"rules_krm/tests/harness"
)

func (s site) expectJobRecreated(work func()) {
	s.t.Helper()
	before := s.uid(jobPath)
	work()
	if after := s.uid(jobPath); after == before || after == "null" {
		s.t.Errorf("the Job had the UID %s, and has %s", before, after)
	}
}

func refusedChanges(s site) {
	s.run(0, "apply", namespace, job("migrate", "first"))
	s.expectUntouched(func() {
		s.run(1, "apply -force-conflicts", namespace, job("migrate", "second")).expect("field is immutable", "pass -recreate")
		s.readOnly().run(1, "diff -recreate", namespace, job("migrate", "second")).expect("would be recreated Job HERE/migrate", "+      - image: second")
		// A resource that is wrong in itself deletes nothing.
		s.run(1, "apply -recreate", namespace, job("migrate", "''")).expect("Required value", "!-recreate")
	}, jobPath)
	s.expectJobRecreated(func() {
		s.run(0, "apply -recreate", namespace, job("migrate", "second")).expect("recreated Job HERE/migrate")
	})
	for image, wish := range map[string]string{
		"flux": "kustomize.toolkit.fluxcd.io/force: enabled",
		"argo": "argocd.argoproj.io/sync-options: 'Force=true,Replace=true'",
	} {
		s.expectJobRecreated(func() { s.run(0, "apply", namespace, annotated(job("migrate", image), wish)) })
	}

	const forced = "kustomize.toolkit.fluxcd.io/force: enabled"
	s.run(0, "apply", namespace, claim, annotated(web(1), "helm.sh/resource-policy: keep"))
	changedClaim := annotated(strings.Replace(claim, "ReadWriteOnce", "ReadWriteMany", 1), forced)
	s.expectUntouched(func() {
		s.run(1, "apply -recreate", namespace, changedClaim).expect("all that it holds would go with it", "-prune-data")
		s.run(1, "apply -recreate -prune-data", namespace, strings.ReplaceAll(web(1), "app: web", "app: next")).expect("helm.sh/resource-policy: keep")
	}, "persistentvolumeclaims/data", webPath)
	s.run(1, "apply -prune-data -timeout=1s", namespace, changedClaim).expect("is still there after 1s", "kubernetes.io/pvc-protection")
	s.change("PATCH", "persistentvolumeclaims/data", `{"metadata": {"finalizers": null}}`)
	s.run(0, "apply", namespace, changedClaim).expect("created PersistentVolumeClaim")
}

// changedJobWithNoControllers waits in vain for each hook, and then finds that nothing could ever run it.
func changedJobWithNoControllers(s site) {
	version := func(image string) []string {
		later := `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: HERE, labels: {version: ` + image + `}}}`
		return []string{namespace, annotated(job("migrate", image), "helm.sh/hook: 'pre-install,pre-upgrade'"), later}
	}
	s.run(1, "apply -timeout=1s", version("first")...).expect("Job HERE/migrate: it has not started", "!Webhook")
	s.expectJobRecreated(func() {
		s.run(0, "apply", version("second")...).expect("has never had controllers", "created ValidatingWebhookConfiguration", "!ran the hook")
	})
}

func changedJob(s site) {
	hook := func(image string) string {
		return annotated(job("hook", image), "helm.sh/hook: 'pre-install,pre-upgrade'")
	}
	s.run(0, "apply -wait", namespace, hook("succeeds:1"), job("migrate", "succeeds:1"), configMap("later", "one"))
	s.expectUntouched(func() { s.run(0, "apply", namespace, job("migrate", "succeeds:1"), configMap("later", "one")) }, jobPath)
	s.expectJobRecreated(func() {
		s.run(0, "apply", namespace, hook("succeeds:2"), job("migrate", "succeeds:2"), configMap("later", "two")).
			expect("ran the hook Job HERE/hook\nchanged ConfigMap HERE/later\nrecreated Job HERE/migrate\n")
	})
}

func switchToRecreate(s site) {
	switched := strings.Replace(web(1), "replicas: 1", "replicas: 1, strategy: {type: Recreate}", 1)
	s.run(0, "apply", namespace, web(1), statefulSet(""))
	uids := s.uid(webPath) + s.uid(setPath)
	build := []string{namespace, switched, statefulSet("updateStrategy: {type: OnDelete}")}
	s.readOnly().run(1, "diff", build...).expect("-    rollingUpdate:", "+    type: Recreate", "2 changed")
	s.run(0, "apply", build...).expect("changed Deployment HERE/web\nchanged StatefulSet HERE/db")
	harness.Expect(s.t, s.get(webPath), `"strategy":{"type":"Recreate"}`)
	harness.Expect(s.t, s.uid(webPath)+s.uid(setPath), uids)
	s.run(0, "diff", build...)
	s.run(0, "apply", namespace, web(1), statefulSet("")).expect("2 changed")
}

func renamedServiceKeepsNodePort(s site) {
	const port = "type: NodePort, ports: [{port: 80, nodePort: 30040}]"
	const address = "clusterIP: 127.96.0.40, ports: [{port: 80}]"
	s.run(0, "apply", namespace, service("door", port), service("gate", address))
	renamed := []string{namespace, service("front-door", port), service("front-gate", address)}
	s.expectUntouched(func() {
		s.run(1, "apply", renamed...).expect("already allocated", "The Service HERE/door holds it", "The Service HERE/gate holds it", "pass -recreate")
		s.readOnly().run(1, "diff -recreate", renamed...).expect("would be created Service HERE/front-door", "would be pruned Service HERE/door")
		s.run(1, "apply -recreate", namespace, service("front-door", port+", sessionAffinity: Wrong")).expect("sessionAffinity")
		s.named("other").run(1, "apply -recreate", service("theirs", port)).expect("The Service HERE/door holds it. Choose another")
	}, "services/door", "services/gate")
	s.run(0, "apply -recreate", renamed...).expect("pruned Service HERE/door\ncreated Service HERE/front-door", "2 created", "2 pruned")

	// Within one build, a port moves with no flag.
	moved := []string{namespace, service("a", port), service("front-door", strings.Replace(port, "30040", "30041", 1))}
	s.readOnly().run(1, "diff", moved...)
	s.run(0, "apply", moved...).expect("created Service HERE/a")
}

func fieldsOfControllers(s site) {
	const webhooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/HERE"
	const webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: HERE}, webhooks: [{
  name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {caBundle: Cg==, service: {namespace: HERE, name: a}}}]}`
	const autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: HERE},
  spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`
	build := []string{namespace, web(1), webhook, secret("tls.crt: ''"), autoscaler}
	s.run(0, "apply", build...)
	s.change("APPLY", webhooks+"?fieldManager=injector&force=true",
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks: [{name: a.example.com, clientConfig: {caBundle: Y2E=}}]}`)
	s.change("PATCH", "secrets/login?fieldManager=rotator", `{"stringData": {"tls.crt": "made"}}`)
	s.change("PATCH", webPath+"/scale?fieldManager=kube-controller-manager", `{"spec": {"replicas": 7}}`)
	s.run(0, "diff", build...)
	for _, call := range []string{"apply", "apply -force-conflicts"} {
		s.run(0, call, build...).expect("Leaving the replicas of Deployment HERE/web to its autoscaler", "5 unchanged")
	}
	harness.Expect(s.t, s.get(webhooks)+s.get(webPath)+s.get("secrets/login"), `"caBundle":"Y2E="`, `"replicas":7`, `"tls.crt":"bWFkZQ=="`)

	// A value that the build really has is a conflict, and so are the replicas once the autoscaler leaves.
	s.run(1, "apply", namespace, secret("tls.crt: ours")).expect(`conflict with "rotator"`)
	s.run(1, "apply", build[:4]...).expect(`conflict with "kube-controller-manager"`)
	s.run(0, "apply", namespace).expect("pruned ValidatingWebhookConfiguration")
}

func aggregatedRole(s site) {
	const path = "/apis/rbac.authorization.k8s.io/v1/clusterroles/HERE"
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: HERE},
  aggregationRule: {clusterRoleSelectors: [{matchLabels: {to: HERE}}]}, rules: []}`
	const part = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: HERE-part, labels: {to: HERE}},
  rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`
	s.run(0, "apply", namespace, role, part)
	eventually(s.t, func() bool { return strings.Contains(s.get(path), "pods") })
	s.expectUntouched(func() {
		s.run(0, "apply", namespace, role, part).expect("3 unchanged")
		s.run(0, "apply -force-conflicts", namespace, role, part).expect("3 unchanged")
		s.run(0, "diff", namespace, role, part)
	}, path)
	s.run(0, "apply", namespace).expect("2 pruned")
}
