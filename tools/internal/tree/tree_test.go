package tree

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func onDisk(t *testing.T, names ...string) string {
	dir, files := t.TempDir(), fstest.MapFS{}
	for _, name := range names {
		files[name] = &fstest.MapFile{Data: []byte(name)}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestDirectoriesMergeAndFilesClash(t *testing.T) {
	dir, files := onDisk(t, "made/a.yaml", "b.yaml", "hidden.yaml"), New()
	made, source := Path("made").Under(dir), Path("b.yaml").Under(dir)
	if err := errors.Join(files.Add("app", made), files.Add("app/b.yaml", source), files.Add("app/b.yaml", source)); err != nil {
		t.Fatal(err)
	}
	if got := files.Files(Root); !slices.Equal(got, []Path{"app/a.yaml", "app/b.yaml"}) {
		t.Errorf("got %q", got)
	}
	for _, p := range []Path{"app/a.yaml", "app", "app/b.yaml/below"} {
		if err := files.Add(p, source); err == nil || !strings.Contains(err.Error(), "two inputs lie at app") {
			t.Errorf("adding %s gave %v", p, err)
		}
	}
}

func TestLookupIgnoresHowAccentsAreComposedButNotCase(t *testing.T) {
	const decomposed = "cafe\u0301/Web.yaml"
	files := New()
	if err := files.Add(decomposed, Path("a").Under(onDisk(t, "a"))); err != nil {
		t.Fatal(err)
	}
	if got, kind := files.Lookup("caf\u00e9/Web.yaml"); got != decomposed || kind != File {
		t.Errorf("got %q, %v", got, kind)
	}
	if _, kind := files.Lookup("caf\u00e9/web.yaml"); kind != Missing {
		t.Error("the wrong case was found")
	}
	if got, _ := files.LookupAnyCase("CAF\u00c9/web.yaml"); got != decomposed {
		t.Errorf("the near match is %q", got)
	}
}
