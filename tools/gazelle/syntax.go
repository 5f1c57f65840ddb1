package gazelle

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/rule"
	"github.com/bazelbuild/buildtools/build"
)

// terms returns the operands of a sum, or the expression itself.
func terms(expr build.Expr) []build.Expr {
	if sum, ok := expr.(*build.BinaryExpr); ok && sum.Op == "+" {
		return append(terms(sum.X), terms(sum.Y)...)
	}
	return []build.Expr{expr}
}

// stringsIn returns the strings of the list literals in an expression.
func stringsIn(expr build.Expr) (values []string) {
	for _, term := range terms(expr) {
		if list, ok := term.(*build.ListExpr); ok {
			for _, item := range list.List {
				if text, ok := item.(*build.StringExpr); ok {
					values = append(values, text.Value)
				}
			}
		}
	}
	return values
}

func keysIn(expr build.Expr) (keys []string) {
	if dict, ok := expr.(*build.DictExpr); ok {
		for _, entry := range dict.List {
			if text, ok := entry.Key.(*build.StringExpr); ok {
				keys = append(keys, text.Value)
			}
		}
	}
	return keys
}

var globSyntax = strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`)

// globMatches reports whether a glob() in an expression takes in a file.
func globMatches(expr build.Expr, file string) bool {
	matches := func(pattern string) bool {
		matched, _ := regexp.MatchString("^"+globSyntax.Replace(regexp.QuoteMeta(pattern))+"$", file)
		return matched
	}
	return slices.ContainsFunc(terms(expr), func(term build.Expr) bool {
		glob, ok := rule.ParseGlobExpr(term)
		return ok && slices.ContainsFunc(glob.Patterns, matches) && !slices.ContainsFunc(glob.Excludes, matches)
	})
}

func sortedSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
