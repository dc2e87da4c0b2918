package deploy

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/weir/weir/runtime/engine"
)

// A transfer's body is its consignment as a line of JSON, and then the engine's pages in S2,
// which costs next to nothing where the data does not compress.
const (
	transferCall = "transfer"
	// transferStall is how long a transfer may make no progress.
	transferStall = 30 * time.Second
	s2BlockBytes  = 256 << 10
)

var (
	compressors = sync.Pool{New: func() any {
		return s2.NewWriter(nil, s2.WriterConcurrency(1), s2.WriterBlockSize(s2BlockBytes))
	}}
	decompressors = sync.Pool{New: func() any { return s2.NewReader(nil, s2.ReaderMaxBlockSize(s2BlockBytes)) }}
)

// transport is an engine.Transport.
type transport struct{ *Host }

func (t transport) Ask(ctx context.Context, node string, c engine.Consignment) (engine.Welcome, error) {
	return t.calls.welcome.on(ctx, node, c)
}

func (h *Host) welcome(ctx context.Context, c engine.Consignment) (engine.Welcome, error) {
	p, err := h.open(c.Project)
	if err != nil {
		return engine.Welcome{}, err
	}
	return p.engine.Ask(ctx, c)
}

func (t transport) Send(ctx context.Context, node string, c engine.Consignment, write func(io.Writer) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(transferStall, func() { cancel(errors.New("the transfer has stalled")) })
	defer stalled.Stop()
	body, pipe := io.Pipe()
	defer context.AfterFunc(ctx, func() { body.CloseWithError(context.Cause(ctx)) })()
	var writing sync.WaitGroup
	writing.Go(func() {
		out := compressors.Get().(*s2.Writer)
		defer compressors.Put(out)
		out.Reset(progressWriter{pipe, func() { stalled.Reset(transferStall) }})
		err := json.NewEncoder(pipe).Encode(c)
		if err == nil {
			err = cmp.Or(write(out), out.Flush())
		}
		pipe.CloseWithError(err)
	})
	defer writing.Wait()
	defer func() { _ = body.Close() }()
	response, err := t.post(ctx, node, transferCall, body) //nolint:bodyclose // readAnswer does
	if err == nil {
		_, err = readAnswer[any](node, response)
	}
	return err
}

type progressWriter struct {
	to       io.Writer
	progress func()
}

func (w progressWriter) Write(p []byte) (int, error) {
	defer w.progress()
	return w.to.Write(p)
}

func (h *Host) serveTransfer(w http.ResponseWriter, r *http.Request) {
	interrupt := func() { _ = http.NewResponseController(w).SetReadDeadline(time.Now()) } // or the connection is gone already
	defer context.AfterFunc(h.life, interrupt)()
	body := bufio.NewReader(r.Body)
	var c engine.Consignment
	var p *project
	line, err := body.ReadBytes('\n')
	if err = cmp.Or(err, json.Unmarshal(line, &c)); err == nil {
		p, err = h.open(c.Project)
	}
	if err == nil {
		in := decompressors.Get().(*s2.Reader)
		defer decompressors.Put(in)
		in.Reset(body)
		err = p.engine.Receive(c, in, interrupt)
	}
	writeAnswer(w, nil, err)
}
