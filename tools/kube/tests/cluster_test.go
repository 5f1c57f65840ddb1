package tests

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"rules_krm/tests/harness"
)

// admission lists the default plugins, whose verdicts depend on what a cluster holds. Without the webhooks, the server calls no one.
const admission = "NamespaceLifecycle,LimitRanger,ServiceAccount,TaintNodesByCondition,PodSecurity,Priority,DefaultTolerationSeconds," +
	"DefaultStorageClass,StorageObjectInUseProtection,PersistentVolumeClaimResize,RuntimeClass,CertificateApproval,CertificateSigning," +
	"ClusterTrustBundleAttest,CertificateSubjectRestriction,DefaultIngressClass,PodTopologyLabels,MutatingAdmissionPolicy," +
	"MutatingAdmissionWebhook,ValidatingAdmissionPolicy,ValidatingAdmissionWebhook,ResourceQuota"

// A cluster is a real kube-apiserver with its etcd, on loopback.
type cluster struct {
	t          *testing.T
	url, token string
	client     *http.Client
	// version is like "1.34".
	version string
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	harness.Must(t, listener.Close())
	return listener.Addr().String()
}

func startProcess(t *testing.T, dir, name string, args ...string) {
	log, err := os.Create(filepath.Join(dir, name+".log"))
	harness.Must(t, err)
	process := exec.Command(name, args...)
	process.Dir, process.Stdout, process.Stderr = dir, log, log
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	harness.Must(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
		_ = log.Close()
	})
}

// startCluster skips the test unless the two servers are on PATH.
func startCluster(t *testing.T) *cluster {
	for _, name := range []string{"etcd", "kube-apiserver"} {
		if _, err := exec.LookPath(name); err != nil {
			t.Skipf("%s is not on PATH", name)
		}
	}
	dir, store, peer, address := t.TempDir(), "http://"+freeAddress(t), "http://"+freeAddress(t), freeAddress(t)
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	harness.Must(t, err)
	signer, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Must(t, err)
	signerBytes, err := x509.MarshalECPrivateKey(signer)
	harness.Must(t, err)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificate)
	c := &cluster{t: t, url: "https://" + address, token: rand.Text(), client: &http.Client{
		Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}},
	}}
	harness.Write(t, dir, map[string]string{
		"cert.pem": string(certificate), "key.pem": string(key), "tokens.csv": c.token + ",admin,admin,system:masters\n",
		"signer.pem": string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: signerBytes})),
	})
	startProcess(t, dir, "etcd", "--data-dir=data", "--unsafe-no-fsync", "--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	_, port, _ := net.SplitHostPort(address)
	startProcess(t, dir, "kube-apiserver", "--etcd-servers="+store, "--bind-address=127.0.0.1", "--secure-port="+port,
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--tls-cert-file=cert.pem", "--tls-private-key-file=key.pem",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-account-issuer=https://127.0.0.1",
		"--service-account-key-file=signer.pem", "--service-account-signing-key-file=signer.pem",
		"--service-cluster-ip-range=127.96.0.0/16,fd00:96::/112", "--allow-privileged", "--disable-admission-plugins="+admission)
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		if answer, err := c.try("GET", "/readyz", "", ""); err == nil && answer.code == http.StatusOK {
			break
		} else if time.Since(start) > 3*time.Minute {
			t.Fatalf("the server is not ready: %v\n%s", err, harness.Read(t, dir, "kube-apiserver.log"))
		}
	}
	var version struct{ Major, Minor string }
	harness.Must(t, json.Unmarshal([]byte(c.call("GET", "/version", "", "").body), &version))
	c.version = version.Major + "." + strings.TrimSuffix(version.Minor, "+")
	// Access to devices needs this label, which the validator takes for granted.
	c.call("PATCH", "/api/v1/namespaces/default", "application/merge-patch+json", `{"metadata":{"labels":{"resource.kubernetes.io/admin-access":"true"}}}`)
	return c
}

type answer struct {
	code     int
	body     string
	warnings []string
}

func (a answer) String() string { return fmt.Sprintf("%d %.1500s", a.code, a.body) }

func (c *cluster) try(method, path, contentType, body string) (answer, error) {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", contentType)
	response, err := c.client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, string(text), response.Header.Values("Warning")}, err
}

func (c *cluster) call(method, path, contentType, body string) answer {
	c.t.Helper()
	got, err := c.try(method, path, contentType, body)
	harness.Must(c.t, err)
	return got
}
