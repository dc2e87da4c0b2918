package cli

import (
	"cmp"
	"fmt"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/runtime/control"
)

func newHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List a project's revisions, newest first",
		Args:  cobra.NoArgs,
	}
	format := addFormatFlag(cmd)
	cmd.RunE = addSessionFlags(cmd).orDataDir(cmd).with(func(s *session, _ []string) error {
		revisions, err := s.History(s.ctx, s.project)
		if err != nil {
			return err
		}
		return report(cmd, format, listOf(revisions), historyTable(revisions))
	})
	return cmd
}

func historyTable(revisions []control.Revision) string {
	t := newPlainTable(table.Row{"revision", "commit", "by", "when", "changes", "subject"})
	for _, r := range revisions {
		changes := cmp.Or(r.Summary, "no changes")
		if r.RollbackTo != 0 {
			changes = fmt.Sprintf("rollback to %d: %s", r.RollbackTo, changes)
		}
		t.AppendRow(table.Row{
			fmt.Sprint(r.Number), cmp.Or(commitOf(r.Source), "-"), cell(cmp.Or(r.By, "-")), inLocalTime(r.Time),
			cell(changes), cell(r.Source.Subject),
		})
	}
	return t.Render() + "\n"
}

// commitOf is empty for a source outside Git.
func commitOf(source plan.Source) string {
	short := printable(fmt.Sprintf("%.10s", source.Commit))
	if source.Dirty && short != "" {
		return short + " (dirty)"
	}
	return short
}
