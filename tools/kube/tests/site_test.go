package tests

import (
	"encoding/json"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/apiserver"
	"rules_krm/tools/dev/checkout"
)

// A site is a deploy into a namespace of its own, on a server that tests share.
type site struct {
	cluster
	namespace, kubeconfig string
	settings              map[string]any
	// workspace is the directory that Bazel would name, or empty.
	workspace string
	// releases is what the render would say of each resource.
	releases []string
}

func newSite(t *testing.T, server *apiserver.Server) site {
	namespace := strings.ToLower(filepath.Base(t.Name()))
	return site{
		cluster:    cluster{Server: server, t: t},
		namespace:  namespace,
		kubeconfig: server.Kubeconfig(),
		settings:   map[string]any{"context": apiserver.Context, "deploy": "//shop:app", "inventory": namespace + "/list"},
	}
}

// with returns the deploy with another setting.
func (s site) with(name string, value any) site {
	s.settings = maps.Clone(s.settings)
	s.settings[name] = value
	return s
}

// named returns another deploy, whose inventory has its name.
func (s site) named(name string) site {
	return s.with("deploy", "//shop:"+name).with("inventory", s.namespace+"/"+name)
}

// In the texts of a test, HERE stands for its namespace.
func (s site) fill(text string) string { return strings.ReplaceAll(text, "HERE", s.namespace) }

func (s site) command(call string, documents ...string) *exec.Cmd {
	args := strings.Fields(call)
	releases, err := json.Marshal(s.releases)
	harness.Must(s.t, err)
	files := harness.Runfiles("manifest", "app.yaml")
	maps.Copy(files, harness.Runfiles("releases", "releases.json"))
	target := harness.Kube().AsTarget(s.t, args[0], map[string]any{"settings": s.settings, "files": files},
		map[string]string{"app.yaml": s.fill(strings.Join(documents, "\n---\n")), "releases.json": string(releases)})
	dir := s.t.TempDir()
	harness.Write(s.t, dir, map[string]string{"kubeconfig": s.kubeconfig})
	return target.Command(dir, []string{"KUBECONFIG=kubeconfig", "BUILD_WORKSPACE_DIRECTORY=" + s.workspace}, args[1:]...)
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

// create makes objects of the core group as "kubectl create" would.
func (s site) create(resource string, documents ...string) {
	s.t.Helper()
	for _, document := range documents {
		s.change("POST", resource+"?fieldManager=kubectl-create", document)
	}
}

func (s site) createNamespace() {
	s.t.Helper()
	s.create("/api/v1/namespaces", namespace)
}

// field returns a value of a live object as JSON, or "null".
func (s site) field(path string, keys ...string) string {
	s.t.Helper()
	var value any
	harness.Must(s.t, json.Unmarshal([]byte(s.get(path)), &value))
	for _, key := range keys {
		mapping, _ := value.(map[string]any)
		value = mapping[key]
	}
	text, err := json.Marshal(value)
	harness.Must(s.t, err)
	return string(text)
}

func (s site) uid(path string) string { return s.field(path, "metadata", "uid") }

// expectUntouched fails if work changes one of the objects in any way.
func (s site) expectUntouched(work func(), paths ...string) {
	s.t.Helper()
	before := map[string]string{}
	for _, path := range paths {
		before[path] = s.get(path)
	}
	work()
	for _, path := range paths {
		if after := s.get(path); after != before[path] {
			s.t.Errorf("%s\nbecame\n%s", before[path], after)
		}
	}
}

// tool runs kubectl or helm on the site's cluster, with documents as its input.
func (s site) tool(name, call string, documents ...string) string {
	s.t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		s.t.Skip(err)
	}
	dir := s.t.TempDir()
	harness.Write(s.t, dir, map[string]string{"kubeconfig": s.kubeconfig})
	command := checkout.Command(dir, []string{"KUBECONFIG=kubeconfig", "HOME=" + dir}, name, strings.Fields(s.fill(call))...)
	command.Stdin = strings.NewReader(s.fill("---\n" + strings.Join(documents, "\n---\n")))
	output, err := checkout.Output(command)
	harness.Must(s.t, err)
	return output
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("it never came to pass")
		}
	}
}
