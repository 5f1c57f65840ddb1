package program

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"rules_krm/tools/internal/request"
	"rules_krm/tools/internal/tree"
)

// A Scratch is the temporary directory of one build. It is created when first needed.
type Scratch struct {
	// Inputs is the build's own tree, in which source scripts lie.
	Inputs *tree.Tree
	// Shell runs scripts on Windows.
	Shell string

	root      string
	count     int
	copies    map[*tree.Tree]string
	installed map[*request.Program]*installation
}

// NewDir creates an empty directory in scratch.
func (s *Scratch) NewDir() (string, error) {
	if s.root == "" {
		root, err := os.MkdirTemp("", "krm")
		if err != nil {
			return "", fmt.Errorf("cannot create a scratch directory: %w", err)
		}
		s.root, s.copies, s.installed = root, map[*tree.Tree]string{}, map[*request.Program]*installation{}
		// Programs see the resolved path, and Hide has to know it.
		if resolved, err := filepath.EvalSymlinks(root); err == nil {
			s.root = resolved
		}
		if s.root, err = filepath.Abs(s.root); err != nil {
			return "", err
		}
	}
	s.count++
	dir := filepath.Join(s.root, strconv.Itoa(s.count))
	return dir, os.Mkdir(dir, 0o755)
}

// NewFile writes a file in scratch, and returns its OS path.
func (s *Scratch) NewFile(name string, content []byte) (string, error) {
	dir, err := s.NewDir()
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, name)
	return file, os.WriteFile(file, content, 0o644)
}

// Place returns the OS path of p in a copy of its tree.
func (s *Scratch) Place(files *tree.Tree, p tree.Path) (string, error) {
	if _, copied := s.copies[files]; !copied {
		dir, err := s.NewDir()
		if err != nil {
			return "", err
		}
		if err := files.CopyTo(dir); err != nil {
			return "", fmt.Errorf("%s", s.Hide(err.Error()))
		}
		s.copies[files] = dir
	}
	return p.Under(s.copies[files]), nil
}

// Hide replaces the OS paths in a program's message with logical ones.
func (s *Scratch) Hide(message string) string {
	var pairs []string
	for _, dir := range s.copies {
		pairs = append(pairs, dir+string(filepath.Separator), "", filepath.ToSlash(dir)+"/", "")
	}
	if s.root != "" {
		pairs = append(pairs, s.root, "<scratch>", filepath.ToSlash(s.root), "<scratch>")
	}
	if execRoot, err := os.Getwd(); err == nil && filepath.Dir(execRoot) != execRoot {
		pairs = append(pairs, execRoot+string(filepath.Separator), "")
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

// Remove deletes the scratch directory, with whatever programs left in it.
func (s *Scratch) Remove() error {
	if s.root == "" || os.RemoveAll(s.root) == nil {
		return nil
	}
	return removeProtected(s.root)
}

// removeProtected also removes directories that a program made read-only.
func removeProtected(dir string) error {
	_ = os.Chmod(dir, 0o700)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := filepath.Join(dir, entry.Name()); entry.Type() == fs.ModeDir {
			_ = removeProtected(name)
		} else {
			_ = os.Remove(name)
		}
	}
	return os.Remove(dir)
}
