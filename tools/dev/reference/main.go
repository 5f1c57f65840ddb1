// Command reference writes docs/rules.md from the doc strings of the rules.
package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/bazelbuild/buildtools/build"

	"rules_krm/tools/dev/checkout"
)

const page = "docs/rules.md"

const heading = `# Rule reference

<!-- Generated from the doc strings by: tools/dev/run reference -->

Load the rules from ` + "`@rules_krm//rules:defs.bzl`, and the providers from `@rules_krm//rules:providers.bzl`.\n"

var typeNames = map[string]string{
	"bool": "boolean", "int": "integer", "label": "label", "label_list": "list of labels", "string": "string",
	"string_dict": "dict of strings", "string_keyed_label_dict": "dict of labels", "string_list": "list of strings",
}

func main() {
	text, err := generate()
	if err == nil {
		err = os.WriteFile(checkout.Path(page), []byte(text), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generate() (string, error) {
	var out strings.Builder
	out.WriteString(heading)
	public, err := load("rules/defs.bzl")
	if err != nil {
		return "", err
	}
	for _, name := range public.names {
		// A macro stands in front of the rule of the same name with an underscore.
		file := public.imports["_"+name]
		rule, isRule := file.values[name].(*build.CallExpr)
		if !isRule {
			rule = file.values["_"+name].(*build.CallExpr)
		}
		writeRule(&out, name, file, build.NewRule(rule))
	}
	providers, err := load("rules/providers.bzl")
	if err != nil {
		return "", err
	}
	for _, name := range providers.names {
		provider := build.NewRule(providers.values[name].(*build.CallExpr))
		fmt.Fprintf(&out, "\n## %s\n\n%s\n\n| Field | Meaning |\n|---|---|\n", name, provider.AttrString("doc"))
		for _, field := range providers.entries(provider.Attr("fields")) {
			fmt.Fprintf(&out, "| `%s` | %s |\n", providers.text(field.Key), oneLine(providers.text(field.Value)))
		}
	}
	return out.String(), nil
}

func writeRule(out *strings.Builder, name string, file *module, rule *build.Rule) {
	fmt.Fprintf(out, "\n## %s\n\n%s\n\n| Attribute | Type | Meaning |\n|---|---|---|\n", name, file.text(rule.Attr("doc")))
	attributes := file.entries(rule.Attr("attrs"))
	slices.SortFunc(attributes, func(a, b *build.KeyValueExpr) int { return strings.Compare(file.text(a.Key), file.text(b.Key)) })
	for _, entry := range attributes {
		name, attribute := file.text(entry.Key), build.NewRule(entry.Value.(*build.CallExpr))
		doc := attribute.AttrString("doc")
		if strings.HasPrefix(name, "_") || strings.HasPrefix(doc, "Set by the macro") {
			continue
		}
		kind := typeNames[strings.TrimPrefix(attribute.Kind(), "attr.")]
		// A macro passes a dict of any values to its rule as a string.
		if strings.HasPrefix(doc, "A dict of any") {
			kind = "dict"
		}
		if attribute.AttrLiteral("mandatory") == "True" {
			kind += ", required"
		}
		if value := attribute.Attr("default"); value != nil {
			kind += fmt.Sprintf(", default `%s`", build.FormatString(value))
		}
		fmt.Fprintf(out, "| `%s` | %s | %s |\n", name, kind, oneLine(doc))
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
