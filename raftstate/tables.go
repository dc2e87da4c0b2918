package raftstate

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"time"
)

// formatVersion is the first byte of each command and snapshot; JSON follows it.
// Version 1 had only the current revision of each project, and State.
const formatVersion = 2

// tables is the replicated state. The values in its maps are replaced and never
// changed, so a shallow copy is a consistent view.
type tables struct {
	Identity identity            `json:"identity"`
	Projects map[string]history  `json:"projects"`
	Stopped  map[string][]string `json:"stopped"`
	// Tokens is keyed by hash.
	Tokens map[string]Token `json:"tokens"`
	// State's keys are in Base64, since JSON would alter those that are not UTF-8.
	State map[string][]byte `json:"state"`
}

func newTables() tables {
	return tables{
		Projects: map[string]history{}, Stopped: map[string][]string{}, Tokens: map[string]Token{},
		State: map[string][]byte{},
	}
}

func (t tables) clone() tables {
	t.Projects, t.Stopped, t.Tokens = maps.Clone(t.Projects), maps.Clone(t.Stopped), maps.Clone(t.Tokens)
	t.State = maps.Clone(t.State)
	return t
}

// readTables reads a snapshot of any version.
func readTables(from io.Reader) (tables, error) {
	var stored struct {
		tables
		Version1 map[string]struct {
			Number uint64    `json:"number"`
			Graph  []byte    `json:"graph"`
			Time   time.Time `json:"time"`
		} `json:"revisions"`
	}
	stored.tables = newTables()
	data, err := io.ReadAll(from)
	if err == nil {
		err = decode(data, &stored)
	}
	for project, r := range stored.Version1 {
		stored.Projects[project] = history{}.with(Revision{Number: r.Number, Time: r.Time}, storedGraph{Data: r.Graph})
	}
	return stored.tables, err
}

func encode(v any) ([]byte, error) {
	body, err := json.Marshal(v)
	return append([]byte{formatVersion}, body...), err
}

func decode(data []byte, into any) error {
	if len(data) == 0 {
		return io.ErrUnexpectedEOF
	}
	if data[0] < 1 || data[0] > formatVersion {
		return fmt.Errorf("it has format version %d, and this weir reads up to version %d", data[0], formatVersion)
	}
	return json.Unmarshal(data[1:], into)
}
