//go:build bazel

package bazel

import (
	"maps"
	"net"
	"path"
	"strings"
	"testing"
	"time"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/checkout"
)

// startExecutor starts a Remote Execution API server with its cache in store, and returns the flag that names it.
func startExecutor(t *testing.T, store string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	address := listener.Addr().String()
	harness.Must(t, listener.Close())
	_, port, _ := net.SplitHostPort(address)

	var messages strings.Builder
	server := checkout.Command(checkout.Root(), nil, checkout.Path("tools/dev/remote-executor"), port, store)
	server.Stdout, server.Stderr = &messages, &messages
	harness.Must(t, server.Start())
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	t.Cleanup(func() { _ = server.Process.Kill(); <-ended })
	for {
		if connection, err := net.Dial("tcp", address); err == nil {
			harness.Must(t, connection.Close())
			return "--remote_executor=grpc://" + address
		}
		select {
		case <-ended:
			t.Fatalf("the executor ended:\n%s", &messages)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func TestRemoteExecution(t *testing.T) {
	remotely := []string{"//...", startExecutor(t, t.TempDir()), "--noremote_local_fallback", "--remote_download_minimal", "--disk_cache=", "--nocache_test_results"}
	original := examples(t)
	// Gazelle's target renders nothing, and is slow to fetch.
	original["BUILD.bazel"] = ""
	files := maps.Clone(original)
	for name := range files {
		if path.Base(name) == "kustomization.yaml" {
			files[name] += nonce()
		}
	}
	expect := func(w workspace, renderer string) {
		t.Helper()
		// A local build first takes compiled Go from the disk cache. The nonces then outdate its renders.
		w.must("build", "//...")
		w.write(files)
		result, spawns := w.logged("test", remotely...)
		renders, tests := map[string]bool{}, map[string]bool{}
		for _, entry := range spawns {
			switch {
			case entry.Mnemonic == "KustomizeBuild" && entry.Runner == renderer:
				renders[entry.TargetLabel] = true
			case entry.Mnemonic == "TestRunner" && strings.HasPrefix(entry.Runner, "remote"):
				tests[entry.TargetLabel] = true
			case entry.Mnemonic == "KustomizeBuild" || entry.Mnemonic == "TestRunner":
				t.Errorf("want %q, got %+v", renderer, entry)
			}
		}
		if result.Code != 0 || len(renders) != 11 || len(tests) != 9 {
			t.Fatalf("the renders were %v and the tests %v: %s", renders, tests, result)
		}
	}

	expect(enter(t, original), "remote")
	expect(enterNew(t, original), "remote cache hit")
}
