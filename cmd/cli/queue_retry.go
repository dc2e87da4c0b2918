package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/engine"
)

func newQueueRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry ADDRESS [ID...]",
		Short: "Queue dead letters again",
		Long: `Put the dead letters of a processor back in its queue: all, or those that the ids and --attr pick.

--to queues them at another processor. With --queued it moves the queue there instead, which
is how the data of a processor that is no longer defined gets on its way.`,
		Args: needs("ADDRESS", "[ID...]"),
	}
	format, flags := addFormatFlag(cmd), addSelectionFlags(cmd)
	to := cmd.Flags().String("to", "", "queue them at the processor `ADDRESS`")
	cmd.RunE = addSessionFlags(cmd).orDataDir(cmd).with(func(s *session, args []string) error {
		selection, err := flags.selection(args, engine.DeadLetters)
		if err != nil {
			return err
		}
		if flags.queued && *to == "" {
			return errors.New("--queued needs --to ADDRESS: those FlowFiles are queued here already")
		}
		if err := s.checkIDs(selection); err != nil {
			return err
		}
		handled, err := s.Retry(s.ctx, s.project, selection, graph.Address(*to))
		switch {
		case err != nil:
			return err
		case handled.Count == 0:
			return reportHandled(cmd, format, handled, s.nothingDone(selection, "To move its queue, add --queued and --to ADDRESS."))
		}
		text := printable(fmt.Sprintf("Queued %s at %s.", amountText(handled.Amount, selection.Holding), cmp.Or(*to, args[0]))) + "\n"
		if s.stopped {
			text += "The next run takes them from there.\n"
		}
		return reportHandled(cmd, format, handled, text)
	})
	return cmd
}
