package bundle

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/hooks"
	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/internal/sops"
	"rules_krm/tools/internal/stamp"
)

// A HookChoice says what becomes of the hooks that no install or upgrade runs. Flux would apply them as ordinary
// objects.
type HookChoice string

// The choices.
const (
	RefuseHooks HookChoice = ""
	KeepHooks   HookChoice = "keep"
	DropHooks   HookChoice = "drop"
)

// publishable returns the resources of one key that go into the bundle.
func publishable(key string, documents []manifest.Document, choice HookChoice) ([]manifest.Document, error) {
	var kept []manifest.Document
	var refusedHooks, encrypted []string
	for _, document := range documents {
		hook := hooks.Of(document.Annotations())
		if hook != nil && !hook.RunsInApply() {
			if choice == DropHooks {
				continue
			}
			if choice == RefuseHooks {
				refusedHooks = append(refusedHooks, fmt.Sprintf("%s, a %s hook", document.ID, hook))
			}
		}
		field := sops.EncryptedField(document.Node)
		if field != "" && !sops.IsWhole(document.Node) {
			encrypted = append(encrypted, fmt.Sprintf("%s: %s", document.ID, field))
		}
		kept = append(kept, document)
	}
	switch {
	case len(refusedHooks) > 0:
		return nil, diag.Errorf("builds: %q has hooks that no install runs, and that Flux would apply at once", key).
			WithList(refusedHooks).
			WithCure(`Set hooks = "drop" to leave them out, or hooks = "keep" if the bundle's reader knows Helm's hooks.`)
	case len(encrypted) > 0:
		return nil, diag.Errorf("builds: %q has values that are still encrypted, in resources that are not encrypted whole", key).
			WithList(encrypted).
			WithCure("Encrypt the whole resource with sops, and list that file under resources. %s", sops.KeepAdvice)
	}
	return kept, nil
}

// Settings are what the rule tells the verbs of a bundle.
type Settings struct {
	Label     string            `json:"bundle"`
	Unstamped []stamp.Unstamped `json:"unstamped"`
}

// ReadFinished returns a bundle that Build has made, unless it is only half made.
func (s Settings) ReadFinished(dir string, allowEmpty bool) (Files, error) {
	files, err := read(dir)
	if err != nil {
		return nil, err
	}
	var emptyKeys []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := stamp.Check(s.Unstamped, files[name]); err != nil {
			return nil, err
		}
		if string(files[name]) == kustomizationHead+emptyList {
			emptyKeys = append(emptyKeys, fmt.Sprintf("%q", path.Dir(name)))
		}
	}
	if len(emptyKeys) > 0 && !allowEmpty {
		keys := strings.Join(emptyKeys, ", ")
		return nil, diag.Errorf("the build of %s is empty, so a GitOps tool would delete all that it had", keys).
			WithCure("If that is intended, pass -allow-empty.")
	}
	return files, nil
}
