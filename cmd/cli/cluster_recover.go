package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/raftstate"
	"github.com/weir/weir/runtime/node"
)

func newClusterRecoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recover --data-dir PATH",
		Short: "Make a stopped node a cluster of one, after its quorum is lost for good",
		Long: `Make a node that has survived the loss of most voters a cluster of one, on that node's
machine and while it is stopped. It keeps its queues and all that it knew: revisions, cursors
and tokens. The other nodes are dropped; survivors then start with --join, and keep their queues.

Do it on one node only, and only if the missing voters will not return: together they would go
on as a second cluster, and run the same sources.`,
		Args: cobra.NoArgs,
	}
	format, approval := addFormatFlag(cmd), addApprovalFlag(cmd)
	dataDir := cmd.Flags().String("data-dir", "", "the stopped node's data directory, as `PATH`")
	_ = cmd.MarkFlagRequired("data-dir") // the flag exists
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := node.CheckDataDir(*dataDir); err != nil {
			return err
		}
		if err := approval.ask(cmd, fmt.Sprintf("Make the node in %s a cluster of one, and drop all others? Changes that it has not "+
			"heard of are lost. If the others can still form a quorum, both sides run the same sources.", *dataDir)); err != nil {
			return err
		}
		dropped, err := node.Recover(*dataDir)
		if errors.Is(err, raftstate.ErrLocked) {
			return fmt.Errorf("%s is in use by a running weir; stop that first", *dataDir)
		} else if err != nil {
			return err
		}
		text := "It is a cluster of one, and knew of no other node.\n"
		if len(dropped) > 0 {
			text = fmt.Sprintf("It is a cluster of one now, without %s.\n", printable(strings.Join(dropped, ", "))) +
				"Start it as before, and then each survivor with --join and WEIR_JOIN_TOKEN.\n"
		}
		return report(cmd, format, map[string][]string{"dropped": listOf(dropped)}, text)
	}
	return cmd
}
