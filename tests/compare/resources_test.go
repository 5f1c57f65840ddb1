package compare

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// The pools are small, so that references often find something and names sometimes clash.
var (
	names      = rapid.SampledFrom([]string{"web", "db", "cache", "p-web", "queue", "auth", "mail"})
	namespaces = rapid.SampledFrom([]string{"", "", "", "default", "one", "two"})
	scalars    = rapid.SampledFrom([]string{
		"plain", `"8080"`, "8080", "0x1F", "1e3", "1.50", "yes", `"no"`, "~", `""`, "2001-12-14", "012", "'it''s'", `"a: b"`, `"é\t\U0001F600"`,
		`"two\nlines\n"`, `" padded "`, "$(NAME)", "=", strings.Repeat("word ", 30) + "end", "[1, {a: b}]", "{}", "18446744073709551616",
	})
)

// A resource is what a patch needs to know of one.
type resource struct{ apiVersion, kind, name, namespace string }

func (r resource) header() string {
	text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", r.apiVersion, r.kind, r.name)
	if r.namespace != "" {
		text += "  namespace: " + r.namespace + "\n"
	}
	return text
}

const rbac = "rbac.authorization.k8s.io/v1"

// bodies are filled in: N with a name, S with a namespace and V with a scalar.
var bodies = []struct{ apiVersion, kind, body string }{
	{"apps/v1", "Deployment", `spec:
  selector: {matchLabels: {app: <N>}}
  template:
    spec:
      serviceAccountName: <N>
      containers:
      - name: main
        image: shop/<N>:v1
        args: [$(NAME)]
        env:
        - name: A
          value: <V>
        - {name: B, valueFrom: {secretKeyRef: {name: <N>, key: k}}}
        envFrom:
        - configMapRef: {name: <N>}
      volumes:
      - {name: v, configMap: {name: <N>}}
`},
	{"apps/v1", "StatefulSet", "spec:\n  serviceName: <N>\n  template: {spec: {containers: [{name: main, image: <N>}]}}\n"},
	{"v1", "Service", "spec:\n  selector: {app: <N>}\n  ports:\n  - {port: 80, protocol: TCP}\n"},
	{"v1", "ConfigMap", "data:\n  key: <V>\n  k10: text # a comment\n  k9: <V>\n"},
	{"v1", "Secret", "stringData: {k: text}\n"},
	{"v1", "ServiceAccount", "imagePullSecrets: [{name: <N>}]\n"},
	{"v1", "Namespace", ""},
	{rbac, "Role", "rules:\n- {resources: [configmaps], resourceNames: [<N>, <N>]}\n"},
	{rbac, "ClusterRole", "rules: []\n"},
	{rbac, "RoleBinding", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: <N>}\nsubjects:\n- {kind: ServiceAccount, name: <N>, namespace: <S>}\n"},
	{rbac, "ClusterRoleBinding", "roleRef: {kind: ClusterRole, name: <N>}\nsubjects:\n- {kind: ServiceAccount, name: <N>, namespace: <S>}\n- {kind: ServiceAccount, name: <N>}\n"},
	{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "webhooks:\n- clientConfig: {service: {name: <N>, namespace: <S>}}\n"},
	{"networking.k8s.io/v1", "Ingress", "spec:\n  defaultBackend: {service: {name: <N>}}\n  tls: [{secretName: <N>}]\n"},
	{"example.com/v1", "Widget", "spec:\n  settings: <N>\n  base: &base\n    a: <V>\n  copy: *base\n  merged:\n    <<: *base\n    b: <V>\n"},
}

func fill(t *rapid.T, template string) string {
	var text strings.Builder
	for {
		at := strings.IndexByte(template, '<')
		if at < 0 {
			return text.String() + template
		}
		text.WriteString(template[:at])
		switch template = template[at:]; {
		case strings.HasPrefix(template, "<N>"):
			text.WriteString(names.Draw(t, "name"))
		case strings.HasPrefix(template, "<S>"):
			text.WriteString(rapid.SampledFrom([]string{"default", "one", "two"}).Draw(t, "namespace"))
		case strings.HasPrefix(template, "<V>"):
			text.WriteString(scalars.Draw(t, "scalar"))
		default:
			text.WriteString(template[:3])
		}
		template = template[3:]
	}
}

func drawResource(t *rapid.T) (resource, string) {
	shape := rapid.SampledFrom(bodies).Draw(t, "shape")
	r := resource{shape.apiVersion, shape.kind, names.Draw(t, "name"), namespaces.Draw(t, "namespace")}
	metadata := rapid.SampledFrom([]string{
		"", "", "", "  labels: {tier: back}\n", "  annotations:\n    note: <V>\n", "  annotations: {}\n", "  creationTimestamp: null\n",
		"  annotations: {config.kubernetes.io/local-config: 'true'}\n",
	}).Draw(t, "metadata")
	return r, r.header() + fill(t, metadata+shape.body)
}

// drawFile returns documents, or the same as one List.
func drawFile(t *rapid.T) (resources []resource, text string) {
	var documents []string
	for range rapid.IntRange(0, 4).Draw(t, "documents") {
		r, document := drawResource(t)
		resources, documents = append(resources, r), append(documents, document)
	}
	if !chance(t, 8) {
		return resources, strings.Join(documents, "---\n")
	}
	text = "apiVersion: v1\nkind: List\nitems:\n"
	for _, document := range documents {
		text += "- " + strings.ReplaceAll(strings.TrimSuffix(document, "\n"), "\n", "\n  ") + "\n"
	}
	return resources, text
}

// chance is true about once in so many times. Rapid's own integers favour their bounds.
func chance(t *rapid.T, once int) bool {
	draw := rapid.Uint64().Draw(t, "chance")
	return draw != 0 && (draw*0x9E3779B97F4A7C15>>33)%uint64(once) == 0
}
