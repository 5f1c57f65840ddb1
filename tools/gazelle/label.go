package gazelle

import (
	"strings"

	"rules_krm/tools/internal/tree"
)

// A targetLabel names a target. Gazelle's own type refuses characters that file names have, such as accents.
type targetLabel struct {
	// repository is empty, or starts with "@".
	repository string
	pkg        tree.Path
	name       string
}

func packageName(p tree.Path) string {
	if p == tree.Root {
		return ""
	}
	return string(p)
}

func parseLabel(text string, from tree.Path) targetLabel {
	if !strings.HasPrefix(text, "@") && !strings.HasPrefix(text, "//") {
		return targetLabel{pkg: from, name: strings.TrimPrefix(text, ":")}
	}
	repository, rest, _ := strings.Cut(text, "//")
	pkg, name, named := strings.Cut(rest, ":")
	l := targetLabel{repository: repository, pkg: tree.Root.Child(pkg), name: name}
	if strings.Trim(repository, "@") == "" {
		l.repository = ""
	}
	if !named && pkg == "" {
		l.name = strings.TrimLeft(repository, "@")
	} else if !named {
		l.name = l.pkg.Base()
	}
	return l
}

// in returns the label of a rule as it is written in the package from.
func (l targetLabel) in(from tree.Path) string {
	switch {
	case l.repository == "" && l.pkg == from:
		return ":" + l.name
	case l.name == l.pkg.Base():
		return l.repository + "//" + packageName(l.pkg)
	}
	return l.repository + "//" + packageName(l.pkg) + ":" + l.name
}

// fileIn is the same for a file, which has no colon in its own package.
func (l targetLabel) fileIn(from tree.Path) string {
	if l.repository == "" && l.pkg == from && !strings.HasPrefix(l.name, "@") {
		return l.name
	}
	return l.in(from)
}

func (l targetLabel) path() tree.Path { return l.pkg.Child(l.name) }
