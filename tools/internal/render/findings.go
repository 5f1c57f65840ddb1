package render

import (
	"slices"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/findings"
	"rules_krm/tools/internal/request"
	"rules_krm/tools/internal/tree"
)

// A Policy says what becomes of findings. By default they are warnings.
type Policy struct {
	Off, Strict bool
	Allowances  []request.Allowance
}

// isOwn is false for a file of a remote, which the user cannot mend. Its name is no path of the tree.
func (b *build) isOwn(finding findings.Finding) bool {
	return b.overlay(finding.Site.File) != nil || b.Inputs.IsFile(tree.Path(finding.Site.File))
}

func (b *build) isAllowed(finding findings.Finding) bool {
	if written := b.overlay(finding.Site.File); written != nil {
		return slices.Contains(written.Allow, string(finding.Kind))
	}
	return slices.ContainsFunc(b.Findings.Allowances, func(a request.Allowance) bool {
		return slices.Contains(a.Names, string(finding.Kind)) &&
			slices.ContainsFunc(a.Paths, func(p tree.Path) bool { return p.Contains(tree.Path(finding.Site.File)) })
	})
}

// report adds the findings of a build that has succeeded to its messages. In one that has failed, they may be mere effects.
func (b *build) report(result *Result) error {
	level, count := "warning: ", 0
	if b.Findings.Strict {
		level = "error: "
	}
	for _, finding := range b.checker.Findings() {
		if b.isOwn(finding) && !b.isAllowed(finding) {
			finding.Cause = b.Secrets.Hide(finding.Cause)
			result.Messages, count = append(result.Messages, level+finding.String()), count+1
		}
	}
	switch {
	case count == 0 || !b.Findings.Strict:
		return nil
	case b.Resolver.ByHand:
		return diag.Errorf("the build is strict, and has findings").WithCure("Mend them, or leave out --strict.")
	}
	return diag.Errorf("the build is strict, and has findings").
		WithCure("Mend them. If one is intended, add its name to the allow of the target that has its file.")
}
