package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
)

// Files returns the path of every file at or below p, in byte order within each directory.
func (t *Tree) Files(p Path) []Path {
	var files []Path
	_ = t.walk(p, func(file Path, _ *node) error {
		files = append(files, file)
		return nil
	})
	return files
}

func (t *Tree) walk(p Path, visit func(Path, *node) error) error {
	found, spelled := t.find(p, sameText)
	if found == nil {
		return nil
	}
	return found.walk(spelled, visit)
}

func (n *node) walk(p Path, visit func(Path, *node) error) error {
	if n.kind() == File {
		return visit(p, n)
	}
	entries := n.list()
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := entries[name].walk(p.Child(name), visit); err != nil {
			return err
		}
	}
	return nil
}

// CopyTo writes the whole tree below an OS directory. They are copies, so a write there harms no input.
func (t *Tree) CopyTo(dir string) error {
	return t.walk(Root, func(p Path, file *node) error {
		err := os.MkdirAll(p.Dir().Under(dir), 0o755)
		if err == nil {
			err = CopyFile(file.real, p.Under(dir))
		}
		if err != nil {
			return fmt.Errorf("copying %s for a program: %w", p, err)
		}
		return nil
	})
}

// CopyFile copies one OS file to a new one, whose mode depends only on whether the source can be run.
func CopyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if info.Mode()&0o111 != 0 {
		mode = 0o755
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chmod(to, mode))
}
