package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/weir/weir/runtime/inspect"
)

type repoCheckCommand struct {
	format          *formatFlag
	dataDir, export string
}

func newRepoCommand() *cobra.Command {
	c := &repoCheckCommand{}
	check := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Verify a stopped node's data directory, and say what it holds",
		Long: `Read all that the data directory of the project in DIR holds, and change nothing.
The status is 1 if any of it is damaged.

--export writes each FlowFile's content to a file, with records as JSON lines, and its
attributes to index.jsonl. Of damaged content it writes the blocks that are whole, to a
file whose name ends in .partial.`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	c.format = addFormatFlag(check)
	check.Flags().StringVar(&c.dataDir, "data-dir", "", "check the data directory `PATH` (default DIR/.weir)")
	check.Flags().StringVar(&c.export, "export", "", "write the queued FlowFiles and dead letters to the new directory `PATH`")
	return newGroup("repo", "Inspect a data directory", check)
}

func (c *repoCheckCommand) run(cmd *cobra.Command, args []string) error {
	report, err := inspect.Check(cmp.Or(c.dataDir, filepath.Join(projectDir(args), ".weir")), c.export)
	switch {
	case err != nil:
	case c.format.isJSON():
		err = printJSON(cmd.OutOrStdout(), report)
	default:
		_, err = io.WriteString(cmd.OutOrStdout(), c.text(report))
	}
	if err == nil && len(report.Damage) > 0 {
		return errReported
	}
	return err
}

func (c *repoCheckCommand) text(r *inspect.Report) string {
	var out strings.Builder
	if len(r.Processors) > 0 {
		out.WriteString(holdingsTable(r.Processors) + "\n")
	}
	if s := r.Space; s.Total > 0 {
		fmt.Fprintf(&out, "%s on disk: queues and state %s, content %s, replay %s, provenance %s (%s), revisions %s, reserve %s, other %s.\n",
			inBytes(s.Total), inBytes(s.Queues), inBytes(s.Content), inBytes(s.Replay), inBytes(s.Provenance), counted(r.Events, "event"),
			inBytes(s.Revisions), inBytes(s.Reserve), inBytes(s.Other))
	}
	if c.export != "" {
		fmt.Fprintf(&out, "Exported %s to %s.\n", counted(r.Exported, "file"), printable(c.export))
	}
	if len(r.Damage) == 0 {
		return out.String() + "Nothing is damaged.\n"
	}
	out.WriteString("\nDamage:\n")
	for _, d := range r.Damage {
		line := d.Message
		for _, place := range []string{cmp.Or(d.Filename, d.FlowFile), d.Address} {
			if place != "" {
				line = place + ": " + line
			}
		}
		fmt.Fprintf(&out, "  %s\n", printable(line))
	}
	if r.MoreDamage > 0 {
		fmt.Fprintf(&out, "  and %s more\n", humanize.Comma(r.MoreDamage))
	}
	return out.String()
}

func holdingsTable(processors []*inspect.Processor) string {
	t := newTable(table.Row{"project", "processor", "queued", "dead letters", "set aside", "state keys", "size", "pins", ""})
	for _, p := range processors {
		row := table.Row{printable(p.Project), printable(p.Address)}
		for _, n := range []int64{p.Queued.Count, p.DeadLetters.Count, p.Damaged.Count, p.StateKeys} {
			row = append(row, humanize.Comma(n))
		}
		t.AppendRow(append(row, inBytes(p.Queued.Size+p.DeadLetters.Size+p.Damaged.Size), inBytes(p.Pins)))
	}
	return t.Render() + "\n"
}

func inBytes(n int64) string { return humanize.Bytes(uint64(n)) }
