package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// deployedTag marks a build that is deployed itself, though others use it as their base.
const deployedTag = "krm-deployed"

// A listing is the targets of one side.
type listing struct {
	targets map[label]target
	// broken has Bazel's errors for each package that does not load.
	broken map[string][]string
	// failure says why nothing is known of the side.
	failure string
}

// A target is a build, a library or an alias that may lead to one, or a bundle or a deploy that ships one.
type target struct {
	isBuild, isDeployed, ships bool
	uses                       []label
}

func (s side) list(ctx context.Context, wanted patterns) (found listing, err error) {
	var scope []string
	for _, p := range wanted {
		if p.removes {
			continue
		}
		if packages := p.packages(s.workspace); packages != "" {
			scope = append(scope, `"`+packages+`"`)
		}
	}
	if len(scope) == 0 {
		return found, nil
	}
	result, err := s.run(ctx, "query", `kind("^(_kustomize_(build|overlay|bundle|deploy)|kustomize_library|alias) rule$", `+strings.Join(scope, " + ")+")",
		"--keep_going", "--output=streamed_jsonproto", "--proto:output_rule_attrs=deps,srcs,mounts,resources,components,builds,build,actual,tags",
		"--noproto:rule_inputs_and_outputs", "--noproto:locations", "--noproto:default_values", "--proto:flatten_selects")
	if err != nil {
		return found, err
	}
	if found.broken = brokenPackages(result.errors); result.status != 0 && (result.status != partialResult || len(found.broken) == 0) {
		return listing{failure: result.failure()}, nil
	}
	maps.DeleteFunc(found.broken, func(pkg string, _ []string) bool { return result.status == 0 || !wanted.reach(pkg) })
	found.targets, err = readTargets(result.output)
	return found, err
}

// namesPackage matches the ways in which Bazel says that a package does not load. Its query results do not say so.
var namesPackage = regexp.MustCompile(`(?m)package contains errors: ([^:\n]*)|error loading package '([^']*)'`)

// brokenPackages gives a package the errors that name it, and those before that name none.
func brokenPackages(errors []string) map[string][]string {
	broken, start := map[string][]string{}, 0
	for i, message := range errors {
		if match := namesPackage.FindStringSubmatch(message); match != nil {
			pkg := match[1] + match[2]
			broken[pkg], start = append(broken[pkg], errors[start:i+1]...), i+1
		}
	}
	return broken
}

func readTargets(output []byte) (map[label]target, error) {
	targets := map[label]target{}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var entry struct {
			Rule struct {
				Name, RuleClass string
				Attribute       []struct {
					Name, StringValue   string
					StringListValue     []string
					LabelDictUnaryValue []struct{ Value string }
				}
			}
		}
		if err := decoder.Decode(&entry); err != nil {
			return nil, fmt.Errorf("what bazel query printed cannot be read: %w", err)
		}
		class := strings.TrimPrefix(entry.Rule.RuleClass, "_kustomize_")
		t := target{isBuild: class == "build" || class == "overlay", ships: class == "bundle" || class == "deploy"}
		for _, attribute := range entry.Rule.Attribute {
			values := slices.Concat(attribute.StringListValue, []string{attribute.StringValue})
			for _, mount := range attribute.LabelDictUnaryValue {
				values = append(values, mount.Value)
			}
			if attribute.Name == "tags" {
				t.isDeployed = slices.Contains(values, deployedTag)
				continue
			}
			for _, value := range values {
				t.uses = append(t.uses, labelOf(value))
			}
		}
		targets[labelOf(entry.Rule.Name)] = t
	}
	return targets, nil
}

// failureOf says why it is unknown whether the side has a build, and is empty if that is known.
func (l listing) failureOf(build label) string {
	if pkg, _ := build.split(); len(l.broken[pkg]) > 0 {
		return strings.Join(l.broken[pkg], "\n")
	}
	return l.failure
}

// bases returns all that the chosen builds are made from, and that nothing ships.
func (l listing) bases(wanted patterns) map[label]bool {
	used := map[label]bool{}
	var visit func(label)
	visit = func(user label) {
		for _, base := range l.targets[user].uses {
			if !used[base] {
				used[base] = true
				visit(base)
			}
		}
	}
	for name, t := range l.targets {
		if isChosen, _ := wanted.choose(name); isChosen && t.isBuild {
			visit(name)
		}
	}
	for _, t := range l.targets {
		if t.ships {
			for _, shipped := range t.uses {
				delete(used, shipped)
			}
		}
	}
	return used
}

// overlaysOf returns the builds to compare, in order, and how many are left out as bases.
// One that is more than a base on either side is compared, so that gaining or losing a user never makes it seem new or gone.
func overlaysOf(listings []listing, wanted patterns, withBases bool) (overlays []label, leftOut int) {
	isCompared := map[label]bool{}
	for _, l := range listings {
		bases := l.bases(wanted)
		for name, t := range l.targets {
			if isChosen, isNamed := wanted.choose(name); isChosen && t.isBuild {
				isCompared[name] = isCompared[name] || withBases || isNamed || t.isDeployed || !bases[name]
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(isCompared)) {
		if isCompared[name] {
			overlays = append(overlays, name)
		}
	}
	return overlays, len(isCompared) - len(overlays)
}

// unmatched returns the first pattern that matches no build on any side, unless a failure may be the reason.
func unmatched(listings []listing, wanted patterns) (pattern, bool) {
	for _, p := range wanted {
		mayMatch := func(l listing) bool {
			for name, t := range l.targets {
				if t.isBuild && p.matches(name) {
					return true
				}
			}
			return l.failure != "" || slices.ContainsFunc(slices.Collect(maps.Keys(l.broken)), p.covers)
		}
		if !p.removes && !slices.ContainsFunc(listings, mayMatch) {
			return p, true
		}
	}
	return pattern{}, false
}
