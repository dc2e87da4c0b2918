package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/api/client"
	"github.com/weir/weir/runtime/control"
)

const (
	drainPoll = 250 * time.Millisecond
	// drainProgress is the least time between two reports of progress.
	drainProgress = 2 * time.Second
)

func newClusterDrainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drain NODE",
		Short: "Move a node's FlowFiles and leases to the others, and wait until it is empty",
		Long: `Have a node take no new data, and pass its FlowFiles and leases to the other nodes.
The command shows what is left until the node is empty, and may then be removed.

The drain belongs to the cluster: it goes on if this command ends, and across restarts,
until --cancel calls it off. Run the command again to watch it.`,
		Args: needs("NODE"),
	}
	timeout := cmd.Flags().String("timeout", "", "stop waiting after `DURATION`, with status 1 (default: never)")
	noWait := cmd.Flags().Bool("no-wait", false, "begin the drain, say what is left, and return")
	cancel := cmd.Flags().Bool("cancel", false, "call the drain off, so that the node takes work again")
	cmd.MarkFlagsMutuallyExclusive("timeout", "no-wait", "cancel")
	return withServer(cmd, func(c *client.Client, format *formatFlag, args []string) (err error) {
		ctx, node := cmd.Context(), args[0]
		var patience time.Duration
		if *timeout != "" {
			if patience, err = value.ParseDuration(*timeout); err != nil || patience <= 0 {
				return fmt.Errorf("--timeout takes a duration above zero, such as 30s or 10m, and not %q", *timeout)
			}
		}
		if err := c.SetDraining(ctx, node, !*cancel); err != nil {
			return err
		}
		d, err := c.Drain(ctx, node)
		if err != nil {
			return err
		}
		if *cancel {
			return report(cmd, format, d, printable(node)+" is not draining, and takes work.\n")
		}
		if !*noWait {
			d, err = awaitDrain(ctx, c, d, patience, cmd.ErrOrStderr())
		}
		if err != nil && !format.isJSON() { // its progress has been shown
			return err
		}
		return errors.Join(report(cmd, format, d, describeDrain(d)), err)
	})
}

// awaitDrain returns the last that it knew of a drain. A patience of 0 has no end.
func awaitDrain(ctx context.Context, c control.Cluster, d *control.Drain, patience time.Duration, progress io.Writer) (*control.Drain, error) {
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	var shown string
	var shownAt time.Time
	for news := describeDrain(d); !d.Done; {
		if !d.Draining {
			return d, errors.New("the drain was called off")
		}
		if news != shown && time.Since(shownAt) >= drainProgress {
			fmt.Fprint(progress, news)
			shown, shownAt = news, time.Now()
		}
		time.Sleep(drainPoll)
		switch next, err := c.Drain(ctx, d.Node); {
		case err == nil:
			d, news = next, describeDrain(next)
		case ctx.Err() != nil:
			return d, fmt.Errorf("%s is not empty after %s. The drain goes on; run this again to watch it, or with --cancel to end it", d.Node, patience)
		case control.KindOf(err) == control.Unavailable: // an election, or a restart of the node that is asked
			news = "Waiting for the cluster: " + printable(err.Error()) + "\n"
		default:
			return d, err
		}
	}
	return d, nil
}

func describeDrain(d *control.Drain) string {
	node := printable(d.Node)
	switch {
	case d.Done && !d.AllowsRemoval():
		return fmt.Sprintf("%s is drained. It can be removed once there is an answer from %s.\n", node, otherSilent(d))
	case d.Done:
		return fmt.Sprintf("%s is drained. Next: weir cluster remove %[1]s\n", node)
	case !d.Draining:
		return node + " is not draining.\n"
	}
	var lines []string
	if slices.Contains(d.Silent, d.Node) {
		lines = append(lines, "it does not answer, so what it holds is not known and cannot move")
	}
	lines = append(lines, describeLeft(d)...)
	if d.Incoming.Count > 0 {
		lines = append(lines, flowFilesOf(d.Incoming)+" on their way to it from other nodes")
	}
	if d.Leases > 0 {
		lines = append(lines, counted(int64(d.Leases), "lease")+" to hand over")
	}
	if others := otherSilent(d); others != "" {
		lines = append(lines, "no answer from "+others)
	}
	if len(lines) == 0 {
		lines = append(lines, "nothing is left, and not every node has confirmed that yet")
	}
	return node + " is draining:\n" + indented(lines)
}

// describeLeft has a line for each processor that holds something on the node.
func describeLeft(d *control.Drain) (lines []string) {
	for _, left := range d.Left {
		line := fmt.Sprintf("%s at %s of the project %s", flowFilesOf(left.Amount), printable(string(left.Address)), printable(left.Project))
		if left.Problem != "" {
			line += ": " + printable(left.Problem)
		}
		lines = append(lines, line)
	}
	return lines
}

func otherSilent(d *control.Drain) string {
	return printable(strings.Join(slices.DeleteFunc(slices.Clone(d.Silent), func(name string) bool { return name == d.Node }), ", "))
}

func flowFilesOf(a plan.Amount) string {
	return fmt.Sprintf("%s (%s)", counted(a.Count, "FlowFile"), inBytes(a.Size))
}

func indented(lines []string) string { return "  " + strings.Join(lines, "\n  ") + "\n" }
