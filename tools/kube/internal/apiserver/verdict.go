package apiserver

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Problem is one thing that the server objects to.
type Problem struct {
	// Field is a path in the server's syntax, or empty.
	Field string
	// Text has the server's words, and Hint ours.
	Text, Hint string
}

// A Verdict is all that the server says of a resource.
type Verdict struct {
	Errors, Warnings []Problem
	// Unchecked says why the resource could not be judged, or is empty.
	Unchecked string

	// dropped has the fields that were taken out, so that the rest could be checked.
	dropped []string
}

func (v *Verdict) reject(p Problem) {
	if !slices.Contains(v.Errors, p) {
		v.Errors = append(v.Errors, p)
	}
}

// AddWarning implements warning.Recorder. The server's warnings start with their field, if they have one.
func (v *Verdict) AddWarning(_, text string) {
	path, _, _ := strings.Cut(text, ": ")
	if p := (Problem{Field: path, Text: text}); !slices.Contains(v.Warnings, p) {
		v.Warnings = append(v.Warnings, p)
	}
}

// rejectFor leaves out the problems that only follow from a dropped field.
func (v *Verdict) rejectFor(problems []Problem) {
	for _, p := range problems {
		if !slices.ContainsFunc(v.dropped, func(path string) bool { return isWithin(p.Field, path) || isWithin(path, p.Field) }) {
			v.reject(p)
		}
	}
}

func isWithin(path, above string) bool {
	rest, found := strings.CutPrefix(path, above)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// problemsOf sorts the causes, since some come in the order of a map.
func problemsOf(err error) (problems []Problem) {
	var status *apierrors.StatusError
	switch {
	case err == nil:
		return nil
	case !errors.As(err, &status) || status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0:
		return []Problem{{Text: err.Error()}}
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		p := Problem{Field: cause.Field, Text: cause.Field + ": " + cause.Message}
		if cause.Field == "" || cause.Field == (*field.Path)(nil).String() {
			p = Problem{Text: strings.TrimPrefix(cause.Message, "Invalid value: null: ")}
		}
		problems = append(problems, p)
	}
	slices.SortFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Text, b.Text) })
	return problems
}

func childPath(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
