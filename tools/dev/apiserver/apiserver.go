// Package apiserver runs a real kube-apiserver with its etcd on loopback. It calls no one, and has controllers only if asked.
package apiserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"rules_krm/tools/dev/checkout"
)

// Context is the one that Kubeconfig has.
const Context = "local"

// A Server has two users: Admin may do all, and Guest nothing until it is given a role. Each is a token.
type Server struct {
	URL          string
	Admin, Guest string
	Client       *http.Client

	dir         string
	certificate []byte
	processes   []*exec.Cmd
}

// Start keeps its files in dir. It gives exec.ErrNotFound unless both programs are on PATH.
func Start(dir string, pluginsOff ...string) (*Server, error) {
	var addresses [3]string
	var listeners []net.Listener
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		addresses[i], listeners = listener.Addr().String(), append(listeners, listener)
	}
	for _, listener := range listeners {
		_ = listener.Close()
	}
	s := &Server{URL: "https://" + addresses[0], Admin: rand.Text(), Guest: rand.Text(), dir: dir}
	store, peer, port := "http://"+addresses[1], "http://"+addresses[2], strings.TrimPrefix(addresses[0], "127.0.0.1:")
	// No controller makes a namespace's default account. Without the webhooks, the server calls no one.
	pluginsOff = append(pluginsOff, "ServiceAccount", "MutatingAdmissionWebhook", "ValidatingAdmissionWebhook")
	err := s.writeSecrets()
	if err == nil {
		err = s.start("etcd", "--data-dir=data", "--unsafe-no-fsync", "--listen-client-urls="+store, "--advertise-client-urls="+store,
			"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	}
	if err == nil {
		err = s.start("kube-apiserver", "--etcd-servers="+store, "--bind-address=127.0.0.1", "--secure-port="+port,
			"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--tls-cert-file=cert.pem", "--tls-private-key-file=key.pem",
			"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-account-issuer=https://127.0.0.1",
			"--service-account-key-file=key.pem", "--service-account-signing-key-file=key.pem",
			"--service-cluster-ip-range=127.96.0.0/16,fd00:96::/112", "--allow-privileged", "--disable-admission-plugins="+strings.Join(pluginsOff, ","))
	}
	if err == nil {
		err = s.awaitReadiness()
	}
	if err != nil {
		s.Stop()
	}
	return s, err
}

func (s *Server) writeSecrets() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	keyBytes, keyErr := x509.MarshalECPrivateKey(key)
	s.certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(s.certificate)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, MaxIdleConnsPerHost: 64}
	s.Client = &http.Client{Timeout: time.Minute, Transport: transport}
	return errors.Join(certificateErr, keyErr, checkout.WriteFiles(s.dir, map[string]string{
		"cert.pem": string(s.certificate), "key.pem": string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyBytes})),
		"tokens.csv": s.Admin + ",admin,admin,system:masters\n" + s.Guest + ",guest,guest\n",
	}))
}

func (s *Server) start(name string, args ...string) error {
	log, err := os.Create(filepath.Join(s.dir, name+".log"))
	if err != nil {
		return err
	}
	process := exec.Command(name, args...)
	process.Dir, process.Stdout, process.Stderr, process.SysProcAttr = s.dir, log, log, endsWithParent()
	if err = process.Start(); err == nil {
		s.processes = append(s.processes, process)
	}
	return errors.Join(err, log.Close())
}

func (s *Server) awaitReadiness() error {
	if err := s.await("kube-apiserver", "/readyz"); err != nil {
		return err
	}
	// With no admission plugin that watches namespaces, the server at times never makes this one.
	_, err := s.Call("POST", "/api/v1/namespaces", "application/json", `{"metadata": {"name": "default"}}`)
	return err
}

// await waits for the path that tells that a program is at work.
func (s *Server) await(program, path string) error {
	for start := time.Now(); time.Since(start) < 3*time.Minute; time.Sleep(200 * time.Millisecond) {
		if answer, _ := s.Call("GET", path, "", ""); answer.Code == http.StatusOK {
			return nil
		}
	}
	log, _ := os.ReadFile(filepath.Join(s.dir, program+".log"))
	return fmt.Errorf("%s is not ready:\n%s", program, log[max(len(log)-5000, 0):])
}

// StartControllers adds kube-controller-manager. There is still no node, so no Pod runs.
func (s *Server) StartControllers() error {
	if err := checkout.WriteFiles(s.dir, map[string]string{"kubeconfig": s.Kubeconfig()}); err != nil {
		return err
	}
	err := s.start("kube-controller-manager", "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false",
		"--kube-api-qps=500", "--kube-api-burst=500")
	if err != nil {
		return err
	}
	return s.await("kube-controller-manager", "/api/v1/namespaces/default/configmaps/kube-root-ca.crt")
}

// Stop ends all its programs.
func (s *Server) Stop() {
	for _, process := range s.processes {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
}

// An Answer is the response to a request.
type Answer struct {
	Code     int
	Body     string
	Warnings []string
}

func (a Answer) String() string { return fmt.Sprintf("%d %.1500s", a.Code, a.Body) }

// Call sends a request as Admin.
func (s *Server) Call(method, path, contentType, body string) (Answer, error) {
	request, err := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return Answer{}, err
	}
	request.Header.Set("Authorization", "Bearer "+s.Admin)
	request.Header.Set("Content-Type", contentType)
	response, err := s.Client.Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return Answer{response.StatusCode, string(text), response.Header.Values("Warning")}, err
}

// Kubeconfig returns the text of one whose current context is Context, as Admin.
func (s *Server) Kubeconfig() string {
	return fmt.Sprintf(`current-context: %[1]s
contexts: [{name: %[1]s, context: {cluster: local, user: local}}]
clusters: [{name: local, cluster: {server: %q, certificate-authority-data: %q}}]
users: [{name: local, user: {token: %s}}]
`, Context, s.URL, base64.StdEncoding.EncodeToString(s.certificate), s.Admin)
}

// KeyPair returns the server's certificate, for a proxy that stands in for it.
func (s *Server) KeyPair() (tls.Certificate, error) {
	return tls.LoadX509KeyPair(filepath.Join(s.dir, "cert.pem"), filepath.Join(s.dir, "key.pem"))
}
