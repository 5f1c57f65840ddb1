package stamp

import (
	"maps"
	"strings"
	"testing"
)

const status = "STABLE_COMMIT 0123\r\nSTABLE_NOTE two words {STABLE_COMMIT} $1\nSTABLE_EMPTY\n"

func TestValuesAreInsertedAsTheyAre(t *testing.T) {
	got, err := Expand(map[string]string{"a": "{STABLE_COMMIT}-{STABLE_EMPTY}", "b": "{STABLE_NOTE}", "json": `{"k": {}}`}, status)
	if want := (map[string]string{"a": "0123-", "b": "two words {STABLE_COMMIT} $1", "json": `{"k": {}}`}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUnknownAndVolatileKeysAreErrors(t *testing.T) {
	for _, key := range []string{"{STABLE_COMIT}", "{BUILD_TIMESTAMP}"} {
		if _, err := Expand(map[string]string{"a": key}, status); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s gave %v", key, err)
		}
	}
}
