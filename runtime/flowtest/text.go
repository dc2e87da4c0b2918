package flowtest

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	"github.com/fatih/color"
)

// Text writes the results for a person. It leaves out Diagnostics and Error.
func (r *Report) Text(colored bool) string {
	if len(r.Tests) == 0 {
		return ""
	}
	pass, fail := color.New(color.FgGreen), color.New(color.FgRed, color.Bold)
	for _, paint := range []*color.Color{pass, fail} {
		if paint.DisableColor(); colored {
			paint.EnableColor()
		}
	}
	var out strings.Builder
	for _, test := range r.Tests {
		mark := pass.Sprint("PASS")
		if !test.Passed {
			mark = fail.Sprint("FAIL")
		}
		fmt.Fprintf(&out, "%s %s\n", mark, visible(test.Name))
		for line := range strings.Lines(test.account()) {
			out.WriteString("  " + line)
		}
	}
	failed := r.failed()
	fmt.Fprintf(&out, "\n%s: %d passed, %d failed.\n", english.Plural(len(r.Tests), "test", ""), len(r.Tests)-failed, failed)
	return out.String()
}

// account says what went wrong, and then where the data went.
func (r Result) account() string {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(visible(fmt.Sprintf(format, args...)) + "\n") }
	for _, f := range r.Failures {
		line("%s:%d: %s: %s", r.File, f.Line, f.Subject, f.Message)
		for _, detail := range f.Detail {
			line("    %s", detail)
		}
	}
	for _, warning := range r.Warnings {
		line("Warning: %s", warning)
	}
	if r.Passed || len(r.Traffic) == 0 {
		return out.String()
	}
	line("Where the data went:")
	width := 0
	for _, t := range r.Traffic {
		width = max(width, utf8.RuneCountInString(t.Relationship))
	}
	for _, t := range r.Traffic {
		amount := flowFiles(t.FlowFiles)
		if t.Records > 0 {
			amount += ", " + english.Plural(t.Records, "record", "")
		}
		if t.Fate != "" {
			amount += " (" + t.Fate + ")"
		}
		line("    %-*s  %s", width, t.Relationship, amount)
	}
	return out.String()
}

// visible spells out what cannot be seen, since it may be the very difference, and would upset a terminal or XML.
func visible(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			out.WriteRune(r)
		} else {
			quoted := strconv.QuoteToASCII(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return out.String()
}
