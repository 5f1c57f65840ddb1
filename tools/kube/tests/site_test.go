package tests

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/apiserver"
)

// A site is a deploy into a namespace of its own, on a server that tests share.
type site struct {
	cluster
	namespace, kubeconfig string
	settings              map[string]any
}

func newSite(t *testing.T, server *apiserver.Server) site {
	namespace := strings.ToLower(filepath.Base(t.Name()))
	return site{cluster{Server: server, t: t}, namespace, server.Kubeconfig(), map[string]any{"context": apiserver.Context, "inventory": namespace + "/list"}}
}

// with returns the deploy with another setting.
func (s site) with(name string, value any) site {
	s.settings = map[string]any{"context": s.settings["context"], "inventory": s.settings["inventory"]}
	s.settings[name] = value
	return s
}

// In the texts of a test, HERE stands for its namespace.
func (s site) fill(text string) string { return strings.ReplaceAll(text, "HERE", s.namespace) }

func (s site) command(call string, documents ...string) *exec.Cmd {
	args := strings.Fields(call)
	target := harness.Kube().AsTarget(s.t, args[0], map[string]any{"settings": s.settings, "files": harness.Runfiles("manifest", "app.yaml")},
		map[string]string{"app.yaml": s.fill(strings.Join(documents, "\n---\n"))})
	dir := s.t.TempDir()
	harness.Write(s.t, dir, map[string]string{"kubeconfig": s.kubeconfig})
	return target.Command(dir, []string{"KUBECONFIG=kubeconfig"}, args[1:]...)
}

// A said is all that a run printed.
type said struct {
	site
	text string
}

// run takes the verb with its flags, and the manifest.
func (s site) run(status int, call string, documents ...string) said {
	s.t.Helper()
	return s.finish(status, s.command(call, documents...))
}

func (s site) finish(status int, command *exec.Cmd) said {
	s.t.Helper()
	result := harness.Run(s.t, command)
	if result.Code != status {
		s.t.Fatalf("want exit %d, got %s", status, result)
	}
	return said{s, result.Messages + result.Output}
}

func (s said) expect(parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		harness.Expect(s.t, s.text, s.fill(part))
	}
}

// address takes a path of the API, or RESOURCE/NAME for one of the core group in the site's namespace.
func (s site) address(path string) string {
	if !strings.HasPrefix(path, "/") {
		path = "/api/v1/namespaces/HERE/" + path
	}
	return s.fill(path)
}

func (s site) get(path string) string { return s.call("GET", s.address(path), "", "").Body }

// expectObjects takes paths, with "!" before those that must be gone or on their way.
func (s site) expectObjects(paths ...string) {
	s.t.Helper()
	for _, path := range paths {
		path, isUnwanted := strings.CutPrefix(path, "!")
		got := s.call("GET", s.address(path), "", "")
		if isThere := got.Code == http.StatusOK && !strings.Contains(got.Body, "deletionTimestamp"); isThere == isUnwanted {
			s.t.Errorf("%s: %s", path, got)
		}
	}
}

// change is a request of someone else's.
func (s site) change(method, path, body string) {
	s.t.Helper()
	contentType := "application/yaml"
	switch method {
	case "PATCH":
		contentType = "application/merge-patch+json"
	case "APPLY":
		method, contentType = "PATCH", "application/apply-patch+yaml"
	}
	if got := s.call(method, s.address(path), contentType, s.fill(body)); got.Code >= 300 {
		s.t.Fatal(got)
	}
}

// through returns the deploy with a proxy before its server. hook sees each request first, and may answer it.
func (s site) through(hook func(http.ResponseWriter, *http.Request) (isAnswered bool)) site {
	target, err := url.Parse(s.URL)
	harness.Must(s.t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, forward.ErrorHandler = s.Client.Transport, func(http.ResponseWriter, *http.Request, error) {}
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !hook(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	pair, err := s.KeyPair()
	harness.Must(s.t, err)
	proxy.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	proxy.StartTLS()
	s.t.Cleanup(proxy.Close)
	s.kubeconfig = strings.Replace(s.kubeconfig, s.URL, proxy.URL, 1)
	return s
}

// readOnly returns the deploy that fails the test on any request that could change the cluster.
func (s site) readOnly() site {
	return s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method != "GET" && r.Method != "DELETE" && !r.URL.Query().Has("dryRun") {
			s.t.Errorf("it sent %s %s", r.Method, r.URL)
		}
		return false
	})
}

const (
	namespace  = `{apiVersion: v1, kind: Namespace, metadata: {name: HERE}}`
	claim      = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: HERE}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	crdPath    = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.HERE.example.com"
	widgetPath = "/apis/HERE.example.com/v1/namespaces/HERE/widgets/first"
	webPath    = "/apis/apps/v1/namespaces/HERE/deployments/web"
)

func configMap(name, value string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: HERE}, data: {key: %s}}`, name, value)
}

func secret(values string) string {
	return `{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: HERE}, stringData: {` + values + `}}`
}

func web(replicas int) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: HERE}, spec: {replicas: %d, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`, replicas)
}

func definition(scope, properties string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.HERE.example.com},
  spec: {group: HERE.example.com, scope: ` + scope + `, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {` + properties + `}}}}]}}`
}

func widget(fields string) string {
	return `{apiVersion: HERE.example.com/v1, kind: Widget, metadata: {name: first, namespace: HERE}, ` + fields + `}`
}
