package http

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/weir/weir/runtime/component"
)

const (
	// lingerTime is how long a refused client may go on sending, so that it gets to read the answer.
	lingerTime = 500 * time.Millisecond
	// maxConnections bounds memory and descriptors. One more is answered with 503.
	maxConnections = 4096
	// lastRead is how long a stopping listener waits for the rest of a request.
	lastRead = time.Second

	firstAcceptPause   = 5 * time.Millisecond
	longestAcceptPause = time.Second
)

// Serve uses fasthttp, because net/http alone costs more for a small post than storing it does.
func (l *listener) Serve(ctx context.Context, in component.Inbox) error {
	uri := (&url.URL{Scheme: "http", Host: l.port.Addr().String(), Path: l.config.Path}).String()
	h := &handler{listener: l, in: in, stopping: ctx.Done(), uri: uri}
	server := &fasthttp.Server{
		Handler: h.serve, HeaderReceived: h.beforeBody, ExpectHandler: h.expect, ErrorHandler: refuseUnread,
		ReadTimeout: l.stall, IdleTimeout: idleTimeout, ReadBufferSize: maxHeaderBytes,
		Concurrency: maxConnections, StreamRequestBody: true, DisablePreParseMultipartForm: true, CloseOnShutdown: true,
		NoDefaultServerHeader: true, NoDefaultContentType: true, SecureErrorLogMessage: true, Logger: serverLog{l.log},
	}
	port := &port{Listener: l.port, log: l.log, open: map[*connection]bool{}}
	l.log.Info().Str("url", uri).Msg("listening")
	defer context.AfterFunc(ctx, func() { _ = port.Close() })()
	err := server.Serve(port)

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	port.each(func(c *net.TCPConn) error { return c.SetReadDeadline(time.Now().Add(lastRead)) })
	_ = server.ShutdownWithContext(grace)
	port.each((*net.TCPConn).Close) // the clients that are left have had no answer, and send again
	port.serving.Wait()             // so that no handler uses the inbox afterwards
	if ctx.Err() != nil || err == nil {
		return nil
	}
	return fmt.Errorf("serving %s: %w", uri, err)
}

// port is a listener that knows its connections.
type port struct {
	net.Listener
	log     zerolog.Logger
	mu      sync.Mutex
	open    map[*connection]bool
	serving sync.WaitGroup
}

func (p *port) Accept() (net.Conn, error) {
	accepted, err := p.Listener.Accept()
	// The server would end at the first error, and running out of descriptors passes.
	for pause := firstAcceptPause; err != nil; pause = min(2*pause, longestAcceptPause) {
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		if pause == firstAcceptPause {
			p.log.Warn().Msg("cannot take a connection: " + err.Error())
		}
		time.Sleep(pause)
		accepted, err = p.Listener.Accept()
	}
	c := &connection{TCPConn: accepted.(*net.TCPConn), port: p}
	c.host, _, _ = net.SplitHostPort(c.RemoteAddr().String()) // a TCP address has a port
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[c] = true
	p.serving.Add(1)
	return c, nil
}

func (p *port) each(do func(*net.TCPConn) error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for c := range p.open {
		_ = do(c.TCPConn) // it may be closing by itself
	}
}

type connection struct {
	*net.TCPConn
	port *port
	host string
	// refused says that a body may be unread, so that closing at once could reset the connection.
	refused atomic.Bool
}

func (c *connection) Close() error {
	if c.refused.Load() && c.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, c.TCPConn)
	}
	c.port.mu.Lock()
	defer c.port.mu.Unlock()
	if c.port.open[c] {
		delete(c.port.open, c)
		c.port.serving.Done()
	}
	return c.TCPConn.Close()
}

// serverLog takes the server's remarks on clients that misbehave, which are not the node's trouble.
type serverLog struct{ log zerolog.Logger }

func (s serverLog) Printf(format string, args ...any) { s.log.Debug().Msgf(format, args...) }
