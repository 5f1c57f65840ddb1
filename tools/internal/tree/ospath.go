package tree

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// ParseOSPath returns the absolute OS path for a command-line argument, which may be a file URL.
func ParseOSPath(argument string) (string, error) {
	name := argument
	if rest, ok := strings.CutPrefix(strings.ToLower(argument), "file://"); ok {
		name = argument[len("file://"):]
		if strings.HasPrefix(rest, "localhost/") {
			name = name[len("localhost"):]
		}
		// People paste paths after "file://" with no escaping, so a bare "%" stands for itself.
		if unescaped, err := url.PathUnescape(name); err == nil {
			name = unescaped
		}
		if trimmed := strings.TrimPrefix(name, "/"); filepath.IsAbs(trimmed) && filepath.VolumeName(trimmed) != "" {
			name = trimmed
		}
	}
	if strings.HasPrefix(name, "/") && !filepath.IsAbs(name) {
		return "", fmt.Errorf(`%s has no drive letter, so Windows cannot find it. Write it as C:/dir or C:\dir`, argument)
	}
	return filepath.Abs(name)
}

// Locate returns the Path of a command-line argument in the tree on disk at the absolute OS path root.
// A relative argument counts from the current directory or, failing that, from root.
func Locate(root, argument string) (Path, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return "", fmt.Errorf("the root %s is not a directory. Check --root", root)
	}
	name, err := ParseOSPath(argument)
	if err != nil {
		return "", err
	}
	candidates := [][2]string{{root, name}, {resolved(root), resolved(name)}}
	if !IsAbsolute(argument) {
		candidates = append(candidates, [2]string{root, filepath.Join(root, argument)})
	}
	for _, candidate := range candidates {
		relative, err := filepath.Rel(candidate[0], candidate[1])
		if p, inside := Root.Join(filepath.ToSlash(relative)); err == nil && inside && exists(candidate[1]) {
			return p, nil
		}
	}
	if exists(name) {
		return "", fmt.Errorf("%s is not below the root directory. Pass a --root that holds it and its bases", argument)
	}
	return "", fmt.Errorf("%s does not exist. Name a directory that has a kustomization.yaml", argument)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func resolved(name string) string {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		return target
	}
	return name
}

// FollowLinks returns where p really lies in the tree on disk at root, if that is inside it.
func FollowLinks(root string, p Path) (Path, bool) {
	relative, err := filepath.Rel(resolved(root), resolved(p.Under(root)))
	target, inside := Root.Join(filepath.ToSlash(relative))
	return target, err == nil && inside
}
