package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/weir/weir/cmd/internal/privatefile"
	"github.com/weir/weir/runtime/api/client"
	"github.com/weir/weir/runtime/api/wire"
)

func newClusterSnapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot FILE",
		Short: "Save the revisions, cursors and tokens to a file",
		Long: `Save what the nodes agree on: each project's revisions, which processors are stopped, the
state of those that run on one node of several, and the hashes of the tokens. It holds no
FlowFile, no secret and no key. Without a quorum it is the copy of the node that is asked.

Only its owner can read FILE. It replaces an earlier snapshot in one step, and no other file.`,
		Args: needs("FILE"),
	}
	return withServer(cmd, func(c *client.Client, format *formatFlag, args []string) error {
		path := args[0]
		if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !startsLikeSnapshot(path)) {
			return fmt.Errorf("%s exists and is not a snapshot; choose another name", path)
		}
		if err := privatefile.Replace(path, func(w io.Writer) error { return c.Snapshot(cmd.Context(), w) }); err != nil {
			return err
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if info.Size() > wire.MaxSnapshotBytes {
			return fmt.Errorf("%s is saved, but has more than the %s that a server restores", path, inBytes(wire.MaxSnapshotBytes))
		}
		return report(cmd, format, map[string]any{"file": path, "size": info.Size()},
			fmt.Sprintf("Saved a snapshot of %s as %s.\n", inBytes(info.Size()), printable(path)))
	})
}

func startsLikeSnapshot(path string) bool {
	zstdMagic := []byte{0x28, 0xb5, 0x2f, 0xfd}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(zstdMagic))
	_, err = io.ReadFull(file, start)
	return err == nil && bytes.Equal(start, zstdMagic)
}

func newClusterRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring back what a snapshot holds, into this cluster or a new one",
		Long: `Make each project of a snapshot run as it did then, with the cursors that its sources had.
A project that has changed since gets that as a new revision. Other projects, the nodes and
their queues stay. Tokens come back only into another cluster, where their names are free.`,
		Args: needs("FILE"),
	}
	approval := addApprovalFlag(cmd)
	return withServer(cmd, func(c *client.Client, format *formatFlag, args []string) error {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		question := fmt.Sprintf("Restore %s into the cluster at %s? Its projects then run as they did, without a plan, "+
			"and sources read again what they have read since.", args[0], c.Address())
		if err := approval.ask(cmd, question); err != nil {
			return err
		}
		if err := c.Restore(cmd.Context(), file); err != nil {
			return fmt.Errorf("cannot restore %s: %w", args[0], err)
		}
		return report(cmd, format, map[string]string{"restored": args[0]}, fmt.Sprintf("Restored %s.\n", printable(args[0])))
	})
}
