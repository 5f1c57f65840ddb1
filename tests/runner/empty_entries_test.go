//go:build unix

package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"rules_krm/tests/archives"
	"rules_krm/tests/harness"
)

// TestAnEmptyEntryIsHarmlessOrNamed puts a bare dash at the head of each list in turn.
func TestAnEmptyEntryIsHarmlessOrNamed(t *testing.T) {
	files := archives.Unpack(harness.Read(t, "../testdata/every-list.txtar"))
	build := func(t *testing.T, edits map[string]string) harness.Result {
		dir := t.TempDir()
		harness.Write(t, dir, files)
		harness.Write(t, dir, edits)
		return harness.Run(t, harness.Tested().Command(dir, nil, "build", "."))
	}
	harness.Expect(t, build(t, nil).String(), "exit 0")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		lines := strings.SplitAfter(files[name], "\n")
		for i, line := range lines {
			indent, _, isEntry := strings.Cut(line, "- ")
			if !isEntry || strings.TrimSpace(indent) != "" || i > 0 && !strings.HasSuffix(lines[i-1], ":\n") {
				continue
			}
			place, field := fmt.Sprintf("%s:%d: ", name, i+1), ""
			if i > 0 {
				field = strings.Trim(lines[i-1], " -:\n")
			}
			t.Run(place+field, func(t *testing.T) {
				t.Parallel()
				edited := strings.Join(slices.Insert(slices.Clone(lines), i, indent+"-\n"), "")
				if result := build(t, map[string]string{name: edited}); result.Code != 0 {
					harness.Expect(t, result.Messages, place, field, "an entry is empty", "!nil pointer", "!cannot handle")
				}
			})
		}
	}
}
