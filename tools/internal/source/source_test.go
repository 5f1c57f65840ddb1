package source

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/tree"
)

func TestSameRemote(t *testing.T) {
	const declared = "https://github.com/example/shop.git?ref=v1"
	for reference, want := range map[string]bool{
		"https://github.com/example/shop//deploy?ref=v1":         true,
		"https://GitHub.com/example/shop/deploy/?version=v1":     true,
		"github.com/example/shop.git/deploy?ref=v1&timeout=9":    true,
		"git@github.com:example/shop.git//deploy?ref=v1":         true,
		"ssh://git@github.com/example/shop?ref=v1":               true,
		"git::https://github.com/example/shop?ref=v1":            true,
		"https://github.com/example/shop//deploy?ref=v2":         false,
		"https://github.com/example/shop//deploy":                false,
		"https://github.com/example/shop2?ref=v1":                false,
		"https://example.com/example/shop?ref=v1":                false,
		"https://github.com/example/shop/raw/v1/all.yaml?ref=v1": false,
	} {
		if SameRemote(declared, reference) != want {
			t.Errorf("%s: want %t", reference, want)
		}
	}
}

// FuzzReferences checks that a reference comes to a declared file that the restrictor allows, or to an error with a cure.
func FuzzReferences(f *testing.F) {
	for _, seed := range []string{
		"a.yaml", `sub\..\a.yaml`, "../b.yaml", "../../x", "C:/a.yaml", "A.yaml", "git@example.com:shop/repo.git//web?ref=v1", "https://example.com/shop/repo//..",
	} {
		f.Add(seed)
	}
	file := filepath.Join(f.TempDir(), "file")
	files, resolver := tree.New(), &Resolver{}
	err := errors.Join(os.WriteFile(file, nil, 0o644), files.Add("app/a.yaml", file), files.Add("b.yaml", file),
		resolver.Remotes.Declare("//:repo", "https://example.com/shop/repo?ref=v1", []RemoteFile{{Path: "web/kustomization.yaml", Real: file}}))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, reference string) {
		target, err := resolver.Entry(Location{Tree: files, Path: "app"}, reference)
		var explained *diag.Error
		switch {
		case err != nil && (!errors.As(err, &explained) || explained.Cure == ""):
			t.Errorf("no cure in: %v", err)
		case err != nil:
		case tree.IsAbsolute(reference), target.Kind == tree.File && target.Path != "app/a.yaml":
			t.Errorf("%q was taken for %s", reference, target)
		}
	})
}
