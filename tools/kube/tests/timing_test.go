package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"rules_krm/tests/harness"
)

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("it never came to pass")
		}
	}
}

func manyConfigMaps() []string {
	build := []string{namespace}
	for i := range 30 {
		build = append(build, configMap(fmt.Sprint("new-", i), "a"))
	}
	return build
}

// expectNoOrphans applies a build without what an earlier run may have left.
func (s site) expectNoOrphans() {
	s.t.Helper()
	if all := s.get("configmaps"); !strings.Contains(all, `"name":"new-`) || strings.Contains(all, `"name":"new-29"`) {
		s.t.Errorf("the run did not end midway: %s", all)
	}
	s.expectObjects("configmaps/old")
	s.run(0, "apply", namespace).expect("pruned ConfigMap HERE/old")
	harness.Expect(s.t, s.get("configmaps"), "!new-", `!"old"`)
}

// cutOff returns the deploy whose requests get no further after ten objects, and a channel that is closed then.
func (s site) cutOff(then func(*http.Request)) (site, chan struct{}) {
	var count atomic.Int32
	reached := make(chan struct{})
	once := sync.OnceFunc(func() { close(reached) })
	return s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method != "PATCH" || count.Add(1) <= 10 {
			return false
		}
		once()
		then(r)
		return true
	}), reached
}

func killMidway(s site) {
	s.run(0, "apply", namespace, configMap("old", "a"))
	killed := make(chan struct{})
	hanging, reached := s.cutOff(func(*http.Request) { <-killed })
	command := hanging.command("apply", manyConfigMaps()...)
	harness.Must(s.t, command.Start())
	<-reached
	eventually(s.t, func() bool { return strings.Count(s.get("configmaps"), `"name":"new-`) == 9 })
	harness.Must(s.t, command.Process.Kill())
	_ = command.Wait()
	close(killed)
	s.expectNoOrphans()
}

func unreachableServer(s site) {
	s.run(0, "apply", namespace, configMap("old", "a"))
	failing, _ := s.cutOff(func(*http.Request) {
		eventually(s.t, func() bool { return strings.Count(s.get("configmaps"), `"name":"new-`) == 9 })
		panic(http.ErrAbortHandler)
	})
	failing.run(1, "apply", manyConfigMaps()...).expect("cannot be used", "nothing was pruned")
	s.expectNoOrphans()

	closed := httptest.NewTLSServer(nil)
	closed.Close()
	s.kubeconfig = strings.Replace(s.kubeconfig, s.URL, closed.URL, 1)
	s.run(1, "apply", namespace).expect("the cluster of the context local, at "+closed.URL+", cannot be used", "Check the network")
	s.run(2, "diff", namespace)
}

func twoAtOnce(s site) {
	s.run(0, "apply", namespace, configMap("old", "a"))
	other := sync.OnceFunc(func() { s.run(0, "apply", namespace, configMap("old", "a"), configMap("theirs", "a")) })
	s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == "PATCH" {
			other()
		}
		return false
	}).run(1, "apply", namespace, configMap("ours", "a")).expect("another run has changed the inventory")
	s.expectObjects("configmaps/old", "configmaps/theirs", "configmaps/ours")

	// This one changes hands between the check of its owner and its deletion.
	takeOver := sync.OnceFunc(func() { s.with("inventory", s.namespace+"/other").run(0, "apply", configMap("old", "a")) })
	s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == "DELETE" {
			takeOver()
		}
		return false
	}).run(0, "apply", namespace).expect("2 pruned")
	s.expectObjects("configmaps/old", "!configmaps/theirs", "!configmaps/ours")
}

func waiting(s site) {
	const jobPath = "/apis/batch/v1/namespaces/HERE/jobs/migrate"
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: HERE}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}`
	const ready = `{"status": {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1, "conditions": [
{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}`
	s.run(0, "apply", namespace, job, configMap("old", "a"))
	s.change("PATCH", jobPath+"/status", `{"status": {"startTime": "2026-01-01T00:00:00Z", "active": 1}}`)
	s.run(1, "apply -wait -timeout=1ms", namespace, job, web(1)).expect("Waiting for Deployment HERE/web: ", "not ready after 1ms", "| Job HERE/migrate: Job in progress", "nothing was pruned")
	s.expectObjects("configmaps/old")

	var reads atomic.Int32
	s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == "GET" && r.URL.Path == s.address(webPath) && reads.Add(1) == 2 {
			s.expectObjects("configmaps/old")
			s.change("PATCH", webPath+"/status", ready)
		}
		return false
	}).run(0, "apply -wait", namespace, web(1)).expect("Waiting for Deployment", "Deployment HERE/web is ready.", "pruned ConfigMap HERE/old")

	s.change("PATCH", webPath+"/status", `{"status": {"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}}`)
	s.run(1, "apply -wait", namespace, web(1)).expect("Deployment HERE/web: it has failed")
}
