package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/api/wire"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/engine"
)

const contentMediaType = "application/octet-stream"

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

	download := operation("get-content", "GET /projects/{project}/flowfiles/content", "Download the content of a FlowFile")
	download.Responses = map[string]*huma.Response{"200": {
		Description: "The content; records as JSON lines.",
		Content:     map[string]*huma.MediaType{contentMediaType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}},
	}}
	register(r, download, func(_ context.Context, in *oneFlowFile) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) { r.sendContent(ctx, in) }}, nil
	})
}

func (r router) sendContent(ctx huma.Context, in *oneFlowFile) {
	request, w := humago.Unwrap(ctx)
	// Content is anybody's, so no browser may render it as a page of this server.
	w.Header().Set("Content-Type", contentMediaType)
	w.Header().Set("Content-Disposition", "attachment")
	to := &download{to: w}
	err := r.Control.Content(ctx.Context(), in.Project, control.Selection{Address: in.Address, Holding: in.Holding, IDs: []string{in.ID}}, to)
	if err == nil {
		return
	}
	r.logFailure(ctx.Context(), "read content", err)
	if to.started {
		_ = http.NewResponseController(w).Flush() // so that the caller knows that it began
		panic(http.ErrAbortHandler)               // a broken connection, so that a part never passes for the whole
	}
	w.Header().Del("Content-Disposition")
	refuse(w, request, err)
}

type download struct {
	to      http.ResponseWriter
	started bool
}

func (d *download) Write(p []byte) (int, error) {
	d.started = true
	return d.to.Write(p)
}
