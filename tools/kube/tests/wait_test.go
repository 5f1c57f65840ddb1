package tests

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
)

// rolledOut is the status of a Deployment with one replica.
func rolledOut(generation int) string {
	return fmt.Sprintf(`{"status": {"observedGeneration": %d, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
"conditions": [{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}`, generation)
}

func waiting(s site) {
	migrate := job("migrate", "a")
	s.run(0, "apply", namespace, migrate, configMap("old", "a"))
	s.change("PATCH", jobPath+"/status", `{"status": {"startTime": "2026-01-01T00:00:00Z", "active": 1}}`)
	s.run(1, "apply -wait -timeout=1ms", namespace, migrate, web(1)).
		expect("Waiting for Deployment HERE/web: ", "not ready after 1ms", "| Job HERE/migrate: it is running", "nothing was pruned")
	s.expectObjects("configmaps/old")

	var reads atomic.Int32
	s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == "GET" && r.URL.Path == s.address(webPath) && reads.Add(1) == 2 {
			s.expectObjects("configmaps/old")
			s.change("PATCH", webPath+"/status", rolledOut(1))
		}
		return false
	}).run(0, "apply -wait", namespace, web(1)).expect("Waiting for Deployment", "Deployment HERE/web is ready.", "pruned ConfigMap HERE/old")

	s.change("PATCH", webPath+"/status", `{"status": {"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}}`)
	s.run(1, "apply -wait", namespace, web(1)).expect("Deployment HERE/web: it has failed")
}

func waitingForSilence(s site) {
	withStatus := strings.Replace(definition("Namespaced", "status: {type: object, x-kubernetes-preserve-unknown-fields: true}"),
		"served: true", "served: true, subresources: {status: {}}", 1)
	suspended := strings.Replace(job("migrate", "a"), "backoffLimit: 0", "suspend: true", 1)
	s.run(0, "apply", namespace, withStatus)
	s.run(1, "apply -wait -timeout=1ms", namespace, withStatus, widget(""), suspended).
		expect("| Widget HERE/first: no controller has given it a status", "| Job HERE/migrate: it is suspended", `rules-krm/wait: "false"`)
	s.change("PATCH", widgetPath+"/status", `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)
	s.run(0, "apply -wait", namespace, withStatus, widget(""), annotated(suspended, "rules-krm/wait: 'false'"))

	var reads atomic.Int32
	s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == "GET" && r.URL.Path == s.address(jobPath) && reads.Add(1) == 2 {
			s.change("DELETE", jobPath+"?propagationPolicy=Background", "")
		}
		return false
	}).run(1, "apply -wait", namespace, job("migrate", "a")).expect("deleted before it was seen to complete", "!is ready", "nothing was pruned")
}

// jobThatVanishes has its Jobs end and go between two polls.
func jobThatVanishes(s site) {
	version := func(image string) []string {
		return []string{namespace, strings.Replace(job("migrate", image), "backoffLimit: 0", "backoffLimit: 0, ttlSecondsAfterFinished: 0", 1)}
	}
	slow := s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == "GET" && r.URL.Path == s.address(jobPath) {
			eventually(s.t, func() bool { return s.call("GET", r.URL.Path, "", "").Code == http.StatusNotFound })
		}
		return false
	})
	s.run(0, "apply", namespace, configMap("old", "a"))
	slow.run(1, "apply -wait", version("fails")...).expect("Job HERE/migrate: it has failed", "!is ready", "nothing was pruned")
	s.expectObjects("configmaps/old")
	slow.run(0, "apply -wait", version("succeeds")...).expect("Job HERE/migrate is ready", "pruned ConfigMap HERE/old")
}
