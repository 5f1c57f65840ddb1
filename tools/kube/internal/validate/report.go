package validate

import (
	"fmt"
	"slices"
	"strings"

	"rules_krm/tools/internal/junit"
)

// A Status is what became of a resource.
type Status int

// The statuses.
const (
	Valid Status = iota
	Rejected
	Unchecked
	Skipped
)

// A Result has the lines about one resource.
type Result struct {
	Subject       string
	Status        Status
	Errors, Notes []string
}

// A Report is the outcome of a run.
type Report struct {
	Results []Result
	// Stale has the entries of skip that match nothing.
	Stale []Result

	version string
}

func (r *Report) all() []Result { return slices.Concat(r.Results, r.Stale) }

// Failed reports whether there is any error.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.all(), func(result Result) bool { return result.Status == Rejected })
}

// String has the errors last, where a log that is cut short still shows them, and then the counts.
func (r *Report) String() string {
	var notes, errors []string
	for _, result := range r.all() {
		notes, errors = append(notes, result.Notes...), append(errors, result.Errors...)
	}
	counts := map[Status]int{}
	for _, result := range r.Results {
		counts[result.Status]++
	}
	summary := fmt.Sprintf("Kubernetes %s: %d valid, %d rejected, %d unchecked, %d skipped.\n",
		r.version, counts[Valid], counts[Rejected], counts[Unchecked], counts[Skipped])
	return strings.Join(slices.Concat(notes, errors, []string{summary}), "\n")
}

// WriteJUnit writes a case for each resource. One that was not checked counts as skipped.
func (r *Report) WriteJUnit(file, suite string) error {
	var cases []junit.Case
	for _, result := range r.all() {
		c := junit.Case{Name: result.Subject, Output: strings.Join(result.Notes, "\n")}
		switch result.Status {
		case Rejected:
			c.Failure = &junit.Outcome{Message: result.Errors[0], Text: strings.Join(result.Errors, "\n")}
		case Unchecked:
			c.Skipped = &junit.Outcome{Message: "no CRD"}
		case Skipped:
			c.Skipped = &junit.Outcome{Message: "an entry of skip"}
		case Valid:
		}
		cases = append(cases, c)
	}
	return junit.Write(file, suite, cases)
}
