package servers

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
)

// A Web serves the files of a directory. Below /charts it is a chart repository.
type Web struct {
	*Server
	Dir string
}

// StartWeb starts one with the files of a txtar archive.
func StartWeb(t testing.TB, archive string) *Web {
	dir := t.TempDir()
	harness.Write(t, dir, archives.Unpack(archive))
	return &Web{start(t, http.FileServer(http.Dir(dir))), dir}
}

// Publish adds versions of a chart, and has Helm write the index, whose URLs are relative.
func (w *Web) Publish(name string, versions ...string) {
	w.t.Helper()
	dir := filepath.Join(w.Dir, "charts")
	harness.Must(w.t, os.MkdirAll(dir, 0o755))
	for _, version := range versions {
		PackChart(w.t, dir, name, version, "")
	}
	command(w.t, w.t.TempDir(), Helm(w.t), "repo", "index", dir)
}

const chartFiles = `
-- Chart.yaml --
apiVersion: v2
name: %s
version: %s
-- values.yaml --
size: small
-- values-large.yaml --
size: large
-- templates/settings.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}-{{ .Chart.Name }}"}
data: {version: "{{ .Chart.Version }}", size: "{{ .Values.size }}", note: "%s"}
-- templates/system:reader.yaml --
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:{{ .Release.Name }}-{{ .Chart.Name }}"}
`

// PackChart has Helm pack a chart into a directory, and returns the file. The chart prints its version and the note.
func PackChart(t testing.TB, dir, name, version, note string) string {
	t.Helper()
	source := t.TempDir()
	harness.Write(t, source, archives.Unpack(fmt.Sprintf(chartFiles, name, version, note)))
	command(t, t.TempDir(), Helm(t), "package", source, "--destination", dir)
	return filepath.Join(dir, name+"-"+version+".tgz")
}
