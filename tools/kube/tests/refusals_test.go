package tests

import (
	"encoding/base64"
	"net/http"
	"strings"

	"rules_krm/tests/harness"
)

func failureMidway(s site) {
	s.run(1, "apply", configMap("a", "a")).expect("the namespace of the inventory, ConfigMap HERE/list, does not exist")
	s.run(0, "apply", namespace, configMap("old", "a"))
	s.run(1, "apply", namespace, configMap("new", "a"), configMap("BAD", "a"), configMap("worse", "[]"), web(1)).
		expect("created ConfigMap HERE/new", "ConfigMap HERE/BAD: ", "ConfigMap HERE/worse: ", "nothing was pruned")
	s.expectObjects("configmaps/old", "!"+webPath)
	gatekeeper := `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: HERE}}`
	s.run(1, "apply", namespace, strings.Replace(web(1), "replicas", "replcias", 1), gatekeeper).expect("replcias", "!Webhook")
	s.run(1, "apply", namespace, widget(""), web(1)).expect("created Deployment", "serves no Widget in HERE.example.com/v1", "nothing was pruned")
	s.run(1, "apply", namespace, definition("Namespaced", ""), strings.Replace(widget(""), "/v1", "/v2", 1)).expect("does not serve HERE.example.com/v2")
	s.run(1, "apply", namespace, configMap("a/b", "a")).expect("ConfigMap HERE/a/b may not contain '/'")
	s.run(1, "apply", namespace, strings.Replace(configMap("a", "a"), "HERE", "two words", 1)).expect("ConfigMap two words/a: ")
	s.run(0, "apply", namespace).expect("pruned Deployment HERE/web\npruned ConfigMap HERE/new\npruned ConfigMap HERE/old\n")
}

func aggregatedAPIDown(s site) {
	const apiPath = "/apis/apiregistration.k8s.io/v1/apiservices/v1.agg.example.com"
	// Its Service does not exist, so the server dials nothing.
	const api = `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.agg.example.com}, spec: {group: agg.example.com,
  version: v1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: HERE, name: absent}}}`
	const pool = `{apiVersion: agg.example.com/v1, kind: Pool, metadata: {name: p, namespace: HERE}}`
	s.run(1, "apply", namespace, configMap("backend", "broken"), configMap("old", "a"), api, pool).expect("created APIService")
	eventually(s.t, func() bool {
		return s.call("GET", "/apis/agg.example.com/v1", "", "").Code == http.StatusServiceUnavailable
	})

	mended := withMetadata(api, "labels: {state: mended}")
	s.run(1, "apply", namespace, configMap("backend", "mended"), mended, pool).
		expect("changed ConfigMap HERE/backend", "changed APIService", "Pool HERE/p: the API agg.example.com/v1 is down", "nothing was pruned")
	s.expectObjects("configmaps/old")
	s.run(1, "apply -wait -timeout=1ms", namespace, api).expect("APIService v1.agg.example.com: it is not Available")
	s.run(1, "delete -yes", namespace).expect("deleted APIService", "Namespace HERE stays for now, since what it holds cannot be listed")
	s.expectObjects("!" + apiPath)
	eventually(s.t, func() bool { return !strings.Contains(s.get("/apis"), "agg.example.com") })
}

func terminalEscapes(s site) {
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a\e[2J\nb\u009b", namespace: HERE}}`
	shown := []string{`Role HERE/a\x1b[2J\nb\u009b`, "!\x1b", "!\u009b"}
	s.run(1, "diff", namespace, role).expect(shown...)
	s.run(0, "apply", namespace, role).expect(shown...)
	s.run(1, "apply", namespace, strings.Replace(role, "Role", "RoleBinding", 1)).expect(shown[1:]...)
	s.run(1, "delete", namespace).expect(shown...)
	s.run(0, "apply", namespace, configMap("odd", `"a\Nb\x7f\uFEFF"`)).expect(shown...)
	harness.Expect(s.t, s.get("configmaps/odd"), "a\u0085b\x7f\ufeff")
}

func unstamped(s site) {
	build := []string{namespace, annotated(configMap("web", "a"), "example.com/commit: 'at {STABLE_COMMIT}'")}
	entry := map[string]string{"label": "//shop:web", "name": "example.com/commit", "value": "at {STABLE_COMMIT}"}
	raw := s.with("unstamped", []any{entry})
	raw.readOnly().run(1, "apply", build...).expect("the annotation example.com/commit of //shop:web", "{STABLE_COMMIT}", "--stamp")
	raw.readOnly().run(2, "diff", build...).expect("--stamp")
	// The same text from a source file is the user's own.
	s.run(0, "apply", build...)
	raw.run(0, "delete -yes", build...).expect("deleted ConfigMap HERE/web")
}

func sopsStillEncrypted(s site) {
	const value = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"
	generated := `{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: HERE}, data: {PASSWORD: ` + base64.StdEncoding.EncodeToString([]byte(value)) + `}}`
	settings := configMap("settings", "'token: "+value+"'")
	s.readOnly().run(1, "apply", namespace, generated, settings).
		expect("still encrypted", "| Secret HERE/db: data.PASSWORD", "| ConfigMap HERE/settings: data.key", "rules-krm/encrypted: keep")
	result := validate(s.t, map[string]string{"db.yaml": s.fill(generated)}, "-kube-version=1.34", "db.yaml")
	harness.Expect(s.t, result.String(), "exit 1", "db.yaml:1: Secret ", "data.PASSWORD is still encrypted")

	forOperator := widget(`value: "` + value + `", sops: {mac: "` + value + `"}`)
	schema := definition("Namespaced", "value: {type: string}, sops: {type: object, x-kubernetes-preserve-unknown-fields: true}")
	s.run(0, "apply", namespace, annotated(settings, "rules-krm/encrypted: keep"), schema, forOperator).expect("4 created")
}
