// Weir checks and runs dataflows that are written in HCL.
//
// Each command has a file of its own, which holds only its flags and its printing.
package main

import (
	"errors"
	"fmt"
	"os"
	_ "time/tzdata" // cron and date functions must not depend on the host's zone files

	"github.com/spf13/cobra"
)

// errReported ends a command with status 1 after it has said why.
var errReported = errors.New("already reported")

func main() {
	root := newRootCommand()
	root.SetArgs(withTerraformFlags(os.Args[1:]))
	if err := root.Execute(); err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "Error:", err)
		}
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "weir",
		Short:         "Check and run dataflows that are written in HCL",
		Version:       buildVersion().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		newEvalCommand(),
		newValidateCommand(),
		newFmtCommand(),
		newGraphCommand(),
		newDescribeCommand(),
		newRunCommand(),
		newRepoCommand(),
		newVersionCommand(),
	)
	return root
}
