package action

import (
	"errors"
	"slices"
	"strings"

	"rules_krm/tools/internal/atomicfile"
	"rules_krm/tools/internal/golden"
	"rules_krm/tools/internal/manifest"
	"rules_krm/tools/internal/render"
	"rules_krm/tools/internal/request"
	"rules_krm/tools/internal/secrets"
)

// readHidden gives known the values of the sensitive builds among the inputs, and returns their hashes.
func readHidden(files []string, known *secrets.Set) (all golden.Hidden, err error) {
	for _, file := range files {
		hashes, err := known.AddFile(file)
		if err != nil {
			return all, err
		}
		all.Hashes = append(all.Hashes, hashes...)
	}
	return all, nil
}

func writeRedacted(build *request.Build, built string, hidden golden.Hidden, known *secrets.Set) error {
	// The named values are inherited variables. They may be private keys, and no golden may depend on them.
	for _, value := range known.Unnamed() {
		hidden.Values = append(hidden.Values, []byte(value))
	}
	redacted, err := hidden.Redact(built)
	if err != nil {
		return known.HideIn(err)
	}
	return errors.Join(atomicfile.Write(build.Redacted, []byte(redacted)), writeJSON(build.SecretsOutput, hidden))
}

// writeProgramSecrets lists the resources that hold a secret value from a program, by the names that they have in the end.
func writeProgramSecrets(file string, result render.Result) error {
	var names strings.Builder
	if len(result.ProgramSecrets) > 0 {
		for _, document := range manifest.Documents(string(result.Manifest)) {
			if slices.ContainsFunc(slices.Collect(secrets.Values(document.Node)), func(value string) bool { return result.ProgramSecrets[value] }) {
				names.WriteString(document.String() + "\n")
			}
		}
	}
	return atomicfile.Write(file, []byte(names.String()))
}
