package raftstate

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/hashicorp/raft"
)

// command is one log entry. Exactly one field is set.
type command struct {
	ApplyRevision *applyRevision `json:"apply_revision,omitempty"`
	SetStopped    *setStopped    `json:"set_stopped,omitempty"`
	CreateToken   *createToken   `json:"create_token,omitempty"`
	RevokeToken   *revokeToken   `json:"revoke_token,omitempty"`
	SetIdentity   *identity      `json:"set_identity,omitempty"`
	SetState      *setState      `json:"set_state,omitempty"`
}

// change alters the tables, or refuses and leaves them as they are.
type change interface{ apply(*tables) error }

// change returns the field that is set, and whether Changed reports it.
func (c *command) change() (_ change, watched bool) {
	switch {
	case c.ApplyRevision != nil:
		return c.ApplyRevision, true
	case c.SetStopped != nil:
		return c.SetStopped, true
	case c.CreateToken != nil:
		return c.CreateToken, false
	case c.RevokeToken != nil:
		return c.RevokeToken, false
	case c.SetIdentity != nil:
		return c.SetIdentity, false
	case c.SetState != nil:
		return c.SetState, false
	}
	return nil, false
}

// machine is the raft.FSM.
type machine struct {
	mu      sync.RWMutex
	tables  tables
	changed chan struct{}
	// halted is set by the first entry that cannot be read. Skipping it would make
	// this member differ from the others, so nothing is applied or snapshotted after it.
	halted error
}

func newMachine() *machine { return &machine{tables: newTables(), changed: make(chan struct{})} }

// read looks at the tables between two commands.
func read[T any](m *Member, look func(*tables) T) T {
	m.machine.mu.RLock()
	defer m.machine.mu.RUnlock()
	return look(&m.machine.tables)
}

// Changed returns a channel that is closed at the next change of revisions, stopped
// processors, nodes or leases. Take it before reading, so that no change is missed.
func (m *Member) Changed() <-chan struct{} {
	m.machine.mu.RLock()
	defer m.machine.mu.RUnlock()
	return m.machine.changed
}

func (m *machine) notify() {
	close(m.changed)
	m.changed = make(chan struct{})
}

// Apply returns nil, or the error with which the command was refused.
func (m *machine) Apply(entry *raft.Log) any {
	var c command
	err := decode(entry.Data, &c)
	change, watched := c.change()
	if err == nil && change == nil {
		err = errors.New("this weir does not know its command")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil && m.halted == nil {
		m.halted = fmt.Errorf("cannot read entry %d of the Raft log: %w", entry.Index, err)
	}
	if m.halted != nil {
		return m.halted
	}
	if err = change.apply(&m.tables); err == nil && watched {
		m.notify()
	}
	return err
}

func (m *machine) err() error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.halted
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return snapshot(m.tables.clone()), m.halted
}

func (m *machine) Restore(from io.ReadCloser) error {
	restored, err := readTables(from)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil {
		m.halted = fmt.Errorf("cannot read the Raft snapshot: %w", err)
	} else {
		m.tables, m.halted = restored, nil
		m.notify()
	}
	return m.halted
}

type snapshot tables

// Persist leaves it to raft to close or cancel the sink.
func (s snapshot) Persist(sink raft.SnapshotSink) error {
	data, err := encode(s)
	if err == nil {
		_, err = sink.Write(data)
	}
	return err
}

func (snapshot) Release() {}
