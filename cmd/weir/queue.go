package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/engine"
)

func newQueueCommand() *cobra.Command {
	return newGroup("queue", "List, retry and purge queued FlowFiles and dead letters",
		newQueueListCommand(), newQueueShowCommand(), newQueueRetryCommand(), newQueuePurgeCommand())
}

// selectionFlags picks among the FlowFiles of one processor.
type selectionFlags struct {
	queued, deadLetters bool
	attributes          []string
}

func addSelectionFlags(cmd *cobra.Command) *selectionFlags {
	f := &selectionFlags{}
	cmd.Flags().BoolVar(&f.queued, "queued", false, "take the queue, and not the dead letters")
	cmd.Flags().BoolVar(&f.deadLetters, "dead-letters", false, "take the dead letters, and not the queue")
	cmd.Flags().StringArrayVar(&f.attributes, "attr", nil, "take only FlowFiles with the attribute `NAME=VALUE`; may be repeated")
	return f
}

// selection reads the arguments ADDRESS [ID...]. Holding is taken where no flag chooses one.
func (f *selectionFlags) selection(args []string, holding engine.Holding) (control.Selection, error) {
	s := control.Selection{Address: graph.Address(args[0]), IDs: args[1:], Holding: holding, Attributes: map[string]string{}}
	switch {
	case f.queued && f.deadLetters:
		return s, errors.New("pass --queued or --dead-letters, not both")
	case f.queued:
		s.Holding = engine.Queued
	case f.deadLetters:
		s.Holding = engine.DeadLetters
	}
	for _, attribute := range f.attributes {
		name, value, found := strings.Cut(attribute, "=")
		if !found || name == "" {
			return s, fmt.Errorf("--attr takes NAME=VALUE, not %q", attribute)
		}
		if _, repeated := s.Attributes[name]; repeated {
			return s, fmt.Errorf("--attr names %q twice, and a FlowFile has to match every one", name)
		}
		s.Attributes[name] = value
	}
	return s, nil
}

// nounFor names one FlowFile of a holding.
func nounFor(holding engine.Holding) string {
	switch holding {
	case engine.Queued:
		return "queued FlowFile"
	case engine.DeadLetters:
		return "dead letter"
	}
	return "FlowFile"
}

func amountText(amount engine.Amount, holding engine.Holding) string {
	return fmt.Sprintf("%s (%s)", counted(amount.Count, nounFor(holding)), inBytes(amount.Size))
}

func noneText(s control.Selection) string {
	text := fmt.Sprintf("%s has no %ss", s.Address, nounFor(s.Holding))
	if len(s.IDs)+len(s.Attributes) > 0 {
		text += " that match"
	}
	return printable(text) + ".\n"
}
