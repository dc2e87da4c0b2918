package http

import (
	"context"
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

// lingerTime is how long a refused client may go on sending, so that it gets to read the answer.
const lingerTime = 500 * time.Millisecond

// Serve uses fasthttp, because net/http alone costs more for a small post than storing it does.
func (l *listener) Serve(ctx context.Context, in component.Inbox) error {
	uri := (&url.URL{Scheme: "http", Host: l.port.Addr().String(), Path: l.config.Path}).String()
	h := &handler{listener: l, in: in, stopping: ctx.Done(), uri: uri}
	server := &fasthttp.Server{
		Handler: h.serve, HeaderReceived: h.beforeBody, ExpectHandler: h.expect,
		ReadTimeout: l.stall, IdleTimeout: idleTimeout, ReadBufferSize: maxHeaderBytes,
		StreamRequestBody: true, DisablePreParseMultipartForm: true, CloseOnShutdown: true,
		NoDefaultServerHeader: true, NoDefaultContentType: true, SecureErrorLogMessage: true, Logger: serverLog{l.log},
	}
	port := &port{Listener: l.port, open: map[*connection]bool{}}
	l.log.Info().Str("url", uri).Msg("listening")
	defer context.AfterFunc(ctx, func() { _ = port.Close() })()
	err := server.Serve(port)

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	_ = server.ShutdownWithContext(grace)
	port.cutOff() // the clients that are left have had no answer, and send again
	if ctx.Err() != nil || err == nil {
		return nil
	}
	return fmt.Errorf("serving %s: %w", uri, err)
}

// port is a listener that knows its connections.
type port struct {
	net.Listener
	mu      sync.Mutex
	open    map[*connection]bool
	serving sync.WaitGroup
}

func (p *port) Accept() (net.Conn, error) {
	accepted, err := p.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &connection{TCPConn: accepted.(*net.TCPConn), port: p}
	c.host, _, _ = net.SplitHostPort(c.RemoteAddr().String()) // a TCP address has a port
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[c] = true
	p.serving.Add(1)
	return c, nil
}

// cutOff returns when no handler can use the inbox any more.
func (p *port) cutOff() {
	p.mu.Lock()
	for c := range p.open {
		_ = c.TCPConn.Close()
	}
	p.mu.Unlock()
	p.serving.Wait()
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
