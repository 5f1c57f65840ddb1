package render

import (
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/diag"
)

// crashed starts the cause of an error that was a panic.
const crashed = "kustomize cannot handle this input"

// attempt runs work, and turns an error or panic of kustomize's into a short error at site.
func (b *build) attempt(site diag.Site, work func() error) (err error) {
	if err := b.ctx.Err(); err != nil {
		return err
	}
	defer func() {
		switch value := recover(); {
		case value == nil:
		case b.schemaFile != "" && strings.Contains(string(debug.Stack()), "/kyaml/openapi."):
			err = diag.Site{File: b.schemaFile}.Errorf("this is not an OpenAPI schema that kustomize can use: %s", shorten(fmt.Sprint(value))).
				WithCure("Mend it, or make a new one with: kustomize openapi fetch")
		default:
			err = site.Errorf("%s (%s)", crashed, shorten(fmt.Sprint(value))).
				WithCure("Look for an empty list entry, or a field of the wrong type.")
		}
	}()
	if err = work(); err == nil {
		return nil
	}
	if errors.As(err, new(*diag.Error)) {
		return site.Wrap(err)
	}
	cause := shorten(err.Error())
	return site.Errorf("%s", cause).WithCure("%s", cureFor(cause))
}

// rewordings take dumps of resources and values out of kustomize's messages. They run in order.
var rewordings = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?s)(error (unmarshaling JSON|converting YAML to JSON)|while decoding JSON|json|yaml|runtime error): (unmarshal errors:\s*)?`), ""},
	{regexp.MustCompile(`(?s)(: | in |, )?(node contents:|object \{|\[\{"|\*\*\*\* Too many|, value: |, JsonOp=|, Patch=).*`), ""},
	{regexp.MustCompile(`(?s)\[patch: ".*`), "the inline patch"},
	{regexp.MustCompile(`(?s)^decoding .*: `), "the patch is not a list of operations: "},
	{regexp.MustCompile(`(?s)literal sources \[.*`), `an entry of literals is not "key=value"`},
	{regexp.MustCompile(`(?s)(must specify a target for patch|and path in\n|at the same time\n).*`), "$1"},
	{regexp.MustCompile(`(?s)^no resource matches strategic merge patch "(.*?)": no matches.*`), "no resource matches the patch for $1"},
	{regexp.MustCompile(`(?s)^no matches for Id (\S+);.*`), "no resource matches the patch for $1"},
	{regexp.MustCompile("repeats the key `([\\w.-]{1,40})`"), `repeats the key "$1"`},
	{regexp.MustCompile("(?s) `.*?`"), ""},
	{regexp.MustCompile(`(?s)\n.*`), ""},
	{regexp.MustCompile(`\.\[no(Grp|Ns|Ver)\]`), ""},
}

func shorten(message string) string {
	const maxLength = 400
	for _, rewording := range rewordings {
		message = rewording.pattern.ReplaceAllString(message, rewording.with)
	}
	if len(message) > maxLength {
		message = strings.ToValidUTF8(message[:strings.LastIndexAny(" "+message[:maxLength], " ,")], "") + "..."
	}
	return strings.TrimRight(message, ": ")
}

func cureFor(cause string) string {
	for _, known := range [][2]string{
		{"no resource matches", "Check the patch's apiVersion, kind, name and namespace, and that the resource is included."},
		{"multiple matches", "Add a namespace or a target that picks one resource."},
		{"multiple possible referrals", "Give those resources different names or namespaces."},
		{"nothing selected", "Check the replacement's source against the resources."},
		{"does not apply", "Check the operation's path against the resource."},
		{"repeats the key", "Give each key once."},
		{"already defined", "Give each key once."},
		{"unknown field", "Check its spelling and its indentation."},
		{"expected sequence or mapping", "Check the type of that field."},
	} {
		if strings.Contains(cause, known[0]) {
			return known[1]
		}
	}
	return "Mend this entry, or the resources that it applies to."
}

// blame adds the file of the resource that a transformer failed on, where that can be told.
func (b *build) blame(failure *diag.Error, step transformer, resources []*resource.Resource) error {
	resources = slices.DeleteFunc(resources, (*resource.Resource).IsNilOrEmpty)
	if strings.Contains(failure.Cause, "ID conflict") || strings.Contains(failure.Cause, "already registered id") {
		if err := b.checkUnique(resources, step.files.site); err != nil {
			return err
		}
	}
	panicked := strings.Contains(failure.Cause, crashed)
	for _, item := range resources {
		origin := b.origins[item]
		if strings.Contains(failure.Cause, "number of previous names") {
			if strings.Contains(item.GetName()+item.GetNamespace()+item.GetKind(), ",") {
				return diag.Via(origin.Errorf("kustomize cannot rename or move %s, since it has a comma", describe(item)).
					WithCure("Remove the comma."), step.files.site)
			}
			continue
		}
		if origin.File != "" && origin.File != failure.Site.File && (mentions(failure.Cause, item) || panicked && b.crashesAlone(step, item)) {
			failure.Cause = fmt.Sprintf("%s, for %s from %s", failure.Cause, describe(item), origin)
			break
		}
	}
	return failure
}

func mentions(message string, item *resource.Resource) bool {
	return slices.Contains(strings.FieldsFunc(message, func(c rune) bool { return strings.ContainsRune(` :'",`, c) }),
		shorten(resid.FromRNode(&item.RNode).String()))
}

func (b *build) crashesAlone(step transformer, item *resource.Resource) bool {
	err := b.attempt(diag.Site{}, func() error { return step.Transform(b.factory.FromResource(item.DeepCopy())) })
	return err != nil && strings.Contains(err.Error(), crashed)
}

// unprintable says what in a resource JSON cannot hold. Kustomize's message counts lines in a text that the user never sees.
func (b *build) unprintable(item *resource.Resource, err error) error {
	var find func(node *yaml.Node) error
	find = func(node *yaml.Node) error {
		seen := map[string]bool{}
		for i, child := range node.Content {
			site := b.origins[item]
			if site.Field == "" && site.Node != nil && child.Line > 0 {
				site.Line = child.Line
			}
			if node.Kind == yaml.MappingNode && i%2 == 0 {
				if seen[child.Value] {
					return site.Errorf("%s has the key %q twice in one mapping", describe(item), child.Value).
						WithCure(`Give each key once. If a new resource starts there, put "---" before it.`)
				}
				if seen[child.Value] = true; child.Kind != yaml.ScalarNode || node != item.YNode() && child.ShortTag() != yaml.NodeTagString {
					return site.Errorf("%s has a key %q that is not text", describe(item), child.Value).
						WithCure("Quote it. A template's {{ }} must be quoted too.")
				}
			}
			if err := find(child); err != nil {
				return err
			}
		}
		return nil
	}
	if found := find(item.YNode()); found != nil {
		return found
	}
	failure := b.origins[item].Wrap(err)
	failure.Cause = fmt.Sprintf("%s cannot be printed: %s", describe(item), failure.Cause)
	return failure.WithCure("Quote the value.")
}

// libraryLog takes what kustomize logs.
type libraryLog struct{ *build }

func (l libraryLog) Write(message []byte) (int, error) {
	if strings.Contains(string(debug.Stack()), "\nlog.Fatal") {
		panic(string(message)) // log.Fatal would exit next, and leave the scratch directory behind.
	}
	l.warn(diag.Errorf("%s", shorten(trimWarning(string(message)))))
	return len(message), nil
}

func trimWarning(message string) string {
	return strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(message), "# "), "Warning: ")
}
