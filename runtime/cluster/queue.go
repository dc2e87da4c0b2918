package cluster

import (
	"net"
	"sync"
)

// connQueue is a listener for connections that have been accepted elsewhere.
type connQueue struct {
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func newConnQueue() *connQueue {
	return &connQueue{conns: make(chan net.Conn), closed: make(chan struct{})}
}

// offer waits for Accept, and closes conn if that will not come.
func (q *connQueue) offer(conn net.Conn) {
	select {
	case q.conns <- conn:
	case <-q.closed:
		_ = conn.Close()
	}
}

func (q *connQueue) Accept() (net.Conn, error) {
	select {
	case conn := <-q.conns:
		return conn, nil
	case <-q.closed:
		return nil, net.ErrClosed
	}
}

func (q *connQueue) Close() error {
	q.closing.Do(func() { close(q.closed) })
	return nil
}

func (*connQueue) Addr() net.Addr { return &net.UnixAddr{Name: "cluster"} }
