package tests

import (
	"encoding/json"
	"strings"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/apiserver"
)

// admission lists the other default plugins, whose verdicts depend on what a cluster holds.
const admission = "NamespaceLifecycle,LimitRanger,TaintNodesByCondition,PodSecurity,Priority,DefaultTolerationSeconds," +
	"DefaultStorageClass,StorageObjectInUseProtection,PersistentVolumeClaimResize,RuntimeClass,CertificateApproval,CertificateSigning," +
	"ClusterTrustBundleAttest,CertificateSubjectRestriction,DefaultIngressClass,PodTopologyLabels,MutatingAdmissionPolicy," +
	"ValidatingAdmissionPolicy,ResourceQuota"

type cluster struct {
	*apiserver.Server
	t *testing.T
	// version is like "1.34".
	version string
}

// startCluster returns one that judges an object by itself alone.
func startCluster(t *testing.T) *cluster {
	c := &cluster{Server: harness.StartCluster(t, admission), t: t}
	var version struct{ Major, Minor string }
	harness.Must(t, json.Unmarshal([]byte(c.call("GET", "/version", "", "").Body), &version))
	c.version = version.Major + "." + strings.TrimSuffix(version.Minor, "+")
	// Access to devices needs this label, which the validator takes for granted.
	c.call("PATCH", "/api/v1/namespaces/default", "application/merge-patch+json", `{"metadata":{"labels":{"resource.kubernetes.io/admin-access":"true"}}}`)
	return c
}

type answer = apiserver.Answer

func (c *cluster) call(method, path, contentType, body string) answer {
	c.t.Helper()
	got, err := c.Call(method, path, contentType, body)
	harness.Must(c.t, err)
	return got
}
