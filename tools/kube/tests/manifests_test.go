package tests

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rules_krm/tests/harness"
)

const manifestsDir = "testdata/manifests"

// A recorded verdict is that of kube-apiserver 1.34.3 on the last resource of a file, or on its CRD.
type recorded struct {
	file, field        string
	rejected, notApply bool
}

func recordedVerdicts(t *testing.T) (all []recorded) {
	for _, line := range slices.Collect(strings.Lines(harness.Read(t, manifestsDir, "verdicts.tsv")))[1:] {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		all = append(all, recorded{cells[0], strings.TrimPrefix(cells[2], "-"), cells[1] == "rejected", cells[3] == "rejected"})
	}
	return all
}

func TestManifestsGetTheRecordedVerdicts(t *testing.T) {
	for _, want := range recordedVerdicts(t) {
		got := kube(t, manifestsDir, "validate", "-kube-version=1.34", "-missing-crds=error", want.file)
		// The server names a field of the wrong type without its positions in lists.
		said := strings.NewReplacer("containers[0].env[0].value:", "containers.env.value:").Replace(got.Output)
		if want.rejected != (got.Code == 1) || !strings.Contains(said, want.field) || want.rejected && !strings.Contains(said, want.file+":") {
			t.Errorf("want %+v, got %s", want, got)
		}
		if warns := strings.Contains(said, "server-side apply rejects"); warns != (want.notApply && !want.rejected) {
			t.Errorf("want %+v, got %s", want, got)
		}
	}
}

// compareManifest returns how many objects the server accepted, rejected, and did not know.
func compareManifest(t *testing.T, j *judge, name, manifest string, seen map[string]answer) (counts [3]int) {
	dir := t.TempDir()
	harness.Write(t, dir, map[string]string{"manifest.yaml": manifest})
	objects, cases := objectsOf(t, manifest), verdicts(t, dir, j.version, "manifest.yaml")
	if len(cases) != max(len(objects), 1) {
		t.Fatalf("%s has %d objects, and the report %d", name, len(objects), len(cases))
	}
	for i, theirs := range j.judgeManifest(objects, seen) {
		if difference := disagreement(objects[i], theirs, cases[i]); difference != "" {
			t.Errorf("%s: %s: %s", name, cases[i].Name, difference)
		}
		switch {
		case cases[i].Skipped != nil:
			counts[2]++
		case cases[i].Failure != "":
			counts[1]++
		default:
			counts[0]++
		}
	}
	return counts
}

func TestManifestsGetTheRealServersVerdicts(t *testing.T) {
	j := newJudge(t)
	files, err := filepath.Glob(manifestsDir + "/*.yaml")
	if err != nil || len(files) < 60 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		compareManifest(t, j, file, harness.Read(t, file), map[string]answer{})
	}
}

func TestCorpusGetsTheRealServersVerdicts(t *testing.T) {
	corpus, j, seen := harness.Corpus(t), newJudge(t), map[string]answer{}
	var total [3]int
	for _, row := range corpus.Rows {
		built := harness.Run(t, harness.Plain().Command(corpus.Dir, nil, slices.Concat([]string{"build", "--no-findings"}, row.Flags(), []string{row.Dir})...))
		if built.Code != 0 {
			t.Fatal(built)
		}
		for i, count := range compareManifest(t, j, row.Dir, built.Output, seen) {
			total[i] += count
		}
	}
	if t.Logf("%d valid, %d rejected and %d unchecked, of which %d are distinct", total[0], total[1], total[2], len(seen)); total[0] == 0 {
		t.Error("nothing was compared")
	}
}
