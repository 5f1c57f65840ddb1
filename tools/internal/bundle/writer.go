package bundle

import (
	"path"
	"path/filepath"
	"slices"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/repository"
)

// A Writer is the bundle that is written. Its label alone does not tell it from the bundle of another repository.
type Writer struct {
	Label     string
	Workspace *repository.Workspace
	// Adopt takes the label's record, whoever has written it.
	Adopt bool
}

// markFor returns the mark that a record must have once the bundle has written it.
func (w Writer) markFor(earlier record) repository.Mark {
	if w.Adopt {
		return w.Workspace.Mark()
	}
	return w.Workspace.Renew(earlier.mark)
}

// checkWriter refuses to change files that another repository's bundle may have written.
func (s *Sync) checkWriter(w Writer) error {
	if w.Adopt || len(s.recorded.paths) == 0 || len(s.Changes) == 0 {
		return nil
	}
	var doubt string
	relation := w.Workspace.RelationTo(s.recorded.mark)
	switch {
	case relation == repository.Other:
		doubt = "it is from " + s.recorded.mark.String()
	case !s.sharesAKey():
		doubt = "it has none of this bundle's keys"
	case relation == repository.Unsure && s.replacesAllResources():
		doubt = "it has none of this bundle's resources"
	default:
		return nil
	}
	var lost []string
	for _, change := range s.Changes {
		if change.Action != Add {
			lost = append(lost, string(change.Action)+" "+change.Path)
		}
	}
	file := filepath.Join(s.root.Name(), s.recordFile)
	return diag.Errorf("nothing was written, since %s may be the record of another %s: %s", file, w.Label, doubt).
		WithList(lost).
		WithCure("To tell two bundles apart, give this one another name. If the record is this bundle's own, pass -adopt once.")
}

func (s *Sync) sharesAKey() bool {
	keys := map[string]bool{}
	for name := range s.files {
		keys[path.Dir(name)] = true
	}
	for name := range s.recorded.paths {
		if keys[path.Dir(name)] {
			return true
		}
	}
	return false
}

func (s *Sync) replacesAllResources() bool {
	for name := range s.files {
		if s.recorded.paths[name] && path.Base(name) != kustomizationFile {
			return false
		}
	}
	return slices.ContainsFunc(s.Changes, func(change Change) bool { return change.Action == Remove })
}
