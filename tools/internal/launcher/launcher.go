// Package launcher tells a program what to do when it is started as a test or run target.
//
// Such a target is a link to the program called NAME.krm, with its task in NAME.krm.json beside it. So it needs
// no shell and no variable, and works under "bazel run", from bazel-bin, and among another program's runfiles.
package launcher

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/bazelbuild/rules_go/go/runfiles"
)

const (
	linkSuffix = ".krm"
	// maxLinks ends a loop of links.
	maxLinks = 40
)

// A Task is a verb, and the manifests to apply it to.
type Task struct {
	Label string `json:"label"`
	Verb  string `json:"verb"`
	Items []Item `json:"items"`
	// Files has further files by their role, which Find turns into OS paths too. Settings are the verb's own.
	Files    map[string][]File `json:"files"`
	Settings json.RawMessage   `json:"settings"`
	Before   []Step            `json:"before"`
	// Runfile is the task's own path in the runfiles.
	Runfile string `json:"runfile"`
	// ExecPath is its path in Bazel's execution root.
	ExecPath string `json:"exec_path"`

	file     string
	runfiles *runfiles.Runfiles
}

// A File has the name that messages call it by.
type File struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

// An Item is a manifest with its golden. Its files are paths in the runfiles, which Find turns into OS paths.
type Item struct {
	Label  string `json:"label"`
	Name   string `json:"name"`
	Built  string `json:"built"`
	Golden string `json:"golden"`
	// ProgramSecrets lists the Secrets that programs made.
	ProgramSecrets string `json:"program_secrets"`
}

// Find returns the task of the program that was started by a name, or nil if that is the program itself.
func Find(program string) (*Task, error) {
	link := findLink(program)
	if link == "" {
		return nil, nil
	}
	task := &Task{file: withoutExe(link) + ".json"}
	text, err := os.ReadFile(task.file)
	if err == nil {
		err = json.Unmarshal(text, task)
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not know its task: %w\nRun it where Bazel built it, or link to it there. A copy does not work", program, err)
	}
	return task, task.locate(link)
}

func withoutExe(name string) string {
	if extension := filepath.Ext(name); strings.EqualFold(extension, ".exe") {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// findLink follows links from a program's name until it meets a target's, and returns that as an absolute path.
func findLink(program string) string {
	name, err := exec.LookPath(program)
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return ""
	}
	var link string
	for range maxLinks {
		if strings.HasSuffix(withoutExe(name), linkSuffix) {
			// A user's own link may have such a name too, and then has no task beside it.
			if link, _ = filepath.Abs(name); exists(withoutExe(link) + ".json") {
				break
			}
		}
		next := nextName(name)
		if next == name {
			break
		}
		name = next
	}
	return link
}

// nextName returns what a link points to. Any other name it spells out, since Windows may have shortened it.
func nextName(name string) string {
	target, err := os.Readlink(name)
	if err != nil {
		return resolved(name)
	}
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(resolved(filepath.Dir(name)), target)
}

func resolved(name string) string {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		return target
	}
	return name
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// locate takes the items from the first runfiles that hold the task. The variables come last, since they may be another program's.
func (t *Task) locate(link string) error {
	manifest, dir := os.Getenv("RUNFILES_MANIFEST_FILE"), os.Getenv("RUNFILES_DIR")
	// The library would prefer this variable to the directory that it is given.
	if err := os.Unsetenv("RUNFILES_MANIFEST_FILE"); err != nil {
		return err
	}
	var places []runfiles.Option
	if around, ok := strings.CutSuffix(t.file, string(filepath.Separator)+filepath.FromSlash(t.Runfile)); ok {
		places = append(places, runfiles.Directory(around))
	}
	places = append(places, runfiles.ManifestFile(link+".runfiles_manifest"), runfiles.Directory(link+".runfiles"),
		runfiles.ManifestFile(manifest), runfiles.Directory(dir))
	for _, place := range places {
		files, err := runfiles.New(place, runfiles.SourceRepo(""))
		if err != nil {
			continue
		}
		if own, err := files.Rlocation(t.Runfile); err == nil && exists(own) {
			return t.locateIn(files)
		}
	}
	return fmt.Errorf("%s cannot find its runfiles.\nRun: bazel build %[1]s", t.Label)
}

func (t *Task) locateIn(files *runfiles.Runfiles) (err error) {
	t.runfiles = files
	for _, listed := range t.Files {
		for i := range listed {
			if listed[i].Path, err = files.Rlocation(listed[i].Path); err != nil {
				return err
			}
		}
	}
	for i := range t.Items {
		item := &t.Items[i]
		for _, file := range []*string{&item.Built, &item.Golden, &item.ProgramSecrets} {
			if *file == "" {
				continue
			}
			if *file, err = files.Rlocation(*file); err != nil {
				return err
			}
		}
	}
	return nil
}

// Workspace returns the directory of the workspace that the target is from, or "" if that cannot be told.
func (t *Task) Workspace() string {
	if dir := os.Getenv("BUILD_WORKSPACE_DIRECTORY"); dir != "" {
		return dir
	}
	// Bazel keeps the workspace's path in this file of its output base.
	for dir := filepath.Dir(resolved(t.file)); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if workspace, err := os.ReadFile(filepath.Join(dir, "DO_NOT_BUILD_HERE")); err == nil {
			return strings.TrimSuffix(string(workspace), "\n")
		}
	}
	return ""
}

// EnterUsersDir makes relative arguments mean what was typed. "bazel run" starts the runner in its runfiles, and says where the user is.
func EnterUsersDir() error {
	here, _ := os.Getwd()
	inRunfiles := filepath.Ext(here) == ".runfiles" || filepath.Ext(filepath.Dir(here)) == ".runfiles"
	if dir := os.Getenv("BUILD_WORKING_DIRECTORY"); dir != "" && inRunfiles {
		return os.Chdir(dir)
	}
	return nil
}
