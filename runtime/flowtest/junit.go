package flowtest

import (
	"encoding/xml"
	"path/filepath"
	"strconv"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitCase struct {
	Name string `xml:"name,attr"`
	// GitLab shows the class as the suite, and tells tests apart by it and the name.
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Time    seconds       `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

// junitProblem has the whole account as its text, since GitLab does not show the message.
type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// seconds has no exponent and three places, as Jenkins's schema asks.
type seconds float64

func (s seconds) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(s), 'f', 3, 64), nil
}

// JUnit writes the report as JUnit XML, with a suite for each file. A run in which no test
// ran is one case with an error, so that a CI system does not show it as green.
func (r *Report) JUnit() ([]byte, error) {
	all := &junitSuites{junitCounts: junitCounts{Name: "weir test"}}
	for _, test := range r.Tests {
		file := visible(filepath.ToSlash(test.File))
		c := junitCase{Name: visible(test.Name), Class: file, File: file, Line: test.Line, Time: seconds(test.Seconds)}
		if test.Passed {
			c.Output = test.account()
		} else {
			c.Failure = &junitProblem{visible(test.Failures[0].Subject + ": " + test.Failures[0].Message), test.account()}
		}
		all.add(c)
	}
	if r.Error != "" {
		problem := &junitProblem{Message: r.Error}
		for _, diagnostic := range r.Diagnostics {
			problem.Text += diagnostic.Text(false)
		}
		problem.Text += r.Error
		all.add(junitCase{Name: "load the tests", Class: all.Name, Error: problem})
	}
	all.Time = seconds(r.Seconds)
	document, err := xml.MarshalIndent(all, "", "  ")
	return append(append([]byte(xml.Header), document...), '\n'), err
}

func (all *junitSuites) add(c junitCase) {
	if n := len(all.Suites); n == 0 || all.Suites[n-1].Name != c.Class {
		all.Suites = append(all.Suites, &junitSuite{junitCounts: junitCounts{Name: c.Class}})
	}
	suite := all.Suites[len(all.Suites)-1]
	suite.Cases = append(suite.Cases, c)
	for _, counts := range []*junitCounts{&suite.junitCounts, &all.junitCounts} {
		counts.Tests++
		counts.Time += c.Time
		if c.Failure != nil {
			counts.Failures++
		}
		if c.Error != nil {
			counts.Errors++
		}
	}
}
