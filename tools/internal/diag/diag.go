// Package diag describes a failure by its place, its cause and its cure.
package diag

import (
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// maxChain is how many kustomizations an error lists before it abbreviates.
const maxChain = 8

// A Site is a place in the user's files. Every field is optional.
type Site struct {
	File  string
	Line  int
	Field string
	// Node is the YAML at the site, in which Narrow looks for a closer line.
	Node *yaml.Node
}

// IsLabel reports whether a file's name is that of an overlay, whose lines the user never sees.
func IsLabel(file string) bool {
	repository, _, found := strings.Cut(file, "//")
	return found && (repository == "" || repository[0] == '@')
}

func (s Site) String() string {
	if s.Line > 0 && !IsLabel(s.File) {
		return fmt.Sprintf("%s:%d", s.File, s.Line)
	}
	return s.File
}

// Narrow moves the site to the line that holds value, alone or as "key=value".
func (s Site) Narrow(value string) Site {
	if node := s.Holder(value); node != nil {
		s.Line = node.Line
	}
	return s
}

// Holder returns the scalar at the site that holds value, alone or as "key=value", or nil.
func (s Site) Holder(value string) *yaml.Node { return holderOf(s.Node, value) }

func holderOf(node *yaml.Node, value string) *yaml.Node {
	if node == nil || node.Line > 0 && node.Kind == yaml.ScalarNode && (node.Value == value || strings.HasSuffix(node.Value, "="+value)) {
		return node
	}
	for _, child := range node.Content {
		if found := holderOf(child, value); found != nil {
			return found
		}
	}
	return nil
}

// Errorf returns an error at the site.
func (s Site) Errorf(format string, args ...any) *Error {
	return &Error{Site: s, Cause: fmt.Sprintf(format, args...)}
}

// Wrap places err at the site, unless it already names a file.
func (s Site) Wrap(err error) *Error {
	var known *Error
	if !errors.As(err, &known) {
		return &Error{Site: s, Cause: err.Error()}
	}
	if known.Site.File == "" {
		known.Site = s
	}
	return known
}

// An Error is a failure that the user can mend.
type Error struct {
	Site  Site
	Cause string
	// Detail is what a program printed.
	Detail string
	Cure   string
	// Chain holds the references that led to Site, innermost first.
	Chain []Site
}

// Errorf returns an error whose site a caller will fill in.
func Errorf(format string, args ...any) *Error {
	return Site{}.Errorf(format, args...)
}

// WithCure sets what the user should do.
func (e *Error) WithCure(format string, args ...any) *Error {
	e.Cure = fmt.Sprintf(format, args...)
	return e
}

// maxListed is how many items a list in a message shows.
const maxListed = 20

// WithList sets the detail to a line for each of the first items.
func (e *Error) WithList(items []string) *Error {
	e.Detail = strings.Join(items[:min(len(items), maxListed)], "\n")
	if len(items) > maxListed {
		e.Detail += fmt.Sprintf("\nand %d more", len(items)-maxListed)
	}
	return e
}

// Via records that err was met while following the reference at site.
func Via(err error, site Site) *Error {
	known := site.Wrap(err)
	if known.Site.File != site.File || known.Site.Line != site.Line {
		known.Chain = append(known.Chain, site)
	}
	return known
}

func (e *Error) Error() string {
	var text strings.Builder
	for _, part := range []string{e.Site.String(), e.Site.Field} {
		if part != "" {
			text.WriteString(part + ": ")
		}
	}
	text.WriteString(strings.TrimSuffix(e.Cause, ".") + ".")
	for line := range strings.Lines(strings.TrimSpace(e.Detail)) {
		text.WriteString("\n  | " + strings.TrimRight(line, "\r\n"))
	}
	if e.Cure != "" {
		text.WriteString("\n" + e.Cure)
	}
	for i, site := range e.Chain {
		switch hidden := len(e.Chain) - maxChain; {
		case i < maxChain-1 || i == len(e.Chain)-1:
			text.WriteString("\n  reached from " + site.String())
		case i == maxChain-1:
			fmt.Fprintf(&text, "\n  ... %d more", hidden)
		}
	}
	return text.String()
}
