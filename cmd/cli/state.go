package cli

import (
	"fmt"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/control"
)

func newStateCommand() *cobra.Command {
	return newGroup("state", "Show and change what a processor remembers",
		newStateShowCommand(), newStateSetCommand(), newStateResetCommand())
}

func newStateShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ADDRESS [PREFIX]",
		Short: "List a processor's state, or the keys that start with PREFIX",
		Args:  needs("ADDRESS", "[PREFIX]"),
	}
	format, limit := addFormatFlag(cmd), addLimitFlag(cmd)
	cmd.RunE = addSessionFlags(cmd).orDataDir(cmd).with(func(s *session, args []string) error {
		address, prefix := graph.Address(args[0]), append(args, "")[1]
		entries, err := upTo(cmd, *limit, func(n int) ([]control.StateEntry, error) {
			return s.State(s.ctx, s.project, address, prefix, n)
		})
		if err != nil {
			return err
		}
		s.noteSilence(cmd, address)
		return report(cmd, format, entries, stateText(address, prefix, entries))
	})
	return cmd
}

func stateText(address graph.Address, prefix string, entries []control.StateEntry) string {
	switch {
	case len(entries) == 0 && prefix == "":
		return printable(string(address)) + " has no state.\n"
	case len(entries) == 0:
		return printable(fmt.Sprintf("%s has no key that starts with %q.", address, prefix)) + "\n"
	}
	t := newPlainTable(table.Row{"node", "key", "value"})
	t.SetColumnConfigs([]table.ColumnConfig{{Number: 1, Hidden: entries[0].Node == ""}})
	for _, entry := range entries {
		t.AppendRow(table.Row{cell(entry.Node), printable(entry.Key), printable(entry.Value)})
	}
	return t.Render() + "\n"
}

func newStateSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set ADDRESS KEY VALUE",
		Short: "Set one key of a processor's state",
		Args:  needs("ADDRESS", "KEY", "VALUE"),
	}
	format := addFormatFlag(cmd)
	cmd.RunE = addSessionFlags(cmd).orDataDir(cmd).with(func(s *session, args []string) error {
		entry := control.StateEntry{Key: args[1], Value: args[2]}
		if err := s.SetState(s.ctx, s.project, graph.Address(args[0]), entry); err != nil {
			return err
		}
		return report(cmd, format, entry, printable(fmt.Sprintf("Set %s of %s.", entry.Key, args[0]))+"\n")
	})
	return cmd
}

func newStateResetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reset ADDRESS [KEY...]",
		Short: "Make a processor forget some keys, or all",
		Long: `Delete the given keys of a processor's state. Without keys, delete all of it, after asking.
A source that has forgotten what it read reads it again.`,
		Args: needs("ADDRESS", "[KEY...]"),
	}
	format, approval := addFormatFlag(cmd), addApprovalFlag(cmd)
	cmd.RunE = addSessionFlags(cmd).orDataDir(cmd).with(func(s *session, args []string) error {
		address, keys := graph.Address(args[0]), args[1:]
		if len(keys) == 0 {
			some, err := s.State(s.ctx, s.project, address, "", 1)
			if err != nil {
				return err
			}
			if len(some) == 0 {
				return report(cmd, format, map[string]int{"deleted": 0}, stateText(address, "", nil))
			}
			question := fmt.Sprintf("Delete all the state of %s in %s? A source then reads again what it has read before.", address, s.place())
			if err := approval.ask(cmd, question); err != nil {
				return err
			}
		}
		deleted, err := s.ResetState(s.ctx, s.project, address, keys)
		if err != nil {
			return err
		}
		text := fmt.Sprintf("Deleted %s of %s.", counted(int64(deleted), "key"), address)
		return report(cmd, format, map[string]int{"deleted": deleted}, printable(text)+"\n")
	})
	return cmd
}
