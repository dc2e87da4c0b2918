// Package flowtest runs the tests of a project or a module on the real engine, in memory.
//
// The test's graph is rewritten (rig.go): what touches the outside becomes a stub (source.go,
// destination.go, caller.go), and a tap reads every relationship (tap.go). What the taps saw is then
// judged (judge.go).
package flowtest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/runtime/component"
)

// Options configures Run. Only Definitions is required.
type Options struct {
	Definitions []component.Definition
	Config      config.Options
	// Only selects tests by name.
	Only *regexp.Regexp
}

// Report is the outcome of a run, and its JSON form.
type Report struct {
	Passed      bool            `json:"passed"`
	Tests       []Result        `json:"tests"`
	Diagnostics []config.Report `json:"diagnostics"`
	// Error says why no test ran.
	Error   string  `json:"error,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Result is the outcome of one test.
type Result struct {
	Name     string    `json:"name"`
	File     string    `json:"file"`
	Line     int       `json:"line"`
	Passed   bool      `json:"passed"`
	Seconds  float64   `json:"seconds"`
	Failures []Failure `json:"failures,omitempty"`
	// Warnings say what may go wrong outside the test, depending on what it cannot know.
	Warnings []string `json:"warnings,omitempty"`
	// Traffic lists the relationships that carried anything.
	Traffic []Traffic `json:"traffic,omitempty"`
}

// Failure is one way in which a test failed.
type Failure struct {
	// Subject is the expect block, or the place in the flow, that it is about.
	Subject string `json:"subject"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Detail is a diff, or a list of what arrived.
	Detail []string `json:"detail,omitempty"`
}

// Traffic is what one relationship carried.
type Traffic struct {
	Relationship string `json:"relationship"`
	FlowFiles    int    `json:"flowfiles"`
	Records      int    `json:"records"`
	// Fate is "dropped", "dead letter", or empty for data that went on or was delivered.
	Fate string `json:"fate,omitempty"`
}

// Run compiles and runs the tests of the project or module in dir. It has not passed unless a test ran.
func Run(ctx context.Context, dir string, options Options) *Report {
	started := time.Now()
	suite, diags := config.LoadTests(dir, component.CatalogOf(options.Definitions), options.Config)
	tests := slices.DeleteFunc(slices.Clone(suite.Tests), func(t *config.Test) bool {
		return options.Only != nil && !options.Only.MatchString(t.Name)
	})
	report := &Report{Tests: make([]Result, len(tests)), Diagnostics: suite.Files.Reports(diags)}
	if len(tests) == 0 {
		report.Error = whyNoTests(dir, suite, diags, options.Only)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, test := range tests {
		group.Go(func() error {
			report.Tests[i] = runTest(ctx, test, options.Definitions)
			return nil
		})
	}
	_ = group.Wait() // a test's errors are in its result
	report.Passed = len(tests) > 0 && report.failed() == 0
	report.Seconds = time.Since(started).Seconds()
	return report
}

func whyNoTests(dir string, suite *config.Suite, diags hcl.Diagnostics, only *regexp.Regexp) string {
	switch {
	case diags.HasErrors():
		return "No test ran, because of errors in the project or its tests."
	case len(suite.Tests) == 0:
		return fmt.Sprintf("There is no test in %q. A test is a test block in a *.test.hcl file, there or in its tests directory.", dir)
	}
	names := make([]string, len(suite.Tests))
	for i, test := range suite.Tests {
		names[i] = test.Name
	}
	return fmt.Sprintf("No test matches %q. The tests are: %s.", only, strings.Join(names, ", "))
}

func (r *Report) failed() (count int) {
	for _, test := range r.Tests {
		if !test.Passed {
			count++
		}
	}
	return count
}

// timeLimit ends a test that the guard against loops has missed.
const timeLimit = time.Minute

func runTest(ctx context.Context, test *config.Test, definitions []component.Definition) Result {
	started := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errors.New("the flow was still running after a minute"))
	defer cancel()
	result := Result{Name: test.Name, File: test.At.Filename, Line: test.At.Start.Line}
	r := newRig(test, definitions)
	if err := r.run(ctx); err != nil {
		result.Failures = []Failure{{Subject: "the run", Line: result.Line, Message: err.Error()}}
	} else {
		result.Failures = r.judge()
	}
	result.Passed, result.Warnings, result.Traffic = len(result.Failures) == 0, r.warnings(), r.traffic()
	result.Seconds = time.Since(started).Seconds()
	return result
}
