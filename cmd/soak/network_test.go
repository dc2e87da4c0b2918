//go:build unix

package soak

import (
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	sockets "github.com/shirou/gopsutil/v4/net"
	"github.com/stretchr/testify/require"
)

// network carries all that nodes say to each other, so that it can cut one off. A link that
// is cut stalls, as on a real network, and goes on where it was when it is mended.
type network struct {
	mu     sync.Mutex
	cutOff *member
	// outbound holds the local ports of the connections that the member which is cut off has made.
	outbound map[int]bool
}

// relay returns the address at which the others reach a member's cluster port.
func (n *network) relay(t *testing.T, to *member, address string) string {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = port.Close() })
	go func() {
		for {
			caller, err := port.Accept()
			if err != nil {
				return
			}
			go n.carry(t, caller, to, address)
		}
	}()
	return port.Addr().String()
}

func (n *network) carry(t *testing.T, caller net.Conn, to *member, address string) {
	defer func() { _ = caller.Close() }()
	n.survey()
	callee, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = callee.Close() }()
	port := caller.RemoteAddr().(*net.TCPAddr).Port
	awaitLink := func() {
		for t.Context().Err() == nil && n.isCut(port, to) {
			time.Sleep(5 * time.Millisecond)
		}
	}
	ended := make(chan struct{}, 2)
	for from, into := range map[net.Conn]net.Conn{caller: callee, callee: caller} {
		go func() {
			_, _ = io.Copy(stallingWriter{into, awaitLink}, from)
			awaitLink()
			ended <- struct{}{}
		}()
	}
	<-ended
}

type stallingWriter struct {
	to   io.Writer
	wait func()
}

func (w stallingWriter) Write(p []byte) (int, error) {
	w.wait()
	return w.to.Write(p)
}

// cut cuts one member off from the rest, or mends the network if it is nil.
func (n *network) cut(m *member) {
	n.mu.Lock()
	n.cutOff, n.outbound = m, map[int]bool{}
	n.mu.Unlock()
	n.survey()
}

func (n *network) survey() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cutOff != nil {
		open, _ := sockets.ConnectionsPid("tcp4", int32(n.cutOff.cmd.Process.Pid))
		for _, socket := range slices.DeleteFunc(open, func(s sockets.ConnectionStat) bool { return s.Status == "LISTEN" }) {
			n.outbound[int(socket.Laddr.Port)] = true
		}
	}
}

func (n *network) isCut(fromPort int, to *member) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.cutOff != nil && (n.cutOff == to || n.outbound[fromPort])
}
