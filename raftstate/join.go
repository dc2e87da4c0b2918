package raftstate

import (
	"errors"

	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
)

// Note returns what SetNote or Reset stored, or nil.
func (m *Member) Note() []byte {
	note, _ := m.storage.Get([]byte(noteKey))
	return note
}

// SetNote durably stores a value that belongs to this member alone.
func (m *Member) SetNote(note []byte) error { return m.storage.Set([]byte(noteKey), note) }

// Founded says whether this directory began a cluster, rather than joined one.
func (m *Member) Founded() bool { return m.id == founder }

// Reset closes the member, and in one step replaces all that it knows by a new id and a note.
// Opened again, it waits for the leader of the cluster that has admitted that id.
func (m *Member) Reset(id string, note []byte) error {
	err := m.stop()
	if err == nil {
		err = m.storage.createLog(nextLogFile, func(draft *raftboltdb.BoltStore) error {
			return errors.Join(draft.SetUint64([]byte(termKey), 0), draft.Set([]byte(memberKey), []byte(id)), draft.Set([]byte(noteKey), note))
		})
	}
	return errors.Join(err, m.storage.close())
}
