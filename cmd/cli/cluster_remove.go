package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weir/weir/runtime/api/client"
	"github.com/weir/weir/runtime/control"
)

func newClusterRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NODE",
		Short: "Take a drained node out of the cluster",
		Long: `Take a node out of the cluster. It stops if it is running, and its name is free again.
It must have finished a drain, so that nothing is lost.

--force removes one that has not, such as a node that is gone for good. The FlowFiles in
its queues are then stranded on its disk; the command says what is at stake, and asks.`,
		Args: needs("NODE"),
	}
	force := cmd.Flags().Bool("force", false, "remove it without a finished drain, and give up what it holds")
	approval := addApprovalFlag(cmd)
	return withServer(cmd, func(c *client.Client, format *formatFlag, args []string) error {
		ctx, node := cmd.Context(), args[0]
		if *force && !approval.given {
			d, err := c.Drain(ctx, node)
			if err != nil {
				return err
			}
			if !d.AllowsRemoval() {
				fmt.Fprintf(cmd.ErrOrStderr(), "%s is not drained. If it is removed:\n%s\n", printable(node), describeLosses(d))
				if err := approval.ask(cmd, "Remove "+node+"?"); err != nil {
					return err
				}
			}
		}
		d, err := c.Remove(ctx, node, *force)
		if err != nil {
			return err
		}
		text := fmt.Sprintf("Removed %s. It was empty, so its data directory may be deleted.\n", printable(node))
		if !d.AllowsRemoval() {
			text = fmt.Sprintf("Removed %s without a finished drain:\n%s", printable(node), describeLosses(d)) +
				"Keep its data directory if you can: started with --join, it comes back and delivers what it holds.\n"
		}
		return report(cmd, format, d, text)
	})
}

// describeLosses says what the removal of a node that is not drained costs.
func describeLosses(d *control.Drain) string {
	var lines []string
	for _, left := range describeLeft(d) {
		lines = append(lines, "stranded on its disk: "+left)
	}
	if slices.Contains(d.Silent, d.Node) {
		lines = append(lines, "stranded on its disk: whatever its queues hold, which is not known, as it does not answer")
	} else if len(d.Left) == 0 && !d.Done {
		lines = append(lines, "stranded on its disk: whatever reaches it until it stops; it held nothing when asked")
	}
	if d.Incoming.Count > 0 {
		lines = append(lines, "may repeat: "+flowFilesOf(d.Incoming)+" that were on their way to it, and go to other nodes")
	}
	if d.Leases > 0 {
		lines = append(lines, "may repeat: what it last read under "+counted(int64(d.Leases), "lease")+", as other nodes go on from the cluster's copy of the state")
	}
	if others := otherSilent(d); others != "" {
		lines = append(lines, "may repeat: whatever was on its way to it from "+others+", from which there is no answer")
	}
	return indented(lines)
}
