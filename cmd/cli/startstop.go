package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/graph"
)

func newStartCommand() *cobra.Command {
	return settingStopped(false, "Started", &cobra.Command{
		Use:   "start ADDRESS",
		Short: "Start the processors that were stopped by hand",
		Long: `Start the processor at ADDRESS, or all in that flow or module.
One with enabled = false stays disabled.`,
	})
}

func newStopCommand() *cobra.Command {
	return settingStopped(true, "Stopped", &cobra.Command{
		Use:   "stop ADDRESS",
		Short: "Stop processors, and keep their queues",
		Long: `Stop the processor at ADDRESS, or all in that flow or module, until weir start.
Their queues go on filling. They stay stopped through applies and restarts.`,
	})
}

func settingStopped(stopped bool, done string, cmd *cobra.Command) *cobra.Command {
	cmd.Args = needs("ADDRESS")
	format := addFormatFlag(cmd)
	cmd.RunE = addSessionFlags(cmd).with(func(s *session, args []string) error {
		addresses, err := s.SetStopped(s.ctx, s.project, graph.Address(args[0]), stopped)
		if err != nil {
			return err
		}
		var text strings.Builder
		for _, address := range addresses {
			text.WriteString(done + " " + printable(string(address)) + ".\n")
		}
		return report(cmd, format, map[string]any{strings.ToLower(done): listOf(addresses)}, text.String())
	})
	return cmd
}
