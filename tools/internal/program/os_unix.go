//go:build unix

package program

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"rules_krm/tools/internal/tree"
)

// systemPath is the one opening to the host: scripts need cat and sed. Bazel's strict actions use the same.
const systemPath = "/bin:/usr/bin:/usr/local/bin"

// MaxVariable is the longest "NAME=value" that a process can be given.
const MaxVariable = 128<<10 - 1

func (s *Scratch) baseEnvironment(home, temp, tools string) map[string]string {
	return map[string]string{"PATH": tools + ":" + systemPath, "HOME": home, "TMPDIR": temp}
}

func (s *Scratch) commandLine(binary string, args []string) ([]string, error) {
	return append([]string{binary}, args...), nil
}

func addTool(dir, name, tool string) error {
	link := filepath.Join(dir, name)
	if info, err := os.Stat(tool); err != nil || info.Mode()&0o111 != 0 {
		return os.Symlink(tool, link)
	}
	// A script that was committed from Windows has no run bit.
	if err := tree.CopyFile(tool, link); err != nil {
		return err
	}
	return os.Chmod(link, 0o755)
}

func startGroup(command *exec.Cmd) (killAll func(), err error) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(command.SysProcAttr)
	if err := command.Start(); err != nil {
		return nil, err
	}
	return func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }, nil
}
