package servers

import (
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
)

// A Git is git's own HTTP backend.
type Git struct {
	*Server
	root string
}

// StartGit starts one with no repositories.
func StartGit(t testing.TB) *Git {
	root := t.TempDir()
	backend := &cgi.Handler{
		Path:   filepath.Join(command(t, root, "git", "--exec-path"), "git-http-backend"),
		Env:    []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
		Stderr: io.Discard,
	}
	return &Git{start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// As on the hosting services, the suffix is optional.
		r.URL.Path = strings.Replace(r.URL.Path, ".git/", "/", 1)
		backend.ServeHTTP(w, r)
	})), root}
}

// A Repository has the branch main.
type Repository struct {
	t testing.TB
	// Dir is its working tree, and URL is where to clone it.
	Dir, URL string
}

// Create makes a repository whose first commit has the files of a txtar archive, and the tag v1.
func (g *Git) Create(path, archive string) Repository {
	r := Repository{g.t, filepath.Join(g.root, path), g.URL + "/" + path + ".git"}
	harness.Must(g.t, os.MkdirAll(r.Dir, 0o755))
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Commit(archive, "v1")
	return r
}

// Git runs git in the repository.
func (r Repository) Git(args ...string) string {
	r.t.Helper()
	return command(r.t, r.Dir, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
}

// Commit commits the files of a txtar archive, moves a tag there, and returns the commit.
func (r Repository) Commit(archive, tag string) string {
	r.t.Helper()
	harness.Write(r.t, r.Dir, archives.Unpack(archive))
	r.Git("add", "--ignore-removal", ".")
	r.Git("commit", "--quiet", "--allow-empty", "--message=Test")
	r.Git("tag", "--force", "--annotate", "--message=Test", tag)
	return r.Git("rev-parse", "HEAD")
}

// Link stages a submodule at the latest commit of another repository. The caller writes .gitmodules.
func (r Repository) Link(path string, other Repository) {
	r.t.Helper()
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+other.Git("rev-parse", "HEAD")+","+path)
}
