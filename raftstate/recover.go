package raftstate

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// Recover is the way back from a quorum that is lost for good. It makes the stopped member in
// dir a cluster of one, with all that its log holds, and returns the names of the nodes that
// it has dropped. Those are refused from then on, until they join again.
//
// The member may lack the last changes, so choose the survivor that ran longest. If a node
// that joins again has run a later revision than the survivor knows, see Advance.
func Recover(dir string) (dropped []string, err error) {
	if _, err := os.Stat(filepath.Join(dir, logFile)); err != nil {
		return nil, fmt.Errorf("there is no cluster state to recover: %w", err)
	}
	s, err := openStorage(dir, hclog.NewNullLogger())
	if err != nil {
		return nil, fmt.Errorf("cluster state in %s: %w", dir, err)
	}
	id := s.memberID()
	survivor := &survivor{machine: &machine{tables: newTables()}, id: id}
	_, transport := raft.NewInmemTransport(raft.ServerAddress(id))
	if err = raft.RecoverCluster(newConfig(id, DefaultTimeout, s), survivor, s, s, s.snapshots, transport, onlyVoter(id)); err == nil {
		err = s.Set([]byte(noteKey), nil)
	}
	return survivor.dropped, errors.Join(err, s.close())
}

// survivor is a machine whose snapshot knows no other node.
type survivor struct {
	*machine
	id      string
	dropped []string
}

func (s *survivor) Snapshot() (raft.FSMSnapshot, error) {
	t := &s.tables
	self, known := t.Nodes[s.id]
	if !known && s.id != founder && s.halted == nil {
		return nil, errors.New("this node was removed, or never finished joining; recover another one")
	}
	for _, node := range t.nodes() {
		if node.ID != s.id {
			s.dropped = append(s.dropped, node.Name)
			t.deleteNode(node.ID)
		}
	}
	if known {
		self.Draining, self.Retiring = false, false
		t.Nodes[s.id] = self
	}
	delete(t.Removed, s.id)
	maps.DeleteFunc(t.Leases, func(_ storedKey, lease Lease) bool { return lease.Holder != s.id })
	t.Fence += fenceGap
	for key, lease := range t.Leases { // which a dropped node may have had later, and must not outrank
		lease.Fence = t.nextFence()
		t.Leases[key] = lease
	}
	count, _, _ := strings.Cut(t.Era, "-")
	recoveries, _ := strconv.Atoi(count) // 0 for the first era, ""
	t.Era = fmt.Sprintf("%06d-%s", recoveries+1, rand.Text()[:8])
	return s.machine.Snapshot()
}

// Era grows, as a string, with each Recover. Members of different eras have different logs, and must not talk.
func (m *Member) Era() string { return read(m, func(t *tables) string { return t.Era }) }
