// Package validate checks manifests, and reports each problem at the line that set it.
package validate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/secrets"
	"rules_krm/tools/internal/sops"
	"rules_krm/tools/internal/visible"
	"rules_krm/tools/kube/internal/apiserver"
	"rules_krm/tools/kube/internal/input"
)

// Settings are those of a kustomize_validate_test.
type Settings struct {
	KubeVersion string   `json:"kube_version"`
	MissingCRDs string   `json:"missing_crds"`
	Skip        []string `json:"skip"`
}

// A Run is one validation. Its manifests share their CRDs.
type Run struct {
	// Secrets has the values to hide, beside those of the Secrets in the manifests.
	Secrets secrets.Set

	settings Settings
	server   *apiserver.Server
	skips    []*regexp.Regexp
	defined  map[schema.GroupKind]*input.Resource
}

// New checks the settings.
func New(settings Settings) (r *Run, err error) {
	r = &Run{settings: settings, defined: map[schema.GroupKind]*input.Resource{}}
	if settings.MissingCRDs != "warn" && settings.MissingCRDs != "error" {
		return nil, fmt.Errorf(`missing CRDs can be "warn" or "error", not %q`, settings.MissingCRDs)
	}
	for _, entry := range settings.Skip {
		if parts := strings.Split(entry, "/"); len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
			return nil, fmt.Errorf("the entry %q of skip is not KIND/NAME or KIND/NAMESPACE/NAME. A * stands for any text in one part", entry)
		}
		pattern, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(entry), `\*`, "[^/]*") + "$")
		if err != nil {
			return nil, err
		}
		r.skips = append(r.skips, pattern)
	}
	r.server, err = apiserver.New(settings.KubeVersion)
	return r, err
}

// AddCRDs takes the CRDs of files that are not themselves under test, and passes over all else in them.
func (r *Run) AddCRDs(files []*input.File) error {
	for _, file := range files {
		for _, resource := range file.Resources {
			if err := r.addCRD(resource); err != nil {
				r.Secrets.AddText(resource.Text())
				return r.Secrets.HideIn(err)
			}
		}
	}
	if len(files) > 0 && len(r.defined) == 0 {
		return diag.Site{File: files[0].Name, Field: "crds"}.Errorf("neither this nor any other of the files has a CustomResourceDefinition").
			WithCure("Name the files or builds that have the CRDs.")
	}
	return nil
}

func (r *Run) addCRD(resource *input.Resource) error {
	if !apiserver.IsCRD(resource.Kind) {
		// A directory of CRDs may hold a kustomization or a patch too, but text that is not YAML may have been a CRD.
		if len(resource.Faults) > 0 && resource.Kind.Kind == "" && strings.Contains(resource.Text(), "CustomResourceDefinition") {
			return resource.Faults[0]
		}
		return nil
	}
	if resource.JSON == nil {
		return resource.Faults[0]
	}
	kind, err := r.server.Define(resource.JSON)
	if earlier := r.defined[kind]; err == nil && earlier != nil && !apiserver.HaveSameSpec(earlier.JSON, resource.JSON) {
		err = errors.New("it differs from the CRD for the same kind at " + earlier.Site("", "").String())
	}
	if err != nil {
		return resource.Site("", "").Errorf("%s cannot be used: %v", resource, err).WithCure("Mend it, or take it out of crds.")
	}
	r.defined[kind] = resource
	return nil
}

// Check judges each resource of the manifests.
func (r *Run) Check(files []*input.File) *Report {
	report := &Report{version: r.server.Version()}
	for _, file := range files {
		for _, resource := range file.Resources {
			if apiserver.IsCRD(resource.Kind) {
				_, _ = r.server.Define(resource.JSON) // Its own verdict says what is wrong with it.
			}
			if resource.JSON == nil {
				r.Secrets.AddText(resource.Text())
			} else if secretKind.Match(resource.JSON) {
				r.Secrets.AddText(string(resource.JSON))
			}
		}
	}
	used := make([]bool, len(r.skips))
	for _, file := range files {
		r.server.ReleaseNodePorts()
		for _, resource := range file.Resources {
			result := Result{Subject: visible.Line(resource.String())}
			for i, pattern := range r.skips {
				kind := resource.Kind.Kind + "/"
				if resource.Kind.Kind != "" && (pattern.MatchString(kind+resource.Name) || pattern.MatchString(kind+resource.Namespace+"/"+resource.Name)) {
					used[i], result.Status = true, Skipped
				}
			}
			if result.Status != Skipped {
				r.judge(resource, &result)
			}
			report.Results = append(report.Results, result)
		}
	}
	for i, entry := range r.settings.Skip {
		if !used[i] {
			text := fmt.Sprintf("skip: %q matches no resource. Correct the entry, or remove it.", entry)
			report.Stale = append(report.Stale, Result{Subject: "skip " + visible.Line(entry), Status: Rejected, Errors: []string{text}})
		}
	}
	return report
}

func (r *Run) judge(resource *input.Resource, result *Result) {
	line := func(site diag.Site, label string, problem apiserver.Problem) string {
		text := problem.Text
		if resource.Kind.Kind == "Secret" {
			text = quotedCharacter.ReplaceAllString(text, "invalid character")
		}
		if text = visible.Line(r.Secrets.Hide(text)); problem.Hint != "" {
			text = strings.TrimSuffix(text, ".") + ". " + problem.Hint
		}
		return fmt.Sprintf("%s: %s%s: %s", site, label, result.Subject, text)
	}
	for _, fault := range resource.Faults {
		result.Errors = append(result.Errors, line(fault.Site, "", apiserver.Problem{Text: fault.Cause, Hint: fault.Cure}))
	}
	if field := encryptedField(resource); field != "" {
		problem := apiserver.Problem{Text: field + " is still encrypted", Hint: sops.Cure}
		result.Errors = append(result.Errors, line(resource.Site(field, ""), "", problem))
	}
	var verdict apiserver.Verdict
	if resource.JSON != nil {
		verdict = r.server.Create(resource.Kind, resource.JSON)
	}
	for _, problem := range verdict.Errors {
		result.Errors = append(result.Errors, line(resource.Site(problem.Field, problem.Text), "", problem))
	}
	for _, problem := range verdict.Warnings {
		result.Notes = append(result.Notes, line(resource.Site(problem.Field, problem.Text), "warning: ", problem))
	}
	if unchecked := (apiserver.Problem{Text: verdict.Unchecked}); unchecked.Text != "" && r.settings.MissingCRDs == "error" {
		result.Errors = append(result.Errors, line(resource.Site("kind", ""), "", unchecked))
	} else if unchecked.Text != "" {
		result.Status, result.Notes = Unchecked, append(result.Notes, line(resource.Site("kind", ""), "unchecked: ", unchecked))
	}
	if len(result.Errors) > 0 {
		result.Status = Rejected
	}
}

// encryptedField finds a value that the server would take, and that nothing will decrypt.
func encryptedField(resource *input.Resource) string {
	if !sops.MayBeIn(resource.JSON) {
		return ""
	}
	parsed, err := yaml.Parse(string(resource.JSON))
	if err != nil || sops.IsWhole(parsed.YNode()) {
		return ""
	}
	return sops.EncryptedField(parsed.YNode())
}

var (
	secretKind = regexp.MustCompile(`"kind":"(?i:secret)"`)
	// quotedCharacter is how a parser of JSON shows a piece of a registry's credentials.
	quotedCharacter = regexp.MustCompile(`invalid character '(\\.|.)+?'`)
)
