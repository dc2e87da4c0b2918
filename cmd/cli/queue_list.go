package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/engine"
)

func newQueueListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [ADDRESS]",
		Short: "List the queues that hold anything, or the FlowFiles of one",
		Long: `Without an ADDRESS, list every processor that holds FlowFiles, also those that are no
longer defined. With one, list its dead letters and then its queue.`,
		Args: needs("[ADDRESS]"),
	}
	format, flags, limit := addFormatFlag(cmd), addSelectionFlags(cmd), addLimitFlag(cmd)
	cmd.RunE = addSessionFlags(cmd).orDataDir(cmd).with(func(s *session, args []string) error {
		selection, err := flags.selection(append(args, "")[:1], "")
		switch {
		case err != nil:
			return err
		case selection.Address != "":
			listed, err := upTo(cmd, *limit, func(n int) ([]control.FlowFile, error) { return s.FlowFiles(s.ctx, s.project, selection, n) })
			if err != nil {
				return err
			}
			s.noteSilence(cmd, "")
			return report(cmd, format, listed, flowFilesText(selection, listed))
		case len(selection.Attributes) > 0 || cmd.Flags().Changed("limit"):
			return errors.New("--attr and --limit need an ADDRESS")
		}
		queues, err := s.queues(cmd)
		if err != nil {
			return err
		}
		queues = slices.DeleteFunc(queues, func(q queue) bool { return q.amount(selection.Holding).Count == 0 })
		return report(cmd, format, listOf(queues), queuesText(queues, selection.Holding))
	})
	return cmd
}

// queue is what one processor holds.
type queue struct {
	Address     string        `json:"address"`
	Queued      engine.Amount `json:"queued"`
	DeadLetters engine.Amount `json:"dead_letters"`
	Parked      bool          `json:"parked"`
	// Nodes has the share of each node that holds any, in a cluster of several.
	Nodes []share `json:"nodes,omitempty"`
	state string
}

type share struct {
	Name        string        `json:"name"`
	Queued      engine.Amount `json:"queued"`
	DeadLetters engine.Amount `json:"dead_letters"`
}

func (s *session) queues(cmd *cobra.Command) (queues []queue, err error) {
	status, err := s.Status(s.ctx, s.project)
	if err != nil {
		return nil, err
	}
	printSilence(cmd, status)
	shares := map[graph.Address][]share{}
	for _, node := range status.Nodes {
		for _, p := range node.Processors {
			if p.Queued.Count+p.DeadLetters.Count > 0 {
				shares[p.Address] = append(shares[p.Address], share{node.Name, p.Queued, p.DeadLetters})
			}
		}
	}
	for _, p := range status.Processors {
		queues = append(queues, queue{string(p.Address), p.Queued, p.DeadLetters, false, shares[p.Address], stateOf(p)})
	}
	for _, p := range status.Parked {
		queues = append(queues, queue{p.Address, p.Queued, p.DeadLetters, true, nil, "parked"})
	}
	return queues, nil
}

func (q queue) amount(holding engine.Holding) engine.Amount {
	switch holding {
	case engine.Queued:
		return q.Queued
	case engine.DeadLetters:
		return q.DeadLetters
	}
	return engine.Amount{Count: q.Queued.Count + q.DeadLetters.Count, Size: q.Queued.Size + q.DeadLetters.Size}
}

func queuesText(queues []queue, holding engine.Holding) string {
	if len(queues) == 0 {
		return "No processor holds a " + nounFor(holding) + ".\n"
	}
	t := newPlainTable(table.Row{"processor", "queued", "size", "dead letters", "size", ""})
	t.SetColumnConfigs([]table.ColumnConfig{onTheRight(2), onTheRight(3), onTheRight(4), onTheRight(5)})
	row := func(name string, queued, dead engine.Amount, state string) {
		t.AppendRow(table.Row{printable(name), humanize.Comma(queued.Count), inBytes(queued.Size), humanize.Comma(dead.Count), inBytes(dead.Size), state})
	}
	for _, q := range queues {
		row(q.Address, q.Queued, q.DeadLetters, q.state)
		for _, node := range q.Nodes {
			row("  on "+node.Name, node.Queued, node.DeadLetters, "")
		}
	}
	return t.Render() + "\n"
}

func flowFilesText(s control.Selection, listed []control.FlowFile) string {
	if len(listed) == 0 {
		return noneText(s)
	}
	t := newPlainTable(table.Row{"id", "is", "age", "size", "node", "filename", "error"})
	t.SetColumnConfigs([]table.ColumnConfig{onTheRight(3), onTheRight(4), {Number: 5, Hidden: listed[0].Node == ""}})
	for _, f := range listed {
		t.AppendRow(table.Row{
			f.ID, standingOf(f), ageOf(f.Created), inBytes(f.Size), cell(f.Node), cell(f.Attributes["filename"]), cell(f.Attributes["error.message"]),
		})
	}
	return t.Render() + "\n"
}

func standingOf(f control.FlowFile) string {
	switch {
	case f.InFlight:
		return "in flight"
	case f.Holding == engine.DeadLetters:
		return "dead letter"
	}
	return string(f.Holding)
}

// ageOf gives the largest unit only. A server's clock may be ahead of ours.
func ageOf(created time.Time) string {
	const day = 24 * time.Hour
	now := time.Now()
	if created.After(now) {
		created = now
	}
	return humanize.CustomRelTime(created, now, "", "", []humanize.RelTimeMagnitude{
		{D: 2 * time.Minute, Format: "%ds", DivBy: time.Second},
		{D: 2 * time.Hour, Format: "%dm", DivBy: time.Minute},
		{D: 2 * day, Format: "%dh", DivBy: time.Hour},
		{D: humanize.LongTime, Format: "%dd", DivBy: day},
	})
}
