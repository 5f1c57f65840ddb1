package tests

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"rules_krm/tools/dev/apiserver"
)

func podsAt(server *apiserver.Server, path string) []corev1.Pod {
	var list corev1.PodList
	answer, _ := server.Call("GET", path, "", "") // The caller asks again.
	_ = json.Unmarshal([]byte(answer.Body), &list)
	return list.Items
}

func setStatus(server *apiserver.Server, pod corev1.Pod, status string) {
	path := "/api/v1/namespaces/" + pod.Namespace + "/pods/" + pod.Name + "/status"
	_, _ = server.Call("PATCH", path, "application/merge-patch+json", `{"status": `+status+`}`)
}

// runPods stands in for a kubelet. It ends each Pod whose image is called "succeeds" or "fails".
func runPods(t *testing.T, server *apiserver.Server) {
	phases := map[string]string{"succeeds": "Succeeded", "fails": "Failed"}
	go func() {
		for t.Context().Err() == nil {
			for _, pod := range podsAt(server, "/api/v1/pods?fieldSelector=status.phase=Pending") {
				image, _, _ := strings.Cut(pod.Spec.Containers[0].Image, ":")
				if phases[image] != "" {
					setStatus(server, pod, `{"phase": "`+phases[image]+`"}`)
				}
			}
			time.Sleep(100 * time.Millisecond)
		}
	}()
}

func (s site) makePodsReady() {
	for _, pod := range podsAt(s.Server, s.address("pods")) {
		setStatus(s.Server, pod, `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`)
	}
}
