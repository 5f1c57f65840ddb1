// Package bazel runs tools/bazel in a throwaway workspace.
package bazel

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"rules_krm/tools/dev/checkout"
)

// A Workspace is a directory with a MODULE.bazel.
type Workspace struct {
	Dir string
	// IsBusy spares its server the flags that the checks give to short-lived ones, with which much analysis is slower.
	IsBusy bool
}

// CacheDir returns the directory in which the development tools keep what they install and compile.
func CacheDir() string {
	user, _ := os.UserCacheDir()
	return cmp.Or(os.Getenv("RULES_KRM_CACHE"), filepath.Join(user, "rules_krm"))
}

// LocalModule returns a MODULE.bazel that takes rules_krm from the checkout.
func LocalModule() string {
	return fmt.Sprintf("bazel_dep(name = \"rules_krm\")\nlocal_path_override(module_name = \"rules_krm\", path = %q)\n", checkout.Root())
}

// TopFolder returns the one folder in an archive, which has the archive's name.
func TopFolder(archive string) string {
	return strings.TrimSuffix(filepath.Base(archive), ".tar.gz")
}

// ArchiveModule returns a MODULE.bazel that takes rules_krm from an archive.
func ArchiveModule(archive string) string {
	return fmt.Sprintf("bazel_dep(name = \"rules_krm\")\narchive_override(module_name = \"rules_krm\", urls = [%q], strip_prefix = %q)\n",
		"file://"+archive, TopFolder(archive))
}

// Command returns a Bazel command. Those that build share compiled Go with other workspaces, through a disk cache.
func (w Workspace) Command(verb string, args ...string) *exec.Cmd {
	if slices.Contains([]string{"build", "test", "run", "cquery", "aquery"}, verb) {
		cache := "--disk_cache=" + filepath.Join(CacheDir(), "bazel")
		// Without the mount, Bazel 7's sandbox would hide a checkout below /tmp.
		args = append([]string{cache, "--remote_download_outputs=all", "--noshow_progress", "--sandbox_add_mount_pair=/tmp"}, args...)
	}
	// Outside the checkout, Bazelisk would take the latest version.
	version, _ := os.ReadFile(checkout.Path(".bazelversion"))
	env := []string{"USE_BAZEL_VERSION=" + cmp.Or(os.Getenv("USE_BAZEL_VERSION"), strings.TrimSpace(string(version)))}
	if w.IsBusy {
		env = append(env, "OFFLINE_BAZEL_JVM_FLAGS=")
	}
	return checkout.Command(w.Dir, env, checkout.Path("tools/bazel"), append([]string{verb}, args...)...)
}

// Run runs a Bazel command and returns its standard output.
func (w Workspace) Run(verb string, args ...string) (string, error) {
	return checkout.Output(w.Command(verb, args...))
}

// Info returns one value of "bazel info".
func (w Workspace) Info(key string) (string, error) {
	value, err := w.Run("info", key)
	return strings.TrimSpace(value), err
}

// Remove stops the workspace's server, and deletes its outputs and the workspace itself.
func (w Workspace) Remove() error {
	_, err := w.Run("clean", "--expunge")
	return errors.Join(err, os.RemoveAll(w.Dir))
}
