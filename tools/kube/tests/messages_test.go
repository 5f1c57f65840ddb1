package tests

import (
	"encoding/base64"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/checkout"
	"rules_krm/tools/kube/internal/versions"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - image: web:1
        name: web
`

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(deployment) }

func resource(apiVersion, kind, rest string) string {
	return "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {name: web}\n" + rest + "\n"
}

func nodePort(name, port string) string {
	return "apiVersion: v1\nkind: Service\nmetadata: {name: " + name + "}\nspec: {type: NodePort, ports: [{port: 80, nodePort: " + port + "}]}\n"
}

func check(t *testing.T, manifest string, args ...string) string {
	t.Helper()
	return validate(t, map[string]string{"a.yaml": manifest}, append([]string{"-kube-version=1.34", "a.yaml"}, args...)...).String()
}

func TestMessages(t *testing.T) {
	for name, c := range map[string]struct {
		manifest string
		want     []string
	}{
		"all at once": {edited("replicas: 2", "replcias: 2\n  paused: maybe\n  minReadySeconds: '5'", "        name: web", "        name: Web\n        env: [{name: A, value: 1}]"), []string{
			"exit 1", `a.yaml:6: Deployment web: unknown field "spec.replcias". Did you mean "replicas"?`,
			"a.yaml:7: Deployment web: spec.paused: json: cannot unmarshal string", "a.yaml:8: ", "Take away its quotes.",
			`a.yaml:17: Deployment web: spec.template.spec.containers[0].name: Invalid value: "Web"`,
			"a.yaml:18: Deployment web: spec.template.spec.containers[0].env[0].value: ", "Put it in quotes.", "0 valid, 1 rejected",
		}},
		"nothing follows from a dropped field": {edited("image: web:1", "image: [web]"), []string{"a.yaml:14: ", "cannot unmarshal array", "!Required value"}},
		"a missing field":                      {edited("- image: web:1", "- args: [a]"), []string{"a.yaml:15: Deployment web: spec.template.spec.containers[0].image: Required value"}},
		"too high":                             {deployment + "      imagePullPolicy: Always\n", []string{`Does it belong below "containers"?`}},
		"too low":                              {deployment + "        nodeSelector: {a: b}\n", []string{"It belongs one level up."}},
		"the value in a map":                   {edited("  name: web\nspec", "  name: web\n  labels:\n    a: b\n    c.d/e: two words\nspec"), []string{"a.yaml:7: "}},
		"only apply": {deployment + "        env:\n        - {name: A}\n        - {name: A}\n", []string{
			"exit 0", "a.yaml:16: warning: Deployment web: server-side apply rejects this: ", "duplicate entries", "a.yaml:18: warning: ", "hides previous definition",
		}},
		"a removed API":       {resource("batch/v1beta1", "CronJob", ""), []string{`a.yaml:1: CronJob web: no matches for kind "CronJob" in version "batch/v1beta1". Use "batch/v1".`}},
		"an API that is off":  {resource("resource.k8s.io/v1beta2", "DeviceClass", ""), []string{"exit 1", "leaves it off by default"}},
		"a later API":         {resource("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", ""), []string{"exit 1", "served from Kubernetes 1.36 on"}},
		"a misspelt kind":     {resource("networking.k8s.io/v1", "Ingres", ""), []string{"a.yaml:2: ", `Did you mean "Ingress"?`}},
		"a misspelt group":    {resource("netwroking.k8s.io/v1", "Ingress", ""), []string{"exit 1", `Use "networking.k8s.io/v1".`}},
		"a short group":       {resource("rbac.k8s.io/v1", "Role", ""), []string{"exit 1", `Use "rbac.authorization.k8s.io/v1".`}},
		"a long group":        {resource("apps.k8s.io/v1", "Deployment", ""), []string{"exit 1", `Use "apps/v1".`}},
		"a group with no dot": {resource("app/v1", "Deployment", ""), []string{"exit 1", `Use "apps/v1".`}},
		"custom kinds with built-in names": {
			resource("apps.kruise.io/v1beta1", "StatefulSet", "---") + resource("serving.knative.dev/v1", "Service", "---") +
				resource("migration.k8s.io/v1alpha1", "StorageVersionMigration", "---") + resource("networking.gke.io/v1", "NetworkPolicy", ""),
			[]string{"exit 0", "a.yaml:2: unchecked: StatefulSet web: no CRD defines StatefulSet.apps.kruise.io. Add its CRD to crds.", "0 valid, 0 rejected, 4 unchecked"},
		},
		"a plain Pod":         {resource("v1", "Pod", "spec:\n  containers: [{name: a, image: a}]\n  volumes: [{name: t, projected: {sources: [{serviceAccountToken: {path: t}}]}}]"), []string{"exit 0"}},
		"one node port twice": {nodePort("a", "30080") + "---\n" + nodePort("b", "30080"), []string{"a.yaml:9: Service b: ", "already allocated (to the Service default/a)", "1 valid"}},
		"a list": {"apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n- apiVersion: v1\n  kind: ConfigMapList\n  items:\n  - metadata: {name: b}\n    dta: {}\n",
			[]string{`a.yaml:9: ConfigMap b: unknown field "dta"`, "1 valid, 1 rejected"}},
		"an overridden merge": {resource("v1", "ConfigMap", "data:\n  <<: {a: b}\n  a: c"), []string{"exit 0"}},
		"broken among others": {deployment + "---\na: b\n\tc: d\n---\n- a\n---\nkind: Pod\n--- a\n" + edited("replicas", "replcias"), []string{
			"a.yaml:18: a document: invalid YAML", "a.yaml:20: a document: it is not a resource", "a.yaml:22: Pod: apiVersion is not set", `a.yaml:23: a document: text follows "---"`,
			`a.yaml:29: Deployment web: unknown field`, "1 valid, 5 rejected",
		}},
		"a name with a line break": {"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: \"a\\nb\\e\"}\n", []string{"exit 1", `a.yaml:3: ConfigMap a\nb\x1b: `}},
		"nothing":                  {"# nothing\n---\n", []string{"exit 0", "0 valid, 0 rejected"}},
		"too large for etcd":       {resource("apps/v1", "ControllerRevision", "data: {a: "+strings.Repeat("a", 2<<20)+"}"), []string{"exit 1", "request is too large"}},
		"too large to send":        {resource("example.com/v1", "Widget", "data: "+strings.Repeat("a", 3<<20)), []string{"exit 1", "Request entity too large"}},
		"too large to read":        {resource("v1", "ConfigMap", "data: "+strings.Repeat("a", 32<<20)), []string{"exit 1", "larger than 32 MB"}},
	} {
		t.Run(name, func(t *testing.T) { harness.Expect(t, check(t, c.manifest), c.want...) })
	}
}

func TestEachVersionHasItsOwnFieldsGatesAndRules(t *testing.T) {
	for name, c := range map[string]struct{ manifest, rejectedBy string }{
		"a kind":              {resource("storagemigration.k8s.io/v1", "StorageVersionMigration", "spec: {resource: {group: apps, resource: deployments}}"), "1.34 1.35 1.36"},
		"a field":             {resource("storage.k8s.io/v1", "CSIDriver", "spec: {tokenRequests: [{audience: a}], serviceAccountTokenInSecrets: true}"), "1.34"},
		"a gate":              {strings.Replace(resource("v1", "Service", "spec: {ports: [{port: 80}]}"), "web", "1web", 1), "1.34 1.35"},
		"a gated field":       {deployment + "      hostnameOverride: Not_A_Name\n", "1.35 1.36 1.37"},
		"a rule with no gate": {deployment + "      initContainers: [{name: a, image: a, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}]\n", "1.36 1.37"},
		"a library of CEL": {resource("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "spec:\n  validations: [{expression: '[2, 1].sort()[0] == 1'}]\n"+
			"  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}"), "1.34"},
	} {
		var rejecting []string
		for _, version := range versions.Supported {
			if got := check(t, c.manifest, "-kube-version="+version); strings.HasPrefix(got, "exit 1") {
				rejecting = append(rejecting, version)
			} else {
				harness.Expect(t, got, "exit 0", "Kubernetes "+version+": 1 valid")
			}
		}
		if got := strings.Join(rejecting, " "); got != c.rejectedBy {
			t.Errorf("%s: it is rejected by %q, want %q", name, got, c.rejectedBy)
		}
	}
}

func TestTheRuleAndGazelleListTheSameVersions(t *testing.T) {
	list := `"` + strings.Join(versions.Supported, `", "`) + `"`
	harness.Expect(t, harness.Read(t, checkout.Path("rules/private/validate.bzl")), "["+list+"]")
	harness.Expect(t, harness.Read(t, checkout.Path("tools/gazelle/validate.go")), "{"+list+"}")
}

func TestAFileAsPeopleSaveItGivesTheSameReport(t *testing.T) {
	manifest := "# é\n---\n" + edited("replicas", "replcias")
	want := check(t, manifest)
	harness.Expect(t, want, "a.yaml:8: ")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(manifest)
	harness.Must(t, err)
	for _, saved := range []string{"\ufeff" + manifest, strings.ReplaceAll(manifest, "\n", "\r\n"), utf16, strings.TrimSuffix(manifest, "\n")} {
		if got := check(t, saved); got != want {
			t.Errorf("%q gave %s", saved, got)
		}
	}
	harness.Expect(t, check(t, "a: \xe9\n"), "exit 2", "a.yaml:1: the file is not UTF-8")
}

func TestNoSecretValueIsShown(t *testing.T) {
	const value = "hunter2 horse"
	secret := func(rest string) string { return resource("v1", "Secret", rest) }
	for _, manifest := range []string{
		secret("data: {password: " + value + "}"),
		secret("stringData: {password: [" + value + "]}"),
		secret("stringData: {password: !!int " + value + "}"),
		secret("stringData:\n  password: {{ " + value + " }}"),
		secret("stringData:\n  password: *hunter2"),
		secret("type: kubernetes.io/dockerconfigjson\nstringData: {.dockerconfigjson: " + value + "}"),
		edited("{app: web}", "{app: "+value+"}") + "---\n" + secret("data: {password: "+base64.StdEncoding.EncodeToString([]byte(value))+"}"),
	} {
		dir := t.TempDir()
		harness.Write(t, dir, map[string]string{"a.yaml": manifest})
		got := kube(t, dir, "validate", "-kube-version=1.34", "-junit=report.xml", "a.yaml")
		harness.Expect(t, got.String()+harness.Read(t, dir, "report.xml"), "exit 1", "<failure", "!hunter2", "!horse", "!'h'")
	}
}

func TestSkip(t *testing.T) {
	manifest := edited("replicas", "replcias", "  name: web\nspec", "  name: web.1\n  namespace: shop\nspec")
	for _, entry := range []string{"Deployment/web.1", "Deployment/shop/w*", "*/*"} {
		harness.Expect(t, check(t, manifest, "-skip", entry), "exit 0", "0 rejected, 0 unchecked, 1 skipped")
	}
	for _, entry := range []string{"Deployment/we..1", "Deployment/sh*", "Deployment/other/*"} {
		harness.Expect(t, check(t, manifest, "-skip=*/*", "-skip", entry), "exit 1", `skip: "`+entry+`" matches no resource`)
	}
}

func TestCRDsOfOtherFiles(t *testing.T) {
	crd, _, _ := strings.Cut(harness.Read(t, filepath.Join(manifestsDir, "odd-cr-required-by-default.yaml")), "---\n")
	crd = strings.Replace(crd, ", default: small", "", 1)
	widget := resource("l.example.com/v1", "Widget", "spec: {size: small}")
	with := func(crds, manifest string, args ...string) string {
		return validate(t, map[string]string{"crds.yaml": crds, "a.yaml": manifest}, append(args, "-kube-version=1.34", "-crds=crds.yaml", "a.yaml")...).String()
	}
	narrower := strings.ReplaceAll(crd, "small, ", "")
	harness.Expect(t, with(crd+"---\nresources: [a]\n---\n"+crd, widget), "exit 0", "1 valid")
	harness.Expect(t, with(crd, strings.ReplaceAll(widget, "size", "sise")), `unknown field "spec.sise". Did you mean "size"?`, "spec.size: Required value")
	harness.Expect(t, with(crd, strings.Replace(widget, "Widget", "Widgte", 1), "-missing-crds=error"), "exit 1", `Did you mean "Widget"?`)
	harness.Expect(t, with(narrower, widget), "exit 1", "Unsupported value")
	harness.Expect(t, with(narrower, widget+"---\n"+crd), "exit 0", "2 valid")
	harness.Expect(t, with(crd+"---\n"+narrower, widget), "exit 2", "differs from the CRD for the same kind at crds.yaml:4")
	harness.Expect(t, with(deployment, widget), "exit 2", "crds.yaml: crds: ")
	harness.Expect(t, with(crd+"\t: a\n", widget), "exit 2", "invalid YAML")
	harness.Expect(t, with(strings.Replace(crd, "k8s.io/v1", "k8s.io/v1beta1", 1), widget), "exit 2", "only CRDs of apiextensions.k8s.io/v1")
	harness.Expect(t, with(regexp.MustCompile(`(?s)    schema:.*`).ReplaceAllString(crd, ""), widget), "exit 1", "its CRD is invalid: it has no schema")
}

func TestWrongCalls(t *testing.T) {
	for call, want := range map[string]string{
		"":                                   "needs a verb",
		"check":                              `no verb "check"`,
		"validate a.yaml":                    "1.34, 1.35, 1.36, 1.37",
		"validate -kube-version=1.33 a.yaml": "1.34, 1.35, 1.36, 1.37",
		"validate -kube-version=1.34":        "needs a file",
		"validate -kube-version=1.34 -strict a.yaml":           "-strict",
		"validate -kube-version=1.34 gone.yaml":                "gone.yaml",
		"validate -kube-version=1.34 .":                        "is a directory",
		"validate -kube-version=1.34 -skip=web a.yaml":         "KIND/NAME",
		"validate -kube-version=1.34 -missing-crds=off a.yaml": `"warn" or "error"`,
	} {
		harness.Expect(t, kube(t, t.TempDir(), strings.Fields(call)...).String(), "exit 2", want)
	}
	harness.Expect(t, kube(t, t.TempDir(), "validate", "-h").String(), "exit 0", "Usage:")
	piped := harness.Kube().Command(t.TempDir(), nil, "validate", "-kube-version=1.34", "-")
	piped.Stdin = strings.NewReader(edited("replicas", "replcias"))
	harness.Expect(t, harness.Run(t, piped).String(), "exit 1", "<stdin>:6: ")
}
