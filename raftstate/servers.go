package raftstate

import (
	"context"
	"time"

	"github.com/hashicorp/raft"
)

// ID returns the member's id. It also serves as its address in Raft, so that a node can move
// without a change of members; the Network finds the real one.
func (m *Member) ID() string { return m.id }

// Servers returns the ids to which Raft replicates, and for each whether it votes.
func (m *Member) Servers() map[string]bool {
	servers := map[string]bool{}
	for _, server := range m.raft.GetConfiguration().Configuration().Servers {
		servers[string(server.ID)] = server.Suffrage == raft.Voter
	}
	return servers
}

func (m *Member) onlyServer() bool {
	servers := m.raft.GetConfiguration().Configuration().Servers
	return len(servers) == 1 && string(servers[0].ID) == m.id
}

// Alone says whether this member is a cluster of one, which nobody has been admitted to.
func (m *Member) Alone() bool {
	return m.onlyServer() && read(m, func(t *tables) bool { return len(t.Nodes) <= 1 })
}

// Reconfigured returns a time since which this member has learnt of no change of Servers.
func (m *Member) Reconfigured() time.Time {
	m.machine.mu.RLock()
	defer m.machine.mu.RUnlock()
	if appended := *m.storage.reconfigured.Load(); appended.After(m.machine.restored) {
		return appended
	}
	return m.machine.restored
}

// Role is what a server is to Raft.
type Role int

const (
	// Absent gets no entries.
	Absent Role = iota
	// Follower gets entries, and does not vote.
	Follower
	// Voter counts towards the quorum.
	Voter
)

// SetRole changes Servers. It fails on any member but the leader.
func (m *Member) SetRole(ctx context.Context, id string, role Role) error {
	server, address := raft.ServerID(id), raft.ServerAddress(id)
	return m.await(ctx, func() raft.Future {
		switch {
		case role == Absent:
			return m.raft.RemoveServer(server, 0, 0)
		case role == Voter:
			return m.raft.AddVoter(server, address, 0, 0)
		case m.Servers()[id]:
			return m.raft.DemoteVoter(server, 0, 0)
		}
		return m.raft.AddNonvoter(server, address, 0, 0)
	})
}
