package program

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/bazelbuild/rules_go/go/runfiles"

	"rules_krm/tools/internal/request"
)

// An installation is a program made ready to run from any directory.
type installation struct {
	binary string
	env    map[string]string
}

func (s *Scratch) install(program *request.Program) (*installation, error) {
	if known, ok := s.installed[program]; ok {
		return known, nil
	}
	installed, err := s.newInstallation(program)
	if err != nil {
		return nil, fmt.Errorf("could not be set up: %s", s.Hide(err.Error()))
	}
	s.installed[program] = installed
	return installed, nil
}

func (s *Scratch) newInstallation(program *request.Program) (*installation, error) {
	files, err := findRunfiles(program)
	if err != nil {
		return nil, err
	}
	dir, err := s.NewDir()
	if err != nil {
		return nil, err
	}
	home, temp, tools := filepath.Join(dir, "home"), filepath.Join(dir, "tmp"), filepath.Join(dir, "bin")
	if err := errors.Join(os.Mkdir(home, 0o755), os.Mkdir(temp, 0o755), os.Mkdir(tools, 0o755)); err != nil {
		return nil, err
	}
	installed := &installation{env: s.baseEnvironment(home, temp, tools)}
	for _, entry := range files.Env() {
		name, value, _ := strings.Cut(entry, "=")
		installed.env[name] = value
	}
	// Java's runfiles library reads a manifest only when this is set.
	if installed.env["RUNFILES_MANIFEST_FILE"] != "" {
		installed.env["RUNFILES_MANIFEST_ONLY"] = "1"
	}
	for name, runfile := range program.Tools {
		tool, err := files.Rlocation(runfile)
		if err == nil {
			err = addTool(tools, name, tool)
		}
		if err != nil {
			return nil, fmt.Errorf("tool %s: %w", name, err)
		}
	}
	if program.Script == "" {
		installed.binary, err = files.Rlocation(program.Binary)
		return installed, err
	}
	// A script runs from the copied tree, where it finds its neighbours and cannot write to the sources.
	if installed.binary, err = s.Place(s.Inputs, program.Script); err != nil {
		return nil, err
	}
	return installed, os.Chmod(installed.binary, 0o755)
}

// findRunfiles prefers the tree. Without symlinks Bazel leaves a directory that holds only the manifest.
func findRunfiles(program *request.Program) (*runfiles.Runfiles, error) {
	// The library would prefer the runner's own manifest to the directory that it is given.
	if err := os.Unsetenv("RUNFILES_MANIFEST_FILE"); err != nil {
		return nil, err
	}
	carrier, err := filepath.Abs(program.Carrier)
	if err != nil {
		return nil, err
	}
	dir := carrier + ".runfiles"
	if _, err := os.Stat(filepath.Join(dir, program.Binary)); err == nil {
		return runfiles.New(runfiles.Directory(dir), runfiles.SourceRepo(""))
	}
	for _, manifest := range []string{carrier + ".runfiles_manifest", filepath.Join(dir, "MANIFEST")} {
		if _, err := os.Stat(manifest); err == nil {
			return runfiles.New(runfiles.ManifestFile(manifest), runfiles.SourceRepo(""))
		}
	}
	return nil, errors.New("its file is missing, or is a link to something that the sandbox hides, such as a file in /tmp")
}

// interpreterLine returns the "#!" line that a file starts with, or "".
func interpreterLine(file string) string {
	opened, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer func() { _ = opened.Close() }()
	line, _ := bufio.NewReader(io.LimitReader(opened, 256)).ReadString('\n')
	if !strings.HasPrefix(line, "#!") {
		return ""
	}
	return strings.TrimSuffix(line, "\n")
}
