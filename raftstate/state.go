package raftstate

import (
	"bytes"
	"context"
)

// Get returns a value of the cluster-scoped state, or nil if the key is not set.
func (m *Member) Get(key string) []byte {
	return read(m, func(t *tables) []byte { return bytes.Clone(t.State[store(key)]) })
}

// Set stores a value of the cluster-scoped state, or deletes the key if the value is nil.
func (m *Member) Set(ctx context.Context, key string, value []byte) error {
	return m.propose(ctx, command{SetState: &setState{store(key), value}})
}

type setState struct {
	Key   storedKey `json:"key"`
	Value []byte    `json:"value"`
}

func (c *setState) apply(t *tables) error {
	if c.Value == nil {
		delete(t.State, c.Key)
	} else {
		t.State[c.Key] = c.Value
	}
	return nil
}
