package raftstate

import "context"

// fenceGap is more fences than a cluster hands out. After a Restore or a Recover they go on
// that much higher, above those of the history that was lost.
const fenceGap = 1 << 32

// Lease says which node may run something that runs on one node. Whether that node may act
// on it right now also depends on time, which is the business of package cluster.
type Lease struct {
	// Holder is the id of a node.
	Holder string `json:"holder"`
	// Fence is greater than that of any earlier lease, of any key.
	Fence uint64 `json:"fence"`
	// Asked is set once the holder is to release it.
	Asked bool `json:"asked,omitempty"`
}

// Leases returns all leases, by key.
func (m *Member) Leases() map[string]Lease {
	return read(m, func(t *tables) map[string]Lease {
		leases := make(map[string]Lease, len(t.Leases))
		for key, lease := range t.Leases {
			leases[key.String()] = lease
		}
		return leases
	})
}

// Lease returns the lease of a key, which is zero if there is none.
func (m *Member) Lease(key string) Lease {
	return read(m, func(t *tables) Lease { return t.Leases[store(key)] })
}

// LeasesMoved returns the index of the last command that moved a lease.
func (m *Member) LeasesMoved() uint64 {
	return read(m, func(t *tables) uint64 { return t.LeasesMoved })
}

// Move changes the lease of a key, if its fence is still From (0 for no lease).
type Move struct {
	From uint64 `json:"from,omitempty"`
	// Ask asks the holder to release it. Otherwise it goes to the node To, or ends if To is "".
	Ask bool   `json:"ask,omitempty"`
	To  string `json:"to,omitempty"`
}

// MoveLeases makes moves, by key. Only the leader of term can. Unless ctx ends, an error means
// that they will never be made, or that the term is over.
func (m *Member) MoveLeases(ctx context.Context, term uint64, moves map[string]Move) error {
	c := make(moveLeases, 0, len(moves))
	for key, move := range moves {
		c = append(c, keyedMove{store(key), move})
	}
	return m.proposeHere(ctx, command{Term: term, MoveLeases: c})
}

// EndLease ends the lease of a key, if it still has that fence.
func (m *Member) EndLease(ctx context.Context, key string, fence uint64) error {
	return m.propose(ctx, command{MoveLeases: moveLeases{{store(key), Move{From: fence}}}})
}

type keyedMove struct {
	Key storedKey `json:"key"`
	Move
}

type moveLeases []keyedMove

func (c moveLeases) apply(t *tables) error {
	for _, move := range c {
		switch lease := t.Leases[move.Key]; {
		case lease.Fence != move.From:
		case move.Ask:
			lease.Asked = true
			t.Leases[move.Key] = lease
		case move.To == "":
			delete(t.Leases, move.Key)
		default:
			t.Leases[move.Key] = Lease{Holder: move.To, Fence: t.nextFence()}
		}
	}
	t.LeasesMoved = t.Index
	return nil
}

func (t *tables) nextFence() uint64 {
	t.Fence++
	return t.Fence
}
