package cli

import (
	"context"
	"io"

	"github.com/weir/weir/runtime/api"
	"github.com/weir/weir/runtime/node"
)

// runNode runs a node, with the API around it if there is a listener.
func (c *runCommand) runNode(ctx context.Context, n *node.Node, listener *node.Listener, dataDir string, screen io.Writer) error {
	if listener == nil {
		return n.Run(ctx)
	}
	access, err := listener.Start(ctx, n, dataDir, api.Backend{Control: n.Control, Log: n.Log, Version: buildVersion().Version})
	if err != nil {
		return err
	}
	n.Log.Info().Str("api", access.URL).Msg("the API is ready")
	if !c.log.format.isJSON() {
		printAccess(screen, access)
	}
	return listener.Around(ctx, n.Run)
}
