package client

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/weir/weir/runtime/api/wire"
	"github.com/weir/weir/runtime/control"
)

var _ control.Cluster = (*Client)(nil)

func member(node string) string { return "/cluster/members/" + segment(node) }

// Members implements control.Cluster.
func (c *Client) Members(ctx context.Context) ([]control.Member, error) {
	return call[[]control.Member](ctx, c, http.MethodGet, "/cluster/members", nil)
}

// SetDraining implements control.Cluster.
func (c *Client) SetDraining(ctx context.Context, node string, draining bool) error {
	method := http.MethodDelete
	if draining {
		method = http.MethodPut
	}
	_, err := call[struct{}](ctx, c, method, member(node)+"/drain", nil)
	return err
}

// Drain implements control.Cluster.
func (c *Client) Drain(ctx context.Context, node string) (*control.Drain, error) {
	return call[*control.Drain](ctx, c, http.MethodGet, member(node)+"/drain", nil)
}

// Remove implements control.Cluster.
func (c *Client) Remove(ctx context.Context, node string, force bool) (*control.Drain, error) {
	return call[*control.Drain](ctx, c, http.MethodDelete, member(node)+"?force="+strconv.FormatBool(force), nil)
}

// Snapshot implements control.Cluster.
func (c *Client) Snapshot(ctx context.Context, to io.Writer) error {
	return c.download(ctx, "/cluster/snapshot", to)
}

// Restore implements control.Cluster.
func (c *Client) Restore(ctx context.Context, from io.Reader) error {
	snapshot, err := io.ReadAll(io.LimitReader(from, wire.MaxSnapshotBytes+1))
	switch {
	case err != nil:
		return err
	case len(snapshot) == 0:
		return control.Errorf(control.Invalid, "that is not a whole snapshot of a weir cluster: it is empty")
	case len(snapshot) > wire.MaxSnapshotBytes:
		return control.Errorf(control.Invalid, "that has more than %s, the most that a server restores", humanize.IBytes(wire.MaxSnapshotBytes))
	}
	response, err := c.send(ctx, http.MethodPost, "/cluster/restore", wire.BytesMediaType, snapshot)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
