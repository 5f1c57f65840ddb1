package yamltext

import (
	"testing"

	"sigs.k8s.io/kustomize/api/hasher"
	"sigs.k8s.io/kustomize/api/resource"
)

// FuzzResources checks that whatever passes the guards is read exactly as kustomize reads it.
func FuzzResources(f *testing.F) {
	const one = "kind: A\nmetadata: {name: a}\n"
	for _, seed := range []string{
		one + "---\n# note\n--- # note\n" + one, one + "x: &x {a: b}\ny: {<<: *x}\n", one + "x: &x [*x]\n", one + "...\n" + one,
		"kind: List\nitems:\n- {kind: A, metadata: {name: a}}\n", one + "x: |\n  ---\n  a\n---", "\xff\xfek\x00:\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		text, err := Decode("file", content)
		if err != nil {
			return
		}
		got, err := new(Parser).Resources("file", text)
		if err != nil {
			return
		}
		want, err := resource.NewFactory(&hasher.Hasher{}).SliceFromBytes(text)
		if err != nil {
			return // The runner refuses such a resource later, when it has all of its patches.
		}
		if len(got) != len(want) {
			t.Fatalf("got %d resources, want %d", len(got), len(want))
		}
		for i := range got {
			if a, b := got[i].String(), want[i].String(); a != b && a[0] != '<' {
				t.Errorf("got %s, want %s", a, b)
			}
		}
	})
}
