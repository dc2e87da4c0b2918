package cli

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/source"
)

func newGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get [DIR]",
		Short: "Fetch the modules from Git, and pin them in " + source.LockFile,
		Long: "Fetch the modules from Git, and pin them in " + source.LockFile + ".\n\n" +
			"It uses your own git and its credentials. A source that is pinned already stays at its\n" +
			"commit, even if its branch or tag has moved, until --upgrade. Unused pins are removed.",
		Args: cobra.MaximumNArgs(1),
	}
	format := addFormatFlag(cmd)
	upgrade := cmd.Flags().Bool("upgrade", false, "move each pin to what its branch or tag names now")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		result, diags := config.Get(ctx, projectDir(args), catalog(), source.UserCache(), *upgrade)
		if format.isJSON() {
			err = printJSON(cmd.OutOrStdout(), result)
		} else if printReports(cmd.ErrOrStderr(), result.Diagnostics); !diags.HasErrors() {
			printLocking(cmd.OutOrStdout(), result)
		}
		if err == nil && diags.HasErrors() {
			return errReported
		}
		return err
	}
	return cmd
}

func printLocking(w io.Writer, result *config.Locking) {
	for _, m := range result.Modules {
		commits := fmt.Sprintf("%.12s", m.Commit)
		if m.Previous != "" {
			commits = fmt.Sprintf("%.12s -> %s", m.Previous, commits)
		}
		fmt.Fprintf(w, "%-8s  %s  %s\n", m.Action, m.Source, commits)
	}
	switch {
	case result.Changed:
		fmt.Fprintf(w, "%s has changed; commit it.\n", source.LockFile)
	case len(result.Modules) == 0:
		fmt.Fprintln(w, "The project has no modules from Git.")
	default:
		fmt.Fprintf(w, "%s is up to date.\n", source.LockFile)
	}
}
