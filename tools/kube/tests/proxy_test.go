package tests

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync"

	"rules_krm/tests/harness"
)

// through returns the deploy with a proxy before its server. hook sees each request first, and may answer it.
func (s site) through(hook func(http.ResponseWriter, *http.Request) (isAnswered bool)) site {
	return s.behind(func(server http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if !hook(w, r) {
				server.ServeHTTP(w, r)
			}
		}
	})
}

func (s site) behind(wrap func(server http.Handler) http.HandlerFunc) site {
	target, err := url.Parse(s.URL)
	harness.Must(s.t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, forward.ErrorHandler = s.Client.Transport, func(http.ResponseWriter, *http.Request, error) {}
	proxy := httptest.NewUnstartedServer(wrap(forward))
	pair, err := s.KeyPair()
	harness.Must(s.t, err)
	proxy.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	proxy.StartTLS()
	s.t.Cleanup(proxy.Close)
	s.kubeconfig = strings.Replace(s.kubeconfig, s.URL, proxy.URL, 1)
	return s
}

// bodyOf leaves the body to be read again.
func bodyOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

// isWrite is false for a dry run.
func isWrite(r *http.Request) bool {
	isDryDeletion := r.Method == "DELETE" && strings.Contains(bodyOf(r), "dryRun")
	return r.Method != "GET" && !r.URL.Query().Has("dryRun") && !isDryDeletion
}

// readOnly returns the deploy that fails the test on any request that could change the cluster.
func (s site) readOnly() site {
	return s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if isWrite(r) {
			s.t.Errorf("it sent %s %s", r.Method, r.URL)
		}
		return false
	})
}

// meanwhile returns the deploy that lets something happen just before its first request with a method.
func (s site) meanwhile(method string, happen func()) site {
	once := sync.OnceFunc(happen)
	return s.through(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == method {
			once()
		}
		return false
	})
}

// A stall is a run whose requests hang in the network from some point on. They arrive once it is resumed, even if it
// was killed. That is worse than a pause of the process, which can check nothing for a request that it has sent.
type stall struct {
	command *exec.Cmd
	output  strings.Builder
	ended   chan struct{}
	resumed chan struct{}
	// hanging is read-locked by each request that has yet to arrive.
	hanging sync.RWMutex
}

// stallAt returns once the run hangs at the first request that matches, or has ended. matches is called for one request
// at a time.
func (s site) stallAt(matches func(*http.Request) bool, call string, documents ...string) *stall {
	run := &stall{ended: make(chan struct{}), resumed: make(chan struct{})}
	reached := make(chan struct{})
	var deciding sync.Mutex
	isStalled := false
	stalled := s.behind(func(server http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			bodyOf(r)
			deciding.Lock()
			if !isStalled && matches(r) {
				isStalled = true
				close(reached)
			}
			hangs := isStalled
			deciding.Unlock()
			run.hanging.RLock()
			defer run.hanging.RUnlock()
			if hangs {
				<-run.resumed
			}
			// The server's answer is taken whole, since the run may no longer be there for it.
			answer := httptest.NewRecorder()
			server.ServeHTTP(answer, r.WithContext(context.WithoutCancel(r.Context())))
			w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
			w.WriteHeader(answer.Code)
			_, _ = w.Write(answer.Body.Bytes())
		}
	})
	run.command = stalled.command(call, documents...)
	run.command.Stdout, run.command.Stderr = &run.output, &run.output
	harness.Must(s.t, run.command.Start())
	go func() {
		_ = run.command.Wait()
		close(run.ended)
	}()
	s.t.Cleanup(func() {
		run.kill()
		run.resume()
	})
	select {
	case <-reached:
	case <-run.ended:
	}
	return run
}

func (r *stall) kill() {
	_ = r.command.Process.Kill()
	<-r.ended
}

// resume returns once the run has ended, and its requests have arrived.
func (r *stall) resume() harness.Result {
	select {
	case <-r.resumed:
	default:
		close(r.resumed)
	}
	<-r.ended
	r.hanging.Lock()
	defer r.hanging.Unlock()
	return harness.Result{Code: r.command.ProcessState.ExitCode(), Output: r.output.String()}
}

// nth matches the request with a method that has the number n.
func nth(n int, method string) func(*http.Request) bool {
	return func(r *http.Request) bool {
		if r.Method == method {
			n--
		}
		return n == 0
	}
}

// letLockLapse stands for the half minute after which a run takes the lock of one that is silent.
func (s site) letLockLapse() {
	_, name, _ := strings.Cut(s.settings["inventory"].(string), "/")
	s.call("PATCH", s.address("configmaps/"+name), "application/merge-patch+json", `{"data": {"lock-seconds": "0"}}`)
}
