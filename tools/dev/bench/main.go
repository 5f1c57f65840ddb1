//go:build unix

// Command bench compares the runner with the kustomize CLI. tools/bench runs it, and docs/speed.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rules_krm/tools/dev/bazel"
	"rules_krm/tools/dev/checkout"
	"rules_krm/tools/dev/corpus"
	"rules_krm/tools/dev/workload"
)

const cliModule = "sigs.k8s.io/kustomize/kustomize/v5@v5.8.2"

var (
	rounds  = flag.Int("rounds", 5, "how often each program runs")
	only    = flag.String("only", "", "a regular expression for the rows to run")
	archive = flag.String("archive", "", "a release archive to measure in place of the checkout")
)

type bench struct {
	// module is the MODULE.bazel that supplies rules_krm.
	module      string
	scratch     string
	workspace   bazel.Workspace
	cli, runner string
	corpus      *corpus.Corpus
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	wanted, err := regexp.Compile(*only)
	if err != nil || *rounds < 1 {
		return errors.Join(err, errors.New("-only takes a regular expression, and -rounds a number from 1"))
	}
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	b := &bench{scratch: scratch, workspace: bazel.Workspace{Dir: filepath.Join(scratch, "workspace")}}
	defer func() { err = errors.Join(err, b.workspace.Remove(), os.RemoveAll(scratch)) }()
	if err := b.prepare(); err != nil {
		return err
	}
	fmt.Println("| Work | Ratio | Range | Aim | Slower side | Faster side | Peak memory |\n|---|---|---|---|---|---|---|")
	for _, row := range b.rows() {
		switch {
		case !wanted.MatchString(row.name):
		case row.needsCorpus && b.corpus == nil:
			fmt.Printf("| %s | skipped: set %s | | | | | |\n", row.name, corpus.Variable)
		default:
			if err := row.report(); errors.Is(err, exec.ErrNotFound) {
				fmt.Printf("| %s | skipped: %v | | | | | |\n", row.name, strings.TrimSpace(err.Error()))
			} else if err != nil {
				return fmt.Errorf("%s: %w", row.name, err)
			}
		}
	}
	return nil
}

// prepare installs the CLI, and has Bazel supply the runner that a user's build gets.
func (b *bench) prepare() (err error) {
	b.module = bazel.LocalModule()
	if *archive != "" {
		file, err := filepath.Abs(*archive)
		if err != nil {
			return err
		}
		b.module = bazel.ArchiveModule(file)
	}
	if err := checkout.WriteFiles(b.workspace.Dir, overlayWorkspace(b.module)); err != nil {
		return err
	}
	if dir := os.Getenv(corpus.Variable); dir != "" {
		if b.corpus, err = corpus.Load(dir); err != nil {
			return err
		}
	}
	log.Print("Building the CLI and the runner")
	b.cli = filepath.Join(b.workspace.Dir, "kustomize")
	if _, err := checkout.Output(checkout.Command(b.scratch, []string{"GOBIN=" + b.workspace.Dir}, "go", "install", cliModule)); err != nil {
		return err
	}
	if _, err := b.workspace.Run("build", "//:runner"); err != nil {
		return err
	}
	b.runner = filepath.Join(b.workspace.Dir, "bazel-bin", "runner")
	for name, files := range map[string]map[string]string{"1000": workload.Fleet(1000), "10000": workload.Fleet(10000)} {
		if err := checkout.WriteFiles(filepath.Join(b.scratch, name), files); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) rows() []row {
	small, kubeflow := []corpus.Row{{Dir: workload.OverlayDir(0)}}, []corpus.Row{{Dir: "kubeflow-manifests/example"}}
	var root string
	var all []corpus.Row
	if b.corpus != nil {
		root, all = b.corpus.Dir, b.corpus.Rows
	}
	cli, runner := []string{b.cli, "build"}, []string{b.runner, "build"}
	compare := func(name, aim string, slower, faster []string, w work) row {
		return row{
			name: name, aim: aim, needsCorpus: w.root == "", sameBytes: slower[1] == faster[1],
			slower: processes(slower, w.root, w.builds, w.repeats), faster: processes(faster, w.root, w.builds, w.repeats),
		}
	}
	var rows, extras []row
	for _, w := range []work{
		{"small overlay", "at least 7", b.workspace.Dir, 20, small},
		{"argo-cd cluster-install", "at least 13", root, 4, []corpus.Row{{Dir: "argo-cd/manifests/cluster-install"}}},
		{"kubeflow example", "at least 9", root, 1, kubeflow},
		{"whole corpus", "at least 8", root, 1, all},
		{"1,000 resources", "at least 25", b.scratch, 1, []corpus.Row{{Dir: "1000"}}},
	} {
		rows = append(rows, compare(w.name, w.aim, cli, runner, w))
		extras = append(extras,
			compare("with findings over without, "+w.name, "at most 1.1", runner, []string{b.runner, "build", "--no-findings"}, w),
			compare("blame over build, "+w.name, "at most 3", []string{b.runner, "blame"}, runner, w))
	}
	for _, shape := range workload.Shapes {
		extras = append(extras, b.shapeRow(shape))
	}
	return slices.Concat(rows, extras, []row{
		{
			name: "runner, 10,000 over 1,000", aim: "at most 15",
			slower: processes(runner, b.scratch, []corpus.Row{{Dir: "10000"}}, 1),
			faster: processes(runner, b.scratch, []corpus.Row{{Dir: "1000"}}, 5),
		},
		b.validationRow(work{"small overlay", "0.1 s", b.workspace.Dir, 10, small}),
		// A server rejects its one Profile, whose name is a placeholder.
		b.validationRow(work{"kubeflow example", "3 s and 200 MB", root, 1, kubeflow}, "-skip=Profile/*"),
		{name: "300 overlays in Bazel", aim: "at least 3", sameBytes: true, slower: b.rebuilds("cli"), faster: b.rebuilds("krm")},
		b.diffRow(),
		b.bundleRow(),
		b.applyRow("1,000 new objects", false),
		b.applyRow("1,000 unchanged objects", true),
	})
}

// A work is builds to time, and what the project aims for.
type work struct {
	name, aim, root string
	repeats         int
	builds          []corpus.Row
}
