package raftstate

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// machine is the raft.FSM.
type machine struct {
	mu     sync.RWMutex
	tables tables
	// halted is set by the first entry that cannot be read. Skipping it would make
	// this member differ from the others, so nothing is applied or snapshotted after it.
	halted error
	// restored is when a snapshot last replaced the tables.
	restored time.Time

	// applied follows each entry, and changed those that Member.Changed reports.
	applied, changed Signal
	// remember, if set, stores that the entry at index is committed. See Member.replay.
	remember func(index uint64)
}

// read looks at the tables between two commands.
func read[T any](m *Member, look func(*tables) T) T {
	m.machine.mu.RLock()
	defer m.machine.mu.RUnlock()
	return look(&m.machine.tables)
}

// Changed returns a channel that is closed at the next change of revisions, stopped
// processors, nodes or leases. Take it before reading, so that no change is missed.
func (m *Member) Changed() <-chan struct{} { return m.machine.changed.Wait() }

// Applied returns the index of the last command that this member has applied.
func (m *Member) Applied() uint64 { return read(m, func(t *tables) uint64 { return t.Index }) }

// Err says why the member has stopped applying commands, if it has.
func (m *Member) Err() error { return m.machine.err() }

func (m *machine) err() error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.halted
}

// Apply returns a *Refusal, which is nil for success, or the error that has halted the machine.
func (m *machine) Apply(entry *raft.Log) any {
	c, err := decodeCommand(entry.Data)
	change, kind := c.change()
	if err == nil && kind != frequent && m.remember != nil {
		m.remember(entry.Index)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.applied.Notify()
	if err != nil && m.halted == nil {
		m.halted = fmt.Errorf("cannot read entry %d of the Raft log: %w", entry.Index, err)
	}
	if m.halted != nil {
		return m.halted
	}
	if entry.Index <= m.tables.Index { // replayed ahead of raft
		return (*Refusal)(nil)
	}
	m.tables.Index = entry.Index
	refusal := m.tables.once(c.Request, func() error {
		if c.Term != 0 && c.Term != entry.Term {
			return errors.New("the coordinator has changed")
		}
		return change.apply(&m.tables)
	})
	if refusal == nil && kind == watched {
		m.changed.Notify()
	}
	return refusal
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
	m.restored = time.Now()
	if err != nil {
		m.halted = fmt.Errorf("cannot read the Raft snapshot: %w", err)
	} else if restored.Index >= m.tables.Index {
		m.tables, m.halted = restored, nil
	}
	m.applied.Notify()
	m.changed.Notify()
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
