package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/weir/weir/runtime/engine"
)

// runSummary is what run prints at its end.
type runSummary struct {
	// Complete says that this run set nothing aside and left nothing to do.
	Complete bool    `json:"complete"`
	Seconds  float64 `json:"seconds"`
	engine.Status
}

func newRunSummary(status engine.Status, took time.Duration) runSummary {
	s := runSummary{Complete: true, Seconds: took.Round(time.Millisecond).Seconds(), Status: status}
	for _, p := range status.Processors {
		if p.SetAside > 0 || p.Queued.Count > 0 || p.Problem != "" || p.Unfinished {
			s.Complete = false
		}
	}
	for _, p := range status.Parked {
		s.Complete = s.Complete && p.Queued.Count == 0
	}
	return s
}

func (s runSummary) print(w io.Writer, format *formatFlag) error {
	if format.isJSON() {
		return printJSON(w, s)
	}
	var out strings.Builder
	out.WriteString(processorTable(s.Status, false))
	for _, p := range s.Processors {
		if notes := notesOn(p); len(notes) > 0 {
			fmt.Fprintf(&out, "\n%s:\n", printable(string(p.Address)))
			for _, note := range notes {
				fmt.Fprintf(&out, "  %s\n", printable(note))
			}
		}
	}
	for _, p := range s.Parked {
		fmt.Fprintf(&out, "\n%s (project %s) is no longer defined. It keeps %s and %s until a processor has that address again.\n",
			printable(p.Address), p.Project, counted(p.Queued.Count, "queued FlowFile"), counted(p.DeadLetters.Count, "dead letter"))
	}
	fmt.Fprintf(&out, "\nRan for %s.\n", time.Duration(s.Seconds*float64(time.Second)).Round(time.Millisecond))
	_, err := io.WriteString(w, out.String())
	return err
}

// newTable takes a header of two columns of text, then numbers, then one of text.
func newTable(header table.Row, columns ...table.ColumnConfig) table.Writer {
	t := table.NewWriter()
	t.Style().Options = table.OptionsNoBordersAndSeparators
	t.Style().Box.PaddingLeft, t.Style().Box.PaddingRight = "", "  "
	t.SuppressTrailingSpaces()
	t.AppendHeader(header)
	for number := 3; number < len(header); number++ {
		columns = append(columns, table.ColumnConfig{Number: number, Align: text.AlignRight, AlignHeader: text.AlignRight})
	}
	t.SetColumnConfigs(columns)
	return t
}

// processorTable leaves the types out of a narrow table, which has to fit a window.
func processorTable(status engine.Status, narrow bool) string {
	t := newTable(table.Row{"processor", "type", "in", "out", "failed", "records", "queued", ""},
		table.ColumnConfig{Name: "type", Hidden: narrow})
	for _, p := range status.Processors {
		row := table.Row{printable(string(p.Address)), p.Type}
		for _, n := range []int64{p.In, p.Out, p.Failed, p.Records, p.Queued.Count} {
			row = append(row, humanize.Comma(n))
		}
		t.AppendRow(append(row, stateOf(p)))
	}
	return t.Render() + "\n"
}

func stateOf(p engine.ProcessorStatus) string {
	switch {
	case !p.Enabled:
		return "disabled"
	case p.Problem != "":
		return "in trouble"
	case p.BlockedBy != "":
		return "held back"
	}
	return ""
}

// notesOn explains what in a processor's row needs attention.
func notesOn(p engine.ProcessorStatus) (notes []string) {
	unexplained := p.Failed
	for _, r := range p.Reasons {
		unexplained -= r.Count
		notes = append(notes, fmt.Sprintf("%s failed%s: %s", humanize.Comma(r.Count), placeOf(r), r.Message))
	}
	add := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	add(unexplained > 0, "%s more failed for other reasons.", humanize.Comma(unexplained))
	add(p.Problem != "", "%s", p.Problem)
	add(p.BlockedBy != "", "It is held back: there is no room in %s.", p.BlockedBy)
	add(p.Unfinished, "It was stopped with data left to take.")
	add(p.Expired > 0, "%s expired.", counted(p.Expired, "FlowFile"))
	add(p.Queued.Count > 0, "It keeps %s for the next run.", counted(p.Queued.Count, "queued FlowFile"))
	add(p.DeadLetters.Count > 0, "It keeps %s in the data directory.", counted(p.DeadLetters.Count, "dead letter"))
	add(p.Damaged.Count > 0, "It keeps %s from damaged pages.", counted(p.Damaged.Count, "FlowFile"))
	return notes
}

func placeOf(r engine.Reason) string {
	var places []string
	if r.Filename != "" {
		places = append(places, r.Filename)
	}
	if r.Line > 0 {
		places = append(places, fmt.Sprintf("line %d", r.Line))
	}
	switch {
	case len(places) == 0:
		return ""
	case r.Count > 1:
		return " (first: " + strings.Join(places, ", ") + ")"
	}
	return " (" + strings.Join(places, ", ") + ")"
}

func counted(n int64, thing string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), thing, "")
}
