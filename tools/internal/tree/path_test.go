package tree

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzPaths(f *testing.F) {
	for _, seed := range [][2]string{{"a/b", "../c"}, {".", ".."}, {"a", "../../a"}, {"a b/é", "./x//y/"}, {"a", "..b"}, {"ab", "../a"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, from, reference string) {
		dir, inside := Root.Join(from)
		if !inside || !utf8.ValidString(from+"/"+reference) {
			return
		}
		p, inside := dir.Join(reference)
		if inside != fs.ValidPath(string(p)) {
			t.Fatalf("%q from %q gave %q, inside: %t", reference, dir, p, inside)
		}
		if !inside {
			return
		}
		relative := p.RelativeTo(dir)
		if back, _ := dir.Join(relative); back != p {
			t.Errorf("%q from %q leads to %q, want %q", relative, dir, back, p)
		}
		if climbs := relative == ".." || strings.HasPrefix(relative, "../"); dir.Contains(p) == climbs {
			t.Errorf("%q contains %q: %t", dir, p, dir.Contains(p))
		}
		if under := filepath.ToSlash(p.Under("top")); under != "top" && !strings.HasPrefix(under, "top/") {
			t.Errorf("%q lies at %q", p, under)
		}
	})
}

func TestIsAbsolute(t *testing.T) {
	for reference, want := range map[string]bool{
		"/x": true, `\x`: true, `C:\x`: true, "c:/x": true, "FILE:///x": true, `\\host\share`: true,
		"x": false, "./C:/x": false, "a:b.yaml": false, "file.yaml": false, "https://example.com/x": false,
	} {
		if IsAbsolute(reference) != want {
			t.Errorf("IsAbsolute(%q) is not %t", reference, want)
		}
	}
}
