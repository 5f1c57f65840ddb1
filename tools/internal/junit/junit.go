// Package junit writes the XML in which Bazel and CI systems read a test's cases.
package junit

import (
	"encoding/xml"
	"os"
)

// A Case is one thing that a test has checked. It passed if it has neither outcome.
type Case struct {
	Name    string   `xml:"name,attr"`
	Failure *Outcome `xml:"failure"`
	Skipped *Outcome `xml:"skipped"`
	Output  string   `xml:"system-out,omitempty"`
}

// An Outcome has a short message and a long text.
type Outcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type classified struct {
	Case
	Class string `xml:"classname,attr"`
}

type suite struct {
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Skipped  int          `xml:"skipped,attr,omitempty"`
	Cases    []classified `xml:"testcase"`
}

// Write writes one suite.
func Write(file, name string, cases []Case) error {
	if len(cases) == 0 {
		cases = []Case{{Name: "no resources"}}
	}
	all := suite{Name: name, Tests: len(cases)}
	for _, c := range cases {
		if c.Failure != nil {
			all.Failures++
		} else if c.Skipped != nil {
			all.Skipped++
		}
		all.Cases = append(all.Cases, classified{c, name})
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   suite    `xml:"testsuite"`
	}{Suite: all}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append([]byte(xml.Header), text...), 0o644)
}
