package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/repository"
)

// A Change is one file that a directory must gain, lose or have anew.
type Change struct {
	Action Action
	Path   string
}

// An Action is what happens to a file.
type Action string

// The actions.
const (
	Add    Action = "add"
	Update Action = "update"
	Remove Action = "remove"
)

// A Sync is the work that makes a directory hold a bundle.
type Sync struct {
	// Changes has the record last, if that changes.
	Changes []Change

	root       *os.Root
	files      Files
	recordFile string
	// recorded is what the bundle wrote earlier.
	recorded record
	mark     repository.Mark
}

// Plan changes nothing. It refuses a directory in which the bundle would touch what it did not write.
func Plan(root *os.Root, writer Writer, files Files) (s *Sync, err error) {
	s = &Sync{root: root, files: files, recordFile: recordName(writer.Label)}
	look := looker{root, map[string]error{}}
	if _, err := look.at(s.recordFile); err != nil {
		return nil, diag.Errorf("the record cannot be kept in %s: %v", root.Name(), err).WithCure("Move that out of the way.")
	}
	if s.recorded, err = readRecord(root, s.recordFile); err != nil {
		return nil, err
	}
	obstacles := s.planFiles(look)
	if len(obstacles) > 0 {
		return nil, diag.Errorf("nothing was written, since %s did not write these in %s", writer.Label, root.Name()).
			WithList(obstacles).
			WithCure("Remove them, or give the builds other keys. If the bundle had another label before, rename its record to %s.", s.recordFile)
	}
	if err := s.checkWriter(writer); err != nil {
		return nil, err
	}
	s.mark = writer.markFor(s.recorded)
	// A record gains its mark with the next change, so that an upgrade alone puts no directory out of date.
	isMarked := s.mark != s.recorded.mark && (len(s.Changes) > 0 || writer.Adopt)
	if len(s.recorded.paths) == 0 {
		s.Changes = append(s.Changes, Change{Add, s.recordFile})
	} else if isMarked || !maps.Equal(s.recorded.paths, s.owned(false)) {
		s.Changes = append(s.Changes, Change{Update, s.recordFile})
	}
	return s, nil
}

// planFiles adds the changes to the bundle's files, and returns what is in their way.
func (s *Sync) planFiles(look looker) (obstacles []string) {
	for _, name := range slices.Sorted(maps.Keys(s.owned(true))) {
		info, err := look.at(name)
		content, isWanted := s.files[name]
		switch {
		case err != nil:
			obstacles = append(obstacles, err.Error())
		case info == nil && isWanted:
			s.Changes = append(s.Changes, Change{Add, name})
		case info == nil:
		case !s.recorded.paths[name]:
			obstacles = append(obstacles, name+" is there already")
		case !isWanted:
			s.Changes = append(s.Changes, Change{Remove, name})
		case !s.holds(name, content):
			s.Changes = append(s.Changes, Change{Update, name})
		}
	}
	return slices.Compact(obstacles)
}

// owned returns the files of the bundle, with or without those that it had before.
func (s *Sync) owned(withEarlier bool) map[string]bool {
	paths := map[string]bool{}
	if withEarlier {
		maps.Copy(paths, s.recorded.paths)
	}
	for name := range s.files {
		paths[name] = true
	}
	return paths
}

// holds allows for the line ends that git gives a checkout on Windows.
func (s *Sync) holds(name string, content []byte) bool {
	current, err := s.root.ReadFile(name)
	return err == nil && bytes.Equal(bytes.ReplaceAll(current, []byte("\r\n"), []byte("\n")), content)
}

// Apply records each file before it writes it, so that a run which is killed leaves nothing that the next one does not know.
func (s *Sync) Apply() error {
	if len(s.Changes) == 0 {
		return nil
	}
	if err := s.writeRecord(s.owned(true)); err != nil {
		return err
	}
	for _, change := range s.Changes {
		if change.Path == s.recordFile {
			continue
		}
		// A new file is writable whatever the old one was, and shares nothing with a hard link to it.
		if err := s.remove(change.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if change.Action == Remove {
			s.removeEmpty(path.Dir(change.Path))
		} else if err := s.write(change.Path, s.files[change.Path]); err != nil {
			return err
		}
	}
	return s.writeRecord(s.owned(false))
}

// remove does without the root, whose own way needs a call that Wine lacks. Plan has seen that no link is on the path.
func (s *Sync) remove(name string) error { return os.Remove(filepath.Join(s.root.Name(), name)) }

func (s *Sync) removeEmpty(dir string) {
	for dir != "." && s.remove(dir) == nil {
		dir = path.Dir(dir)
	}
}

func (s *Sync) write(name string, content []byte) error {
	if err := s.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return s.root.WriteFile(name, content, 0o666)
}

func (s *Sync) writeRecord(paths map[string]bool) error {
	content := record{s.mark, paths}.text()
	temporary := s.recordFile + ".new"
	if s.holds(s.recordFile, content) {
		return nil
	}
	_ = s.remove(temporary)
	if err := s.write(temporary, content); err != nil {
		return err
	}
	return s.root.Rename(temporary, s.recordFile)
}

// A looker follows no link, since one may lead out of the directory, or to files in it that are not the bundle's.
type looker struct {
	root *os.Root
	dirs map[string]error
}

// at returns nil if there is nothing at a path, and an error if there is anything but a plain file in plain directories.
func (l looker) at(name string) (fs.FileInfo, error) { return l.expect(name, 0, "a plain file") }

func (l looker) expect(name string, kind fs.FileMode, words string) (fs.FileInfo, error) {
	if dir := path.Dir(name); dir != "." {
		if _, isKnown := l.dirs[dir]; !isKnown {
			_, l.dirs[dir] = l.expect(dir, fs.ModeDir, "a directory")
		}
		if l.dirs[dir] != nil {
			return nil, l.dirs[dir]
		}
	}
	switch info, err := l.root.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, fmt.Errorf("%s is a symbolic link", name)
	case info.Mode().Type() != kind:
		return nil, fmt.Errorf("%s is not %s", name, words)
	default:
		return info, nil
	}
}
