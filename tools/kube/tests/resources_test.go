package tests

import (
	"fmt"
	"strings"
)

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

const (
	namespacePath = "/api/v1/namespaces/HERE"
	jobPath       = "/apis/batch/v1/namespaces/HERE/jobs/migrate"
	setPath       = "/apis/apps/v1/namespaces/HERE/statefulsets/db"
)

// job ends as the name of its image says, where runPods is at work.
func job(name, image string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, namespace: HERE},
  spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: a, image: %s}]}}}}`, name, image)
}

func statefulSet(fields string) string {
	return `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: HERE}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}], ` + fields + `}}`
}

func service(name, fields string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: HERE}, spec: {%s}}`, name, fields)
}

// withMetadata adds fields to the metadata of a resource.
func withMetadata(resource, fields string) string {
	return strings.Replace(resource, "metadata: {", "metadata: {"+fields+", ", 1)
}

func annotated(resource, annotations string) string {
	return withMetadata(resource, "annotations: {"+annotations+"}")
}

// using has the containers of a workload read a ConfigMap.
func using(workload, name string) string {
	return strings.Replace(workload, "containers: [{", "containers: [{envFrom: [{configMapRef: {name: "+name+"}}], ", 1)
}

func without(resource, text string) string { return strings.Replace(resource, text, "", 1) }
