package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/control"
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
			return report(cmd, format, handled, s.nothingDone(selection, "To move its queue, add --queued and --to ADDRESS."))
		}
		text := printable(fmt.Sprintf("Queued %s at %s.", amountText(handled.Amount, selection.Holding), cmp.Or(*to, args[0]))) + "\n"
		if s.stopped {
			text += "The next run takes them from there.\n"
		}
		return report(cmd, format, handled, text)
	})
	return cmd
}

// checkIDs fails unless every id is there, so that a mistyped one does not pass for done.
func (s *session) checkIDs(selection control.Selection) error {
	if len(selection.IDs) == 0 {
		return nil
	}
	// A FlowFile can be a dead letter and be queued too, after a failure in a cycle.
	anywhere := control.Selection{Address: selection.Address, IDs: selection.IDs}
	listed, err := s.FlowFiles(s.ctx, s.project, anywhere, 2*len(selection.IDs))
	if err != nil {
		return err
	}
	holdings := map[string][]engine.Holding{}
	for _, f := range listed {
		holdings[f.ID] = append(holdings[f.ID], f.Holding)
	}
	for _, id := range selection.IDs {
		switch found := holdings[id]; {
		case slices.Contains(found, selection.Holding):
		case slices.Contains(found, engine.Queued):
			return fmt.Errorf("%s is queued, and not a dead letter, so nothing was changed; add --queued", id)
		case slices.Contains(found, engine.DeadLetters):
			return fmt.Errorf("%s is a dead letter, so nothing was changed; leave out --queued", id)
		default:
			return fmt.Errorf("%s holds no FlowFile %s, so nothing was changed; see: %s",
				selection.Address, id, s.hints.command("queue list", string(selection.Address)))
		}
	}
	return nil
}

// nothingDone says that the selection was empty, and gives advice if it would not be with --queued.
func (s *session) nothingDone(selection control.Selection, advice string) string {
	text := noneText(selection)
	wasQueued := selection.Holding == engine.Queued
	selection.Holding = engine.Queued
	switch queued, _ := s.FlowFiles(s.ctx, s.project, selection, 1); {
	case len(queued) == 0:
		return text
	case wasQueued:
		return printable(fmt.Sprintf("What %s holds is in flight. Stop it first: %s", selection.Address,
			s.hints.command("stop", string(selection.Address)))) + "\n"
	}
	return text + advice + "\n"
}
