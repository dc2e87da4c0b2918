package raftstate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/hashicorp/raft"
)

// formatVersion is the first byte of each command and snapshot; JSON follows it.
const formatVersion = 1

// tables is the replicated state. Its values are replaced and never changed, so a
// shallow copy is a consistent view.
type tables struct {
	Revisions map[string]Revision `json:"revisions"`
	// State's keys are in Base64, since JSON would alter those that are not UTF-8.
	State map[string][]byte `json:"state"`
}

func newTables() tables {
	return tables{Revisions: map[string]Revision{}, State: map[string][]byte{}}
}

// command is one log entry. Exactly one field is set.
type command struct {
	ApplyRevision *applyRevision `json:"apply_revision,omitempty"`
	SetState      *setState      `json:"set_state,omitempty"`
}

func encode(v any) ([]byte, error) {
	body, err := json.Marshal(v)
	return append([]byte{formatVersion}, body...), err
}

func decode(data []byte, into any) error {
	if len(data) == 0 {
		return io.ErrUnexpectedEOF
	}
	if data[0] != formatVersion {
		return fmt.Errorf("it has format version %d, and this weir reads version %d", data[0], formatVersion)
	}
	return json.Unmarshal(data[1:], into)
}

// machine is the raft.FSM.
type machine struct {
	mu     sync.RWMutex
	tables tables
	// halted is set by the first entry that cannot be read. Skipping it would make
	// this member differ from the others, so nothing is applied or snapshotted after it.
	halted error
}

// Apply returns the command's result, or an error.
func (m *machine) Apply(entry *raft.Log) any {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.halted != nil {
		return m.halted
	}
	var c command
	err := decode(entry.Data, &c)
	switch {
	case err != nil:
	case c.ApplyRevision != nil:
		return c.ApplyRevision.apply(&m.tables)
	case c.SetState != nil:
		return c.SetState.apply(&m.tables)
	default:
		err = errors.New("this weir does not know its command")
	}
	m.halted = fmt.Errorf("cannot read entry %d of the Raft log: %w", entry.Index, err)
	return m.halted
}

func (m *machine) err() error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.halted
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return snapshot{Revisions: maps.Clone(m.tables.Revisions), State: maps.Clone(m.tables.State)}, m.halted
}

func (m *machine) Restore(from io.ReadCloser) error {
	restored := newTables()
	data, err := io.ReadAll(from)
	if err == nil {
		err = decode(data, &restored)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil {
		m.halted = fmt.Errorf("cannot read the Raft snapshot: %w", err)
	} else {
		m.tables, m.halted = restored, nil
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
