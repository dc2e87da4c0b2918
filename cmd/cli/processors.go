package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/engine"
)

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
	var states notes
	states.add(p.Retired == graph.Drain, "draining")
	states.add(p.Retired == graph.HandOver, "handing over")
	states.add(p.Retired == graph.Discard, "discarding")
	states.add(p.Node != "", "on %s", printable(p.Node))
	states.add(runsNowhere(p), "runs nowhere")
	states.add(p.Stopped, "stopped")
	states.add(!p.Enabled, "disabled")
	states.add(p.Problem != "", "in trouble")
	states.add(p.Problem == "" && p.BlockedBy != "", "held back")
	return strings.Join(states, ", ")
}

func runsNowhere(p engine.ProcessorStatus) bool { return p.Elsewhere && p.Enabled && !p.Stopped }

// statusNotes explains what in processorTable needs attention, and lists the parked data.
// Ended says that the flow no longer runs.
func statusNotes(status engine.Status, h hints, ended bool) string {
	var out strings.Builder
	paragraph := func(address string, notes []string) {
		if len(notes) > 0 {
			fmt.Fprintf(&out, "\n%s:\n", printable(address))
		}
		for _, note := range notes {
			fmt.Fprintf(&out, "  %s\n", printable(note))
		}
	}
	for _, p := range status.Processors {
		paragraph(string(p.Address), notesOn(p, h, ended))
	}
	for _, p := range status.Parked {
		paragraph(p.Address, notesOnParked(p, h))
	}
	return out.String()
}

// notes are the sentences about one processor.
type notes []string

func (n *notes) add(applies bool, format string, args ...any) {
	if applies {
		*n = append(*n, fmt.Sprintf(format, args...))
	}
}

func notesOn(p engine.ProcessorStatus, h hints, ended bool) (n notes) {
	address, unexplained := string(p.Address), p.Failed
	for _, r := range p.Reasons {
		unexplained -= r.Count
		n.add(true, "%s failed%s: %s", humanize.Comma(r.Count), placeOf(r), r.Message)
	}
	n.add(unexplained > 0, "%s more failed for other reasons.", humanize.Comma(unexplained))
	n.add(p.Problem != "", "%s", p.Problem)
	n.add(runsNowhere(p), "No node that answered runs it. A lease moves within seconds, if there is a quorum; see: weir cluster members")
	n.add(p.BlockedBy != "", "It is held back: there is no room in %s.", p.BlockedBy)
	if p.Backend != nil {
		n.add(p.Backend.Waiting() > 0, "Of its queue, %s wait in %s.", humanize.Comma(p.Backend.Waiting()), p.Backend.URL)
	}
	n.add(p.Stopped, "It was stopped by hand. Start it with: %s", h.command("start", address))
	n.add(p.Retired == graph.Drain, "It was removed, and runs as it last was until its queue is empty.")
	n.add(p.Unfinished, "It was stopped with data left to take.")
	n.add(p.Expired > 0, "%s expired.", counted(p.Expired, "FlowFile"))
	n.add(p.Held.Count > 0, "It holds %s, outside the limits of its queue.", counted(p.Held.Count, "FlowFile"))
	n.add(ended && p.Queued.Count > 0, "It keeps %s for the next run.", counted(p.Queued.Count, "queued FlowFile"))
	n.add(p.DeadLetters.Count > 0, "It keeps %s to retry or purge. See: %s",
		counted(p.DeadLetters.Count, "dead letter"), h.command("queue list", address))
	n.add(p.Damaged.Count > 0, "It keeps %s from damaged pages.", counted(p.Damaged.Count, "FlowFile"))
	return n
}

func notesOnParked(p engine.Parked, h hints) (n notes) {
	var kept notes
	kept.add(p.Queued.Count > 0, "%s", counted(p.Queued.Count, "queued FlowFile"))
	kept.add(p.DeadLetters.Count > 0, "%s", counted(p.DeadLetters.Count, "dead letter"))
	kept.add(p.State, "its state")
	until := " until a processor has that address again"
	if graph.ID(p.Address).FirstAddress() != graph.Address(p.Address) {
		until = "; it goes by its id, as another processor has its address"
	}
	if p.OtherProject {
		h = slices.Concat(h, hints{"--project", p.Project})
	}
	n.add(true, "It is no longer defined in project %s, and keeps %s%s.", p.Project, strings.Join(kept, " and "), until)
	for _, held := range []struct {
		count      int64
		what, flag string
	}{{p.Queued.Count, "queue", " --queued"}, {p.DeadLetters.Count, "dead letters", ""}} {
		n.add(held.count > 0, "To send its %s elsewhere: %s%s --to ADDRESS", held.what, h.command("queue retry", p.Address), held.flag)
		n.add(held.count > 0, "To delete its %s: %s%s", held.what, h.command("queue purge", p.Address), held.flag)
	}
	n.add(p.State, "To delete its state: %s", h.command("state reset", p.Address))
	return n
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
