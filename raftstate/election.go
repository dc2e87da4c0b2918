package raftstate

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/hashicorp/raft"
)

// Leader returns the id of the leader, or "" if none is known, and this member's term.
func (m *Member) Leader() (id string, term uint64) {
	_, leader := m.raft.LeaderWithID()
	return string(leader), m.raft.CurrentTerm()
}

// LeaderChanged returns a channel that is closed when Leader's id next changes.
func (m *Member) LeaderChanged() <-chan struct{} { return m.leaderChanged.Wait() }

// Leads says whether this member believes that it is the leader of term.
func (m *Member) Leads(term uint64) bool {
	return m.raft.State() == raft.Leader && m.raft.CurrentTerm() == term
}

// Lead returns the term of which this member is the leader, once it has applied all that
// earlier leaders committed. It fails on any other member.
func (m *Member) Lead(ctx context.Context) (term uint64, err error) {
	term = m.raft.CurrentTerm()
	if err = m.await(ctx, func() raft.Future { return m.raft.Barrier(0) }); err == nil && !m.Leads(term) {
		err = raft.ErrLeadershipLost
	}
	return term, err
}

// HandOver makes another voter the leader.
func (m *Member) HandOver(ctx context.Context, id string) error {
	return m.await(ctx, func() raft.Future {
		return m.raft.LeadershipTransferToServer(raft.ServerID(id), raft.ServerAddress(id))
	})
}

// electSelf wins the election at once, since a new follower has had no contact with a leader.
func (m *Member) electSelf(ctx context.Context) error {
	if err := m.checkLeader(); err != nil {
		return err
	}
	select {
	case <-m.raft.LeaderCh():
	case <-ctx.Done():
		return ctx.Err()
	}
	_, err := m.Lead(ctx)
	return err
}

// checkLeader makes a follower look at its last contact with a leader straight away, which
// raft does when the heartbeat time-out is lowered.
func (m *Member) checkLeader() error {
	config := m.raft.ReloadableConfig()
	for _, config.HeartbeatTimeout = range []time.Duration{m.timeout + 1, m.timeout} {
		if err := m.raft.ReloadConfig(config); err != nil {
			return err
		}
	}
	return nil
}

// watchLeader notices a silent leader after one time-out. Raft looks at random intervals and
// may take three, which would call for a time-out too short for a busy machine.
func (m *Member) watchLeader() {
	for wait := time.Duration(0); ; {
		select {
		case <-time.After(wait + rand.N(m.timeout/6)): // so that voters seldom stand at the same moment
		case <-m.life.Done():
			return
		}
		if wait = m.timeout - time.Since(m.raft.LastContact()); wait <= 0 {
			wait = m.timeout
			if m.raft.State() == raft.Follower {
				_ = m.checkLeader() // raft's own timer remains
			}
		}
	}
}
