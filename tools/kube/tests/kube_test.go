// Package tests runs the kube tool as a process, and compares it with a real kube-apiserver.
package tests

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func kube(t *testing.T, dir string, args ...string) harness.Result {
	t.Helper()
	return harness.Run(t, harness.Kube().Command(dir, nil, args...))
}

// validate runs the verb on files that it first writes.
func validate(t *testing.T, files map[string]string, args ...string) harness.Result {
	t.Helper()
	dir := t.TempDir()
	harness.Write(t, dir, files)
	return kube(t, dir, append([]string{"validate"}, args...)...)
}

// A testCase is the verdict on one resource, as the JUnit report has it.
type testCase struct {
	Name    string    `xml:"name,attr"`
	Failure string    `xml:"failure"`
	Skipped *struct{} `xml:"skipped"`
	Notes   string    `xml:"system-out"`
}

// verdicts returns a case for each resource of the files in dir that args name.
func verdicts(t *testing.T, dir, version string, args ...string) []testCase {
	t.Helper()
	result := kube(t, dir, append([]string{"validate", "-kube-version=" + version, "-junit=report.xml"}, args...)...)
	var report struct {
		Cases []testCase `xml:"testsuite>testcase"`
	}
	text, err := os.ReadFile(filepath.Join(dir, "report.xml"))
	if err != nil || result.Messages != "" {
		t.Fatal(result)
	}
	harness.Must(t, xml.Unmarshal(text, &report))
	if hasFailure := strings.Contains(string(text), "<failure"); hasFailure != (result.Code == 1) {
		t.Fatalf("the exit status does not fit the report: %s", result)
	}
	return report.Cases
}
