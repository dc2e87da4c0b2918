package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/weir/weir/runtime/api/wire"
)

// serveBytes declares an operation that answers with a stream.
func serveBytes[In any](r router, op huma.Operation, description string, write func(context.Context, *In, io.Writer) error) {
	op.Responses = map[string]*huma.Response{"200": {
		Description: description,
		Content:     map[string]*huma.MediaType{wire.BytesMediaType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}},
	}}
	register(r, op, func(_ context.Context, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			request, w := humago.Unwrap(ctx)
			// Content is anybody's, so no browser may render it as a page of this server.
			w.Header().Set("Content-Type", wire.BytesMediaType)
			w.Header().Set("Content-Disposition", "attachment")
			to := &download{to: w}
			err := write(ctx.Context(), in, to)
			if err == nil {
				return
			}
			r.logFailure(ctx.Context(), op.OperationID, err)
			if to.started {
				_ = http.NewResponseController(w).Flush() // so that the caller knows that it began
				panic(http.ErrAbortHandler)               // a broken connection, so that a part never passes for the whole
			}
			w.Header().Del("Content-Disposition")
			refuse(w, request, err)
		}}, nil
	})
}

type download struct {
	to      http.ResponseWriter
	started bool
}

func (d *download) Write(p []byte) (int, error) {
	d.started = true
	return d.to.Write(p)
}
