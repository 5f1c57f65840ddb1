package main

import (
	"os"
	"path"
	"strings"

	"github.com/bazelbuild/buildtools/build"

	"rules_krm/tools/dev/checkout"
)

// A module is the top level of a .bzl file.
type module struct {
	// names are the assigned names, in order.
	names   []string
	values  map[string]build.Expr
	imports map[string]*module
}

// load reads a file and those of this repository that it loads.
func load(name string) (*module, error) {
	content, err := os.ReadFile(checkout.Path(name))
	if err != nil {
		return nil, err
	}
	file, err := build.ParseBzl(name, content)
	if err != nil {
		return nil, err
	}
	m := &module{values: map[string]build.Expr{}, imports: map[string]*module{}}
	for _, statement := range file.Stmt {
		switch statement := statement.(type) {
		case *build.AssignExpr:
			name := build.FormatString(statement.LHS)
			m.names, m.values[name] = append(m.names, name), statement.RHS
		case *build.LoadStmt:
			pkg, base, _ := strings.Cut(statement.Module.Value, ":")
			if strings.HasPrefix(pkg, "@") {
				continue
			}
			if pkg == "" {
				pkg = path.Dir(name)
			}
			loaded, err := load(path.Join(pkg, base))
			if err != nil {
				return nil, err
			}
			for _, symbol := range statement.To {
				m.imports[symbol.Name] = loaded
			}
		}
	}
	return m, nil
}

// text evaluates a string, or the name of one.
func (m *module) text(expression build.Expr) string {
	if name, ok := expression.(*build.Ident); ok {
		expression = m.values[name.Name]
	}
	return expression.(*build.StringExpr).Value
}

// entries evaluates a union of dicts and their names.
func (m *module) entries(expression build.Expr) []*build.KeyValueExpr {
	switch expression := expression.(type) {
	case *build.BinaryExpr:
		return append(m.entries(expression.X), m.entries(expression.Y)...)
	case *build.Ident:
		if other, imported := m.imports[expression.Name]; imported {
			return other.entries(expression)
		}
		return m.entries(m.values[expression.Name])
	}
	return append([]*build.KeyValueExpr(nil), expression.(*build.DictExpr).List...)
}
