package api

import (
	"context"
	"io"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/api/wire"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/engine"
)

type oneFlowFile struct {
	Project string         `path:"project"`
	Address graph.Address  `query:"address" required:"true"`
	Holding engine.Holding `query:"holding"`
	ID      string         `query:"id" required:"true"`
}

func (r router) flowFiles() {
	serve(r, operation("list-flowfiles", "POST /projects/{project}/flowfiles/search", "List queued FlowFiles and dead letters"),
		func(ctx context.Context, in *withBody[wire.Search]) ([]control.FlowFile, error) {
			return r.Control.FlowFiles(ctx, in.Project, in.Body.Selection, in.Body.Limit)
		})

	serve(r, operation("retry-flowfiles", "POST /projects/{project}/flowfiles/retry", "Queue FlowFiles again"),
		func(ctx context.Context, in *withBody[wire.Retry]) (control.Handled, error) {
			return r.Control.Retry(ctx, in.Project, in.Body.Selection, in.Body.To)
		})

	serve(r, operation("purge-flowfiles", "POST /projects/{project}/flowfiles/purge", "Delete FlowFiles for good"),
		func(ctx context.Context, in *withBody[control.Selection]) (control.Handled, error) {
			return r.Control.Purge(ctx, in.Project, in.Body)
		})

	serveBytes(r, operation("get-content", "GET /projects/{project}/flowfiles/content", "Download the content of a FlowFile"),
		"The content; records as JSON lines.", func(ctx context.Context, in *oneFlowFile, to io.Writer) error {
			return r.Control.Content(ctx, in.Project, control.Selection{Address: in.Address, Holding: in.Holding, IDs: []string{in.ID}}, to)
		})
}
