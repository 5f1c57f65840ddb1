//go:build unix

package runner

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"rules_krm/tests/harness"
	"rules_krm/tools/dev/corpus"
)

func TestCorpus(t *testing.T) {
	t.Parallel()
	all := harness.Corpus(t)
	for _, row := range all.Rows {
		t.Run(row.Dir, func(t *testing.T) {
			t.Parallel()
			result := harness.Run(t, harness.Tested().Command(all.Dir, nil, slices.Concat([]string{"build", row.Dir}, row.Flags())...))
			if got := corpus.Hash(result.Output); result.Code != 0 || got != row.SHA256 {
				t.Errorf("exit %d, hash %s, want %s\n%s", result.Code, got, row.SHA256, result.Messages)
			}
		})
	}
	t.Logf("%d rows", len(all.Rows))
}

// A job is a request, and the hash of its output or "" if it fails.
type job struct {
	root string
	corpus.Row
}

// disturbances are builds that set the schema, crash the library or fail.
func disturbances(t *testing.T) (jobs []job) {
	for _, name := range []string{"refs-every-field", "panic-bad-openapi", "panic-rolebinding-subject", "alias-expansion", "crlf-files"} {
		root, err := filepath.Abs(filepath.Join("../testdata/cases", name))
		harness.Must(t, err)
		j := job{root, corpus.Row{Dir: "app"}}
		if want, err := os.ReadFile(filepath.Join(root, "want.yaml")); err == nil {
			j.SHA256 = corpus.Hash(string(want))
		}
		jobs = append(jobs, j)
	}
	return slices.Repeat(jobs, 8)
}

func serveShuffled(t *testing.T, jobs []job) *harness.Worker {
	rand.New(rand.NewPCG(5, 8)).Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
	worker := harness.Tested().StartWorker(t)
	for _, j := range jobs {
		result, err := worker.Build(j.root, j.Dir, j.AnyFile)
		harness.Must(t, err)
		if (result.Code != 0) != (j.SHA256 == "") || result.Code == 0 && corpus.Hash(result.Output) != j.SHA256 {
			t.Errorf("%s in %s: exit %d, hash %s, want %q\n%s", j.Dir, j.root, result.Code, corpus.Hash(result.Output), j.SHA256, result.Messages)
		}
	}
	return worker
}

func TestWorkerForgetsSchemasAndFailures(t *testing.T) {
	t.Parallel()
	serveShuffled(t, disturbances(t))
}

func TestWorkerServesTheCorpusInAnyOrder(t *testing.T) {
	t.Parallel()
	all := harness.Corpus(t)
	jobs := disturbances(t)
	for _, row := range all.Rows {
		jobs = append(jobs, job{all.Dir, row})
	}
	for _, failure := range all.Failures {
		jobs = append(jobs, job{all.Dir, corpus.Row{Dir: failure.Dir}})
	}
	// The worker gives memory back after it has answered, so one more request makes sure that it has.
	worker := serveShuffled(t, jobs)
	_, err := worker.Build(all.Dir, "nothing", false)
	harness.Must(t, err)
	if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", worker.PID)); err == nil {
		resident, _ := strconv.Atoi(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]))
		if resident>>10 > 200 {
			t.Errorf("the idle worker holds %d MB", resident>>10)
		}
	}
}

func TestWorkerReadsAnEditedFileAgain(t *testing.T) {
	worker, root := harness.Tested().StartWorker(t), t.TempDir()
	for _, name := range []string{"first", "other"} {
		harness.Write(t, root, map[string]string{
			"kustomization.yaml": "resources: [a.yaml]\n",
			"a.yaml":             "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}\n",
		})
		result, err := worker.Build(root, ".", false)
		harness.Must(t, err)
		harness.Expect(t, result.Output, "name: "+name)
	}
}
