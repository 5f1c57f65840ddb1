package harness

import (
	"errors"
	"os/exec"
	"testing"

	"rules_krm/tools/dev/apiserver"
)

// StartCluster starts a real kube-apiserver, and skips the test unless that and etcd are on PATH.
func StartCluster(t testing.TB, pluginsOff ...string) *apiserver.Server {
	t.Helper()
	server, err := apiserver.Start(t.TempDir(), pluginsOff...)
	if errors.Is(err, exec.ErrNotFound) {
		t.Skip(err)
	}
	Must(t, err)
	t.Cleanup(server.Stop)
	return server
}
