// Package workload makes the kustomizations that the benchmark renders.
package workload

import (
	"fmt"
	"strings"
)

// application returns a Deployment that reads a ConfigMap, and its Service.
func application(name, settings string) string {
	return strings.NewReplacer("NAME", name, "SETTINGS", settings).Replace(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
spec:
  replicas: 1
  selector:
    matchLabels:
      app: NAME
  template:
    metadata:
      labels:
        app: NAME
    spec:
      containers:
      - name: main
        image: registry.example.com/NAME:1.4.2
        ports:
        - containerPort: 8080
        envFrom:
        - configMapRef:
            name: SETTINGS
---
apiVersion: v1
kind: Service
metadata:
  name: NAME
spec:
  selector:
    app: NAME
  ports:
  - port: 80
    targetPort: 8080
`)
}

// OverlayDir returns the directory of one of the overlays that Overlays makes.
func OverlayDir(index int) string { return fmt.Sprintf("overlays/o%03d", index) }

// Overlays returns a base, and overlays of it that each have a strategic-merge patch.
// Another edition is the same with an edit to the base.
func Overlays(count, edition int) map[string]string {
	files := map[string]string{
		"base/web.yaml": application("web", "settings"),
		"base/kustomization.yaml": fmt.Sprintf(
			"resources:\n- web.yaml\nconfigMapGenerator:\n- name: settings\n  literals:\n  - EDITION=%d\n", edition),
	}
	for i := range count {
		dir := OverlayDir(i)
		files[dir+"/kustomization.yaml"] = fmt.Sprintf("namespace: team-%d\nresources:\n- ../../base\npatches:\n- path: patch.yaml\n", i)
		files[dir+"/patch.yaml"] = fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  template:
    spec:
      containers:
      - name: main
        env:
        - name: TEAM
          value: team-%d
`, i)
	}
	return files
}

// Fleet returns one kustomization of that many Deployments and Services together, with a generated ConfigMap for every ten.
func Fleet(resources int) map[string]string {
	files := map[string]string{}
	var listed, generated strings.Builder
	for i := range resources / 2 {
		name, settings := fmt.Sprintf("app-%d", i), fmt.Sprintf("settings-%d", i/5)
		files[name+".yaml"] = application(name, settings)
		fmt.Fprintf(&listed, "- %s.yaml\n", name)
		if i%5 == 0 {
			fmt.Fprintf(&generated, "- name: %s\n  literals:\n  - SHARD=%d\n", settings, i)
		}
	}
	files["kustomization.yaml"] = fmt.Sprintf(`namespace: fleet
namePrefix: prod-
labels:
- includeSelectors: true
  pairs:
    tier: production
resources:
%sconfigMapGenerator:
%s`, &listed, &generated)
	return files
}
