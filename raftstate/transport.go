package raftstate

import (
	"context"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

const rpcTimeout = 10 * time.Second

// Network connects a member with the others, which it names by id. It authenticates them.
type Network interface {
	// Accept returns the next connection that another member has dialled.
	Accept() (net.Conn, error)
	Dial(ctx context.Context, id string) (net.Conn, error)
	// Close ends Accept, and closes the connections that Accept and Dial have returned.
	Close() error
	// Forward gives entry to Member.Accept on the leader.
	Forward(ctx context.Context, leader string, entry []byte) (Receipt, error)
}

// streams is a Network as a raft.StreamLayer.
type streams struct {
	Network
	member *Member
}

func (s streams) Addr() net.Addr { return &net.UnixAddr{Name: s.member.id} }

func (s streams) Dial(id raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(s.member.life, timeout)
	defer cancel()
	return s.Network.Dial(ctx, string(id))
}

// transport is raft's own, with the timing that a quick failover and a quiet cluster need.
type transport struct {
	*raft.NetworkTransport
	member *Member
	// raft is set before ready is closed.
	raft  *raft.Raft
	ready chan struct{}
	// told holds, by peer, the position up to which it last confirmed a commit.
	told sync.Map
	// heartbeats is held while one is handled, which raft's Shutdown does not wait for.
	heartbeats sync.RWMutex
}

type position struct{ term, index uint64 }

func newTransport(m *Member) *transport {
	return &transport{member: m, ready: make(chan struct{}), NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: streams{m.network, m}, Logger: m.storage.log, Timeout: rpcTimeout, MsgpackUseNewTimeFormat: true,
		MaxPool:         2, // for heartbeats and for entries
		MaxRPCsInFlight: 1, // no pipeline, which would bypass AppendEntries
	})}
}

func (t *transport) started(r *raft.Raft) {
	t.raft = r
	close(t.ready)
}

// pause waits for d or for wake, and says whether the member still runs.
func (t *transport) pause(d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-wake:
	case <-t.member.life.Done():
		return false
	}
	select {
	case <-t.ready:
		return true
	case <-t.member.life.Done():
		return false
	}
}

// AppendEntries changes when requests are sent, never what they or their answers say.
//
// Raft tells a follower of a commit only at its next CommitTimeout, and at each one after it. So
// that time-out is short, and a request without news waits here until the log grows.
//
// A failed request is repeated here, as raft would back off for up to ten seconds, during
// which a node that has returned would get no entries.
func (t *transport) AppendEntries(id raft.ServerID, target raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	empty := len(request.Entries) == 0
	if empty && request.PrevLogEntry == 0 { // a heartbeat
		return t.NetworkTransport.AppendEntries(id, target, request, response)
	}
	committed := position{request.Term, request.LeaderCommitIndex}
	if told, _ := t.told.Load(id); empty && told == committed && request.PrevLogEntry == committed.index {
		grown := t.member.storage.grown.Wait()
		if last, err := t.member.storage.LastIndex(); err == nil && last == committed.index {
			t.pause(t.member.timeout, grown)
		}
	}
	for {
		err := t.NetworkTransport.AppendEntries(id, target, request, response)
		if err == nil && response.Success {
			t.told.Store(id, committed)
			return nil
		}
		t.told.Delete(id)
		if err == nil || !t.pause(t.member.timeout/4, nil) || !t.member.Leads(request.Term) {
			return err
		}
		if _, listed := t.member.Servers()[string(id)]; !listed {
			return err
		}
	}
}

// RequestPreVote asks again while the round lasts. A voter refuses until it has missed the
// leader too, moments later, and raft would lose a whole round to that.
func (t *transport) RequestPreVote(id raft.ServerID, target raft.ServerAddress, request *raft.RequestPreVoteRequest, response *raft.RequestPreVoteResponse) error {
	for end := time.Now().Add(t.member.timeout); ; {
		err := t.NetworkTransport.RequestPreVote(id, target, request, response)
		if err == nil && (response.Granted || response.Term > request.Term) {
			return nil
		}
		if time.Now().After(end) || !t.pause(t.member.timeout/12+rand.N(t.member.timeout/12), nil) || t.raft.State() != raft.Candidate {
			return err
		}
	}
}

func (t *transport) SetHeartbeatHandler(handle func(raft.RPC)) {
	t.NetworkTransport.SetHeartbeatHandler(func(rpc raft.RPC) {
		t.heartbeats.RLock()
		defer t.heartbeats.RUnlock()
		if !t.IsShutdown() {
			handle(rpc)
		}
	})
}

// Close waits for a heartbeat that is being handled, which may write to the storage.
func (t *transport) Close() error {
	t.heartbeats.Lock()
	defer t.heartbeats.Unlock()
	return t.NetworkTransport.Close()
}
