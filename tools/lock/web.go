package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jdx/go-netrc"
	"oras.land/oras-go/v2/registry/remote/retry"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/lockfile"
	"rules_krm/tools/internal/source"
)

func isWeb(address string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(address), "://")
	return scheme == "http" || scheme == "https"
}

// A watchedConn fails once nothing has passed through it for a while.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c watchedConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Read(data)
}

func (c watchedConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(data)
}

var backoff = retry.ExponentialBackoff(250*time.Millisecond, 2, 0.1)

func newClient(timeout time.Duration) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn, timeout}, nil
	}
	transport.TLSHandshakeTimeout, transport.IdleConnTimeout = timeout, timeout/2
	policy := &retry.GenericPolicy{
		Retryable: func(response *http.Response, err error) (bool, error) {
			return err == nil && (response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= http.StatusInternalServerError), err
		},
		Backoff: backoff, MaxWait: timeout, MaxRetry: retries,
	}
	return &http.Client{Transport: &retry.Transport{Base: transport, Policy: func() retry.Policy { return policy }}}
}

// netrcLogin returns the user's login for a host, or nil.
func netrcLogin(host string) (*url.Userinfo, error) {
	file := os.Getenv("NETRC")
	if home, _ := os.UserHomeDir(); file == "" {
		file = filepath.Join(home, ".netrc")
	}
	parsed, err := netrc.Parse(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", file, err)
	}
	for _, name := range []string{host, "default"} {
		if machine := parsed.Machine(name); machine != nil {
			return url.UserPassword(machine.Get("login"), machine.Get("password")), nil
		}
	}
	return nil, nil
}

// A statusError is an answer other than success.
type statusError struct {
	code    int
	problem *diag.Error
}

func (e statusError) Error() string { return e.problem.Error() }
func (e statusError) Unwrap() error { return e.problem }

// refusal words an answer. place is where the server's login belongs.
func refusal(code int, said, place string) statusError {
	problem := diag.Errorf("the server answered %d %s", code, http.StatusText(code))
	problem.Detail = said
	switch {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		problem.Cure = "Put a login that may read it in " + place + "."
	case code == http.StatusTooManyRequests || code >= http.StatusInternalServerError:
		problem.Cure = fmt.Sprintf("It was asked %d times. Try again later.", 1+retries)
	default:
		problem.Cure = "Check the reference. If it is private, put a login in " + place + "."
	}
	return statusError{code, problem}
}

// unreachable words the failure of a request that got no whole answer.
func (f *fetcher) unreachable(ctx context.Context, err error) error {
	if stopped := f.stopped(ctx, err); stopped != nil {
		return stopped
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // The URL may be a signed one, from a redirect.
	}
	return diag.Errorf("%s", err.Error()).WithCure("Check the URL, the network and HTTPS_PROXY.")
}

func tooLarge(limit int64) error {
	return diag.Errorf("it is larger than the limit of %d MB", limit>>20).WithCure("Check that the reference is the right one.")
}

// A download is the body at a URL, and its entry for the lock file.
type download struct {
	lockfile.URL
	content []byte
}

func (f *fetcher) get(ctx context.Context, address string, limit int64, header http.Header) (download, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return download{}, diag.Errorf("this is not a valid URL").WithCure("Correct it.")
	}
	maps.Copy(request.Header, header)
	login := request.URL.User
	if login == nil {
		if login, err = netrcLogin(request.URL.Hostname()); err != nil {
			return download{}, err
		}
	}
	if password, _ := login.Password(); login != nil {
		request.SetBasicAuth(login.Username(), password)
	}
	response, err := f.client.Do(request)
	if err != nil {
		return download{}, f.unreachable(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	content, err := f.read(ctx, response, limit)
	return download{lockfile.URL{URL: source.WithoutUser(address), Redirect: lastOwnRedirect(response), SHA256: checksum(content)}, content}, err
}

func (f *fetcher) read(ctx context.Context, response *http.Response, limit int64) ([]byte, error) {
	if response.StatusCode != http.StatusOK {
		var said []byte
		if kind := response.Header.Get("Content-Type"); strings.HasPrefix(kind, "text/plain") || strings.Contains(kind, "json") {
			said, _ = io.ReadAll(io.LimitReader(response.Body, 300))
		}
		return nil, refusal(response.StatusCode, string(said), ".netrc")
	}
	if response.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	switch {
	case err != nil:
		return nil, f.unreachable(ctx, err)
	case int64(len(content)) > limit:
		return nil, tooLarge(limit)
	}
	return content, nil
}

// lastOwnRedirect returns how far redirects stayed on the first host. One with a query may be signed, and does not count.
func lastOwnRedirect(response *http.Response) (last string) {
	hops := []*url.URL{response.Request.URL}
	for ; response.Request.Response != nil; response = response.Request.Response {
		hops = slices.Insert(hops, 0, response.Request.Response.Request.URL)
	}
	for _, hop := range hops[1:] {
		if hop.Host != hops[0].Host || hop.RawQuery != "" || hop.Scheme != hops[0].Scheme && hop.Scheme != "https" {
			break
		}
		last = source.WithoutUser(hop.String())
	}
	return last
}

// asItIs asks for an archive's own bytes. Some servers call a .tgz a compressed .tar, which Go would then unpack.
func asItIs() http.Header { return http.Header{"Accept-Encoding": {"identity"}} }

// about says which of several URLs an error is about.
func about(address string, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	problem := *diag.Site{}.Wrap(err)
	problem.Cause = address + ": " + problem.Cause
	return &problem
}
