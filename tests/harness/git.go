package harness

import (
	"crypto/rand"
	"testing"

	"rules_krm/tools/dev/checkout"
)

// Git runs a git command that must succeed.
func Git(t testing.TB, dir string, args ...string) {
	t.Helper()
	author := []string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"}
	_, err := checkout.Output(checkout.Command(dir, nil, "git", append(author, args...)...))
	Must(t, err)
}

// NewRepository returns a git repository with two commits, which no other has.
func NewRepository(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	Git(t, dir, "init", "--quiet")
	for range 2 {
		Git(t, dir, "commit", "--quiet", "--allow-empty", "--message", rand.Text())
	}
	return dir
}

// Clone returns a clone of a repository on the disk.
func Clone(t testing.TB, origin string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	Git(t, dir, append([]string{"clone", "--quiet", "file://" + origin, "."}, flags...)...)
	return dir
}
