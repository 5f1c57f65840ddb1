package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	"rules_krm/tests/harness"
)

func configMaps(prefix string, count int) []string {
	build := []string{namespace}
	for i := range count {
		build = append(build, configMap(fmt.Sprint(prefix, "-", i), "a"))
	}
	return build
}

func (s site) count(prefix string) int {
	return strings.Count(s.get("configmaps"), `"name":"`+prefix+"-")
}

// expectNoOrphans applies a build without what an earlier run may have left.
func (s site) expectNoOrphans() said {
	s.t.Helper()
	if count := s.count("new"); count == 0 || count == 30 {
		s.t.Errorf("the run did not end midway, but with %d objects", count)
	}
	s.expectObjects("configmaps/old")
	result := s.run(0, "apply -timeout=1s", namespace)
	result.expect("pruned ConfigMap HERE/old", "did not end properly")
	harness.Expect(s.t, s.get("configmaps"), `!"new-`, `!"old"`, "!fence", `!"lock`)
	return result
}

// killMidway sits out the whole lease.
func killMidway(s site) {
	s.run(0, "apply", namespace, configMap("old", "a"))
	run := s.stallAt(nth(11, "PATCH"), "apply", configMaps("new", 30)...)
	run.kill()
	run.resume()
	s.expectNoOrphans().expect("Waiting for another run")
}

func unreachableServer(s site) {
	s.run(0, "apply", namespace, configMap("old", "a"))
	var patches atomic.Int32
	failing := s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == "PATCH" && patches.Add(1) > 10 {
			eventually(s.t, func() bool { return s.count("new") == 9 })
			panic(http.ErrAbortHandler)
		}
		return false
	})
	failing.run(1, "apply", configMaps("new", 30)...).expect("cannot be used", "nothing was pruned")
	s.expectNoOrphans().expect("!Waiting")

	closed := httptest.NewTLSServer(nil)
	closed.Close()
	s.kubeconfig = strings.Replace(s.kubeconfig, s.URL, closed.URL, 1)
	s.run(1, "apply", namespace).expect("the cluster of the context local, at "+closed.URL+", cannot be used", "Check the network")
	s.run(2, "diff", namespace)
}

func runsTakeTurns(s site) {
	s.run(0, "apply", configMaps("old", 3)...)
	reached, resumed := make(chan struct{}), make(chan struct{})
	resume := sync.OnceFunc(func() { close(resumed) })
	defer resume()
	// Only its deletions hang, so it goes on renewing the lock.
	first := s.meanwhile("DELETE", func() {
		close(reached)
		<-resumed
	}).command("apply", configMaps("new", 3)...)
	harness.Must(s.t, first.Start())
	<-reached
	s.run(1, "apply -timeout=1ms", configMaps("old", 3)...).expect("nothing was changed, since another run has the lock", "longer -timeout")
	s.run(1, "delete -yes -timeout=1ms", namespace).expect("another run has the lock")
	s.readOnly().run(1, "diff", configMaps("old", 3)...).expect("3 pruned")

	// The rollback has read all its objects as unchanged when the first run goes on to delete them.
	var looks atomic.Int32
	s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == s.address("configmaps/list") && looks.Add(1) == 3 {
			resume()
		}
		return false
	}).run(0, "apply", configMaps("old", 3)...).expect("Waiting for another run", "3 created, 0 changed, 1 unchanged, 3 pruned")
	harness.Must(s.t, first.Wait())
}

func pruneRace(s site) {
	s.run(0, "apply", configMaps("old", 100)...)
	slow := s.stallAt(nth(20, "DELETE"), "apply", configMaps("new", 100)...)
	s.letLockLapse()
	s.run(0, "apply", configMaps("old", 100)...).expect("100 pruned")
	harness.Expect(s.t, slow.resume().String(), "exit 1", "another run took the inventory's lock")
	if old, current := s.count("old"), s.count("new"); old != 100 || current != 0 {
		s.t.Errorf("%d old objects are left, and %d new ones", old, current)
	}
	s.run(0, "diff", configMaps("old", 100)...)
}

// lateDeletion has an object change between the judgement on it and its deletion.
func lateDeletion(s site) {
	for name, change := range map[string]func(){
		"moved": func() { s.named("other").run(0, "apply -adopt", configMap("moved", "a")) },
		"taken": func() { s.change("APPLY", "configmaps/taken?fieldManager=theirs", configMap("taken", "a")) },
		"kept": func() {
			s.change("PATCH", "configmaps/kept", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
		},
		"filled": func() { s.change("PATCH", "configmaps/filled", `{"data": {"theirs": "a"}}`) },
	} {
		s.run(0, "apply", namespace, configMap(name, "a"))
		s.meanwhile("DELETE", change).run(0, "apply", namespace).expect("0 pruned")
		s.expectObjects("configmaps/" + name)
	}
	s.run(0, "apply", namespace, configMap("noted", "a"))
	note := func() { s.change("PATCH", "configmaps/noted", `{"metadata": {"labels": {"a": "b"}}}`) }
	s.meanwhile("DELETE", note).run(0, "apply", namespace).expect("pruned ConfigMap HERE/noted")

	// What stays at the last moment keeps its settings and its Namespace.
	elsewhere := strings.ReplaceAll(strings.Join([]string{namespace, using(web(1), "used"), configMap("used", "a")}, "\n---\n"), "HERE", "HERE-3")
	s.run(0, "apply", namespace, elsewhere)
	keep := func() {
		s.change("PATCH", strings.Replace(webPath, "HERE", "HERE-3", 1), `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
	}
	s.meanwhile("DELETE", keep).run(0, "apply -prune-data", namespace).expect("ConfigMap HERE-3/used stays", "Namespace HERE-3 stays")

	s.run(0, "apply", namespace, strings.Replace(namespace, "HERE", "HERE-2", 1), configMap("first", "a"))
	moveIn := func() {
		s.change("POST", "/api/v1/namespaces/HERE-2/configmaps", strings.Replace(configMap("new", "a"), "HERE", "HERE-2", 1))
	}
	s.meanwhile("DELETE", moveIn).run(0, "apply -prune-data", namespace).expect("Namespace HERE-2 stays", "| ConfigMap HERE-2/new")
}
