package cluster

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/weir/weir/raftstate"
)

var errShutOut = errors.New("the node at the other end is no longer of this cluster")

// raftNetwork is the raftstate.Network of the cluster port.
type raftNetwork struct {
	*connQueue
	node *Node
	open sync.Map // of *raftConn
}

func (r *raftNetwork) Dial(ctx context.Context, id string) (net.Conn, error) {
	conn, err := r.node.dial(ctx, id, raftProtocol)
	if err != nil {
		return nil, err
	}
	return r.track(conn), nil
}

func (r *raftNetwork) track(conn *peerConn) net.Conn {
	tracked := &raftConn{conn, r}
	r.open.Store(tracked, nil)
	select {
	case <-r.closed:
		_ = tracked.Close()
	default:
	}
	return tracked
}

func (r *raftNetwork) Close() error {
	err := r.connQueue.Close()
	for conn := range r.open.Range {
		_ = conn.(*raftConn).Close()
	}
	return err
}

func (r *raftNetwork) Forward(ctx context.Context, leader string, entry []byte) (receipt raftstate.Receipt, err error) {
	err = post(ctx, r.node.transport, leader, proposePath, bytes.NewReader(entry), &receipt)
	return receipt, err
}

func (n *Node) servePropose(w http.ResponseWriter, r *http.Request) {
	entry, err := io.ReadAll(r.Body)
	var receipt raftstate.Receipt
	if err == nil {
		receipt, err = n.state.Accept(r.Context(), entry)
	}
	respond(w, receipt, err)
}

// raftConn ends when its peer is removed.
type raftConn struct {
	*peerConn
	network *raftNetwork
}

func (c *raftConn) Read(p []byte) (int, error) {
	n, err := c.peerConn.Read(p)
	if c.network.node.shutOut(c.peer) {
		return 0, errShutOut
	}
	return n, err
}

func (c *raftConn) Close() error {
	c.network.open.Delete(c)
	return c.peerConn.Close()
}
