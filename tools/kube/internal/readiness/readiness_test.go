package readiness

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestOnlySuccessIsReady(t *testing.T) {
	const ready, widget = "ready", "example.com/v1 Widget"
	for _, c := range []struct{ kind, fields, want string }{
		{"v1 Pod", "status: {phase: Failed}", "it has failed"},
		{"v1 Pod", "status: {phase: Succeeded}", ready},
		{"v1 Pod", "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}", ready},
		{"batch/v1 Job", "status: {startTime: now, succeeded: 1}", "it is running"},
		{"batch/v1 Job", "status: {conditions: [{type: Complete, status: 'True'}]}", ready},
		{"v1 Service", "spec: {type: LoadBalancer, clusterIP: a}", "no address"},
		{"v1 Service", "spec: {type: LoadBalancer, clusterIP: a}, status: {loadBalancer: {ingress: [{ip: a}]}}", ready},
		{"apps/v1 StatefulSet", "spec: {replicas: 2, updateStrategy: {type: OnDelete}}, status: {readyReplicas: 1}", "Ready: 1/2"},
		{"networking.k8s.io/v1 Ingress", "", ready},
		{"v1 Namespace", "status: {phase: Active}", ready},
		{"monitoring.coreos.com/v1 ServiceMonitor", "", ready},
		{"gateway.networking.k8s.io/v1 Gateway", "status: {conditions: [{type: Programmed, status: Unknown}]}", "not Programmed"},
		{widget, "", "no controller"},
		{widget, "status: {size: 1}", ready},
		{widget, "status: {phase: Failed}", "its phase is Failed"},
		{widget, "status: {conditions: [{type: Available, status: 'False', reason: Starting}]}", "it is not Available: Starting"},
		{widget, "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}", "earlier generation"},
		{widget, "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 2}, {type: Synced, status: 'False'}]}", ready},
	} {
		version, kind, _ := strings.Cut(c.kind, " ")
		text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {generation: 2}, %s}", version, kind, c.fields)
		live := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), live); err != nil {
			t.Fatal(err)
		}
		got, err := Lack(live, true)
		switch {
		case err != nil:
			got = err.Error()
		case got == "":
			got = ready
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s gives %q, want %q", text, got, c.want)
		}
	}
}
