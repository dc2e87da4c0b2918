package config

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/fatih/color"
	"github.com/hashicorp/hcl/v2"
	"github.com/mitchellh/go-wordwrap"
)

const detailWidth = 100

// Files holds source text by the file names that diagnostics use.
type Files map[string][]byte

// Report is a diagnostic as it is shown, and its JSON form.
type Report struct {
	Severity string `json:"severity"` // "error" or "warning"
	Summary  string `json:"summary"`
	Detail   string `json:"detail"`
	// The rest is empty for a problem that is in no file.
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
	Column    int    `json:"column,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`
	EndColumn int    `json:"end_column,omitempty"`
	Excerpt   string `json:"excerpt,omitempty"` // the line on which the problem starts

	start, end int // the faulty bytes of Excerpt
}

// Reports adds the excerpts to diagnostics.
func (f Files) Reports(diags hcl.Diagnostics) []Report {
	reports := make([]Report, len(diags))
	for i, d := range diags {
		r := &reports[i]
		*r = Report{Severity: "error", Summary: d.Summary, Detail: d.Detail}
		if d.Severity == hcl.DiagWarning {
			r.Severity = "warning"
		}
		if at := d.Subject; at != nil {
			r.File, r.Line, r.Column = at.Filename, at.Start.Line, at.Start.Column
			r.EndLine, r.EndColumn = at.End.Line, at.End.Column
			text := f[at.Filename]
			start := min(at.Start.Byte, len(text))
			lineStart := bytes.LastIndexByte(text[:start], '\n') + 1
			line, _, _ := bytes.Cut(text[lineStart:], []byte("\n"))
			r.Excerpt, r.start = string(line), start-lineStart
			r.end = max(r.start, min(at.End.Byte-lineStart, len(line)))
		}
	}
	return reports
}

// Text writes the report for a person, with a blank line at its end.
func (r Report) Text(colored bool) string {
	title, paint := "Error", color.New(color.FgRed, color.Bold)
	if r.Severity == "warning" {
		title, paint = "Warning", color.New(color.FgYellow, color.Bold)
	}
	if paint.DisableColor(); colored {
		paint.EnableColor()
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s %s\n", paint.Sprint(title+":"), r.Summary)
	if r.File != "" {
		fmt.Fprintf(&out, "  on %s line %d:\n", r.File, r.Line)
	}
	if r.Excerpt != "" {
		indent := strings.Map(blankOut, r.Excerpt[:r.start])
		marks := strings.Repeat("^", max(1, len([]rune(r.Excerpt[r.start:r.end]))))
		fmt.Fprintf(&out, "%6d | %s\n%6s | %s%s\n", r.Line, strings.Map(printable, r.Excerpt), "", indent, paint.Sprint(marks))
	}
	for line := range strings.Lines(wordwrap.WrapString(r.Detail, detailWidth) + "\n") {
		out.WriteString("  " + line)
	}
	return out.String() + "\n"
}

// printable keeps a file's control characters away from the terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) && r != '\t' {
		return unicode.ReplacementChar
	}
	return r
}

// blankOut keeps tabs, so that the marks line up whatever their width.
func blankOut(r rune) rune {
	if r == '\t' {
		return r
	}
	return ' '
}
