// Package action carries out the request of a kustomize_build.
package action

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"rules_krm/tools/internal/atomicfile"
	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/digest"
	"rules_krm/tools/internal/emit"
	"rules_krm/tools/internal/render"
	"rules_krm/tools/internal/request"
	"rules_krm/tools/internal/secrets"
	"rules_krm/tools/internal/source"
	"rules_krm/tools/internal/transformers"
	"rules_krm/tools/internal/tree"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Render writes the outputs that arguments ask for. Warnings go to messages, and an error names the target.
func Render(ctx context.Context, arguments []string, messages io.Writer) error {
	build, err := request.Parse(arguments)
	if err == nil {
		err = run(ctx, build, messages)
	}
	// An error in an overlay's own fields already starts with its label.
	if err != nil && !strings.HasPrefix(err.Error(), build.Label+": ") {
		return fmt.Errorf("%s: %w", build.Label, err)
	}
	return err
}

func run(ctx context.Context, build *request.Build, messages io.Writer) error {
	known := &secrets.Set{}
	hidden, err := readHidden(build.SecretsInputs, known)
	if err != nil {
		return err
	}
	options, err := optionsFor(build)
	if err != nil {
		return known.HideIn(err)
	}
	options.Secrets = known
	result, err := render.Build(ctx, options)
	if err == nil && options.Blame {
		return atomicfile.Write(build.Blame, result.Blame) // The messages are the render's to give.
	}
	for _, message := range result.Messages {
		_, _ = fmt.Fprintf(messages, "%s: %s\n", build.Label, message)
	}
	if err == nil && build.Redacted != "" {
		err = writeRedacted(build, string(result.Manifest), hidden, known)
	}
	if err == nil && build.ProgramSecrets != "" {
		err = writeProgramSecrets(build.ProgramSecrets, result)
	}
	if err == nil && build.Releases != "" {
		err = writeJSON(build.Releases, result.Releases)
	}
	if err != nil {
		return err
	}
	return atomicfile.Write(build.Output, result.Manifest)
}

func writeJSON(file string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(file, text)
}

func optionsFor(build *request.Build) (render.Options, error) {
	options := render.Options{
		Inputs:      tree.New(),
		Root:        build.Root,
		Resolver:    source.Resolver{AnyFile: build.AnyFile},
		Overlays:    build.Overlays,
		Programs:    build.Programs,
		Shell:       build.Shell,
		Annotations: build.Annotations,
		Findings:    render.Policy{Off: build.Blame != "", Strict: build.Strict, Allowances: build.Allowances},
		Blame:       build.Blame != "",
	}
	for _, file := range build.Files {
		if err := addInput(options.Inputs, file); err != nil {
			return options, err
		}
	}
	for _, remote := range build.Remotes {
		if err := addRemote(&options.Resolver.Remotes, remote); err != nil {
			return options, err
		}
	}
	for _, image := range build.Images {
		name, newName, _ := strings.Cut(image.Key, "=")
		value, err := digest.Of(image.Files)
		if err != nil {
			return options, diag.Errorf("images: %s gives no digest for %s: %v", image.Label, name, err).
				WithCure(`It needs a "digest" output group, an OCI layout directory, or one file that holds sha256:<hex>.`)
		}
		options.Pins = append(options.Pins, transformers.Pin{Name: name, NewName: newName, Digest: value})
	}
	for _, key := range slices.Sorted(maps.Keys(build.Annotations)) {
		if !canBeAnnotation(key) {
			return options, diag.Errorf("annotations: kustomize cannot set the key %q, since it is empty or YAML does not read it as text", key).
				WithCure(`Change it in the annotations attribute, to a name such as "example.com/note".`)
		}
	}
	if build.Stamp == "" {
		return options, nil
	}
	stamped, err := os.ReadFile(build.Stamp)
	if err != nil {
		return options, err
	}
	return options, json.Unmarshal(stamped, &options.Annotations)
}

// canBeAnnotation tries a key out. Kustomize writes it without quotes.
func canBeAnnotation(key string) bool {
	trial := yaml.NewMapRNode(nil)
	if key == "" || trial.SetAnnotations(map[string]string{key: ""}) != nil {
		return false
	}
	_, err := emit.Document(trial)
	return err == nil
}
