// Package review tells what a change does to many overlays, in one report that shows no Secret's value.
package review

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"rules_krm/tools/internal/compare"
)

// A Side is one of the two trees, in the words of the report.
type Side string

// The sides.
const (
	AtTheBase        Side = "at the base"
	InTheWorkingTree Side = "in the working tree"
)

// A Render is what one side made of an overlay.
type Render struct {
	Manifest  string
	Sensitive bool
	// Failure says why there is no manifest, and is empty if there is one.
	Failure string
}

// A Report collects the differences of overlays.
type Report struct {
	// Base names the revision that the working tree is compared with.
	Base string
	// BasesLeftOut counts the builds that were not compared, since they only serve as bases.
	BasesLeftOut int

	rows      []row
	unchanged int
	sections  []*section
	byKey     map[string]*section
}

// A row is an overlay that is not the same on both sides.
type row struct {
	label string
	// counts is nil if a side is broken.
	counts map[compare.Verdict]int
	notes  []string
}

// A rank orders the sections.
type rank int

const (
	risky rank = iota
	failure
	ordinary
)

// A section is one change or one failure, with all the places that have it.
type section struct {
	rank rank
	// what and subject make the title. Only the subject is the user's text, and it may be empty.
	what, subject string
	places        []place
	body          string
	isDiff        bool
}

// A place is a resource of an overlay, or a whole overlay.
type place struct{ label, subject string }

// Add compares an overlay. A side that lacks it is nil.
func (r *Report) Add(label string, before, after *Render) {
	old, current := cmp.Or(before, &Render{}), cmp.Or(after, &Render{})
	added := row{label: label}
	switch {
	case before == nil:
		added.notes = []string{"new"}
	case after == nil:
		added.notes = []string{"gone"}
	case old.Failure+current.Failure == "" && old.Manifest == current.Manifest:
		r.unchanged++
		return
	}
	if old.Failure+current.Failure != "" {
		added.notes = slices.Concat(added.notes, r.addFailure(label, InTheWorkingTree, current), r.addFailure(label, AtTheBase, old))
	} else {
		sensitive := old.Sensitive || current.Sensitive
		if added.counts = r.addChanges(label, old.Manifest, current.Manifest, sensitive); sensitive {
			added.notes = append(added.notes, "sensitive")
		}
	}
	r.rows = append(r.rows, added)
}

// trail matches the lines of an error that say how an overlay reached it.
var trail = regexp.MustCompile(`(?m)\n +reached from .*`)

func (r *Report) addFailure(label string, side Side, render *Render) (notes []string) {
	if render.Failure == "" {
		return nil
	}
	r.join(string(side)+trail.ReplaceAllString(render.Failure, ""), section{rank: failure, what: "Broken " + string(side), body: render.Failure}, place{label: label})
	return []string{"broken " + string(side)}
}

// AddProblem notes a failure that belongs to no overlay.
func (r *Report) AddProblem(what, detail string) {
	r.sections = append(r.sections, &section{rank: failure, what: what, body: detail})
}

// join adds a place to the section with a key. The first place decides what the section shows.
func (r *Report) join(key string, s section, at place) {
	if r.byKey == nil {
		r.byKey = map[string]*section{}
	}
	if r.byKey[key] == nil {
		r.byKey[key], r.sections = &s, append(r.sections, &s)
	}
	r.byKey[key].places = append(r.byKey[key].places, at)
}

// Differs reports whether any overlay is not the same on both sides.
func (r *Report) Differs() bool { return len(r.rows) > 0 }

var (
	headings = []string{"Overlay", "Added", "Changed", "Removed", "Note"}
	verdicts = []compare.Verdict{compare.Added, compare.Changed, compare.Removed}
)

// sort puts first what a reader must not miss, since a long report is cut from the end.
func (r *Report) sort() {
	slices.SortStableFunc(r.rows, func(a, b row) int { return cmp.Compare(len(a.counts), len(b.counts)) })
	slices.SortStableFunc(r.sections, func(a, b *section) int { return cmp.Compare(a.rank, b.rank) })
}

// cells returns all but the label.
func (r row) cells() (cells []string) {
	for _, verdict := range verdicts {
		if count, isKnown := r.counts[verdict]; isKnown {
			cells = append(cells, fmt.Sprint(count))
		} else {
			cells = append(cells, "-")
		}
	}
	return append(cells, strings.Join(r.notes, ", "))
}

// summary takes the function that quotes the user's text.
func (r *Report) summary(quote func(string) string) string {
	text := fmt.Sprintf("Compared with %s: %s, and %s.", quote(r.Base),
		counted(len(r.rows), "overlay differs", "overlays differ"), counted(r.unchanged, "is unchanged", "are unchanged"))
	if r.BasesLeftOut > 0 {
		text += fmt.Sprintf(" Left out, unless you pass -bases: %s.",
			counted(r.BasesLeftOut, "build that only serves as a base", "builds that only serve as bases"))
	}
	return text + "\n"
}

func counted(count int, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", count, many)
}

// title takes the function that quotes the user's text.
func (s *section) title(quote func(string) string) string {
	title, overlays := s.what, map[string]bool{}
	for _, at := range s.places {
		overlays[at.label] = true
	}
	if s.subject != "" {
		title += ": " + quote(s.subject)
	}
	if s.hasOtherSubjects() {
		title += " and others like it"
	}
	switch {
	case len(overlays) == 1:
		title += " (" + quote(s.places[0].label) + ")"
	case len(overlays) > 1:
		title += fmt.Sprintf(" (%d overlays)", len(overlays))
	}
	return title
}

func (s *section) hasOtherSubjects() bool {
	return slices.ContainsFunc(s.places, func(at place) bool { return at.subject != s.subject })
}

// placeLines returns nothing if the title names the only place.
func (s *section) placeLines(quote func(string) string) (lines []string) {
	if len(s.places) < 2 {
		return nil
	}
	withSubjects := s.hasOtherSubjects()
	for _, at := range s.places {
		if withSubjects {
			lines = append(lines, quote(at.label)+": "+quote(at.subject))
		} else {
			lines = append(lines, quote(at.label))
		}
	}
	return lines
}
