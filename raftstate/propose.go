package raftstate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/raft"
)

const (
	// patience outlasts an election. A large command gets a second more for each slowestRate bytes.
	patience    = 4 * time.Second
	slowestRate = 1 << 20
	retryAfter  = 50 * time.Millisecond
)

// ErrNoQuorum says that a command was not confirmed in time. It may still be applied, once,
// but never after a command that this member proposes later.
var ErrNoQuorum = errors.New("the cluster has no quorum: too few of its voters can be reached")

// Receipt is the leader's answer to a command that it has committed.
type Receipt struct {
	Index   uint64   `json:"index"`
	Refusal *Refusal `json:"refusal,omitempty"`
}

func (r Receipt) err() error {
	if r.Refusal == nil {
		return nil
	}
	return r.Refusal
}

// Sync returns once this member has applied all that was committed before the call, so
// that the reads which follow are linearizable. In a cluster it costs an entry in the log:
// raft's VerifyLeader would be cheaper, but counts the answers of members that do not vote.
func (m *Member) Sync(ctx context.Context) error {
	if m.onlyServer() {
		return m.Err()
	}
	return m.propose(ctx, command{Sync: &nothing{}})
}

// propose commits a command through the leader, and returns once this member has applied
// it. If ctx ends first, the command may still be applied.
func (m *Member) propose(ctx context.Context, c command) error {
	if m.network == nil {
		return m.proposeHere(ctx, c)
	}
	c.Request = m.requests.begin()
	defer m.requests.end(c.Request)
	entry, err := encode(c)
	if err != nil {
		return err
	}
	if !m.onlyServer() { // for which a slow disk is no reason to give up
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, patience+time.Duration(len(entry)/slowestRate)*time.Second, ErrNoQuorum)
		defer cancel()
	}
	for {
		changed := m.LeaderChanged()
		receipt, err := m.send(ctx, changed, entry)
		if err == nil {
			if err := m.awaitIndex(ctx, receipt.Index); err != nil {
				return err
			}
			return receipt.err()
		}
		if err := m.Err(); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-time.After(retryAfter):
		case <-m.life.Done():
			return raft.ErrRaftShutdown
		case <-ctx.Done():
			m.log.Debug().Err(err).Msg("a command was not confirmed")
			return context.Cause(ctx)
		}
	}
}

// send offers an entry to the present leader, and stops waiting when there is another.
func (m *Member) send(ctx context.Context, leaderChanged <-chan struct{}, entry []byte) (Receipt, error) {
	switch leader, _ := m.Leader(); leader {
	case "":
		return Receipt{}, raft.ErrNotLeader
	case m.id:
		return m.commit(ctx, entry)
	default:
		ctx, cancel := Until(ctx, leaderChanged)
		defer cancel()
		return m.network.Forward(ctx, leader, entry)
	}
}

// Until returns a context that also ends when done is closed.
func Until(ctx context.Context, done <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-done:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// Accept commits an entry that another member has given to Network.Forward.
func (m *Member) Accept(ctx context.Context, entry []byte) (Receipt, error) {
	if _, err := decodeCommand(entry); err != nil { // in the log it would halt this member
		return Receipt{Refusal: refusalOf(fmt.Errorf("the coordinator cannot read the request; upgrade it: %w", err))}, nil
	}
	return m.commit(ctx, entry)
}

// proposeHere commits a command if this member leads.
func (m *Member) proposeHere(ctx context.Context, c command) error {
	entry, err := encode(c)
	if err != nil {
		return err
	}
	receipt, err := m.commit(ctx, entry)
	if err != nil {
		return err
	}
	return receipt.err()
}

func (m *Member) commit(ctx context.Context, entry []byte) (Receipt, error) {
	var future raft.ApplyFuture
	if err := m.await(ctx, func() raft.Future { future = m.raft.Apply(entry, 0); return future }); err != nil {
		return Receipt{}, err
	}
	if refusal, applied := future.Response().(*Refusal); applied {
		return Receipt{future.Index(), refusal}, nil
	}
	return Receipt{}, m.Err()
}

func (m *Member) awaitIndex(ctx context.Context, index uint64) error {
	for {
		applied := m.machine.applied.Wait()
		if err := m.Err(); err != nil || m.Applied() >= index {
			return err
		}
		select {
		case <-applied:
		case <-m.life.Done():
			return raft.ErrRaftShutdown
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// await stops waiting for a call when ctx or the member ends, which raft's futures cannot.
func (m *Member) await(ctx context.Context, call func() raft.Future) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	done := make(chan error, 1)
	go func() { done <- call().Error() }()
	select {
	case err := <-done:
		return err
	case <-m.life.Done():
		return raft.ErrRaftShutdown
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
