package input

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBlameHoldsOnlyAsFarAsItFitsTheManifest(t *testing.T) {
	const manifest = "apiVersion: v1\nkind: ConfigMap\ndata:\n  random: one\n  extra: a\n  last: b\n"
	blame := filepath.Join(t.TempDir(), "blame")
	if err := os.WriteFile(blame, []byte("a:1\tapiVersion: v1\na:2\tkind: ConfigMap\na:3\tdata:\nb:7\t  random: two\nb:8\t  last: b\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Read("built.yaml", blame, strings.NewReader(manifest))
	if err != nil {
		t.Fatal(err)
	}
	for field, want := range map[string]string{"data[random]": "b:7", "data.missing": "a:3", "data.extra": "built.yaml:5", "data.last": "built.yaml:6"} {
		if got := file.Resources[0].Site(field, "").String(); got != want {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
	}
}
