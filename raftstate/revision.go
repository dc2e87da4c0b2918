package raftstate

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrStale refuses an Apply whose base is not the project's current revision.
var ErrStale = errors.New("the project has changed since the plan was made")

// Revision is one applied version of a project.
type Revision struct {
	// Number counts from 1 within a project.
	Number uint64 `json:"number"`
	// Graph is opaque here. Callers must not change it.
	Graph []byte    `json:"graph"`
	Time  time.Time `json:"time"`
}

// Revision returns a project's current revision, if it has one.
func (m *Member) Revision(project string) (Revision, bool) {
	m.machine.mu.RLock()
	defer m.machine.mu.RUnlock()
	revision, ok := m.machine.tables.Revisions[project]
	return revision, ok
}

// Apply makes graph the project's next revision, if its current one is still base
// (0 for a new project). Otherwise the error is ErrStale.
func (m *Member) Apply(ctx context.Context, project string, base uint64, graph []byte) (Revision, error) {
	result, err := m.propose(ctx, command{ApplyRevision: &applyRevision{project, base, graph, time.Now().UTC()}})
	if err != nil {
		return Revision{}, err
	}
	return result.(Revision), nil
}

type applyRevision struct {
	Project string    `json:"project"`
	Base    uint64    `json:"base"`
	Graph   []byte    `json:"graph"`
	Time    time.Time `json:"time"`
}

func (c *applyRevision) apply(t *tables) any {
	if current := t.Revisions[c.Project].Number; current != c.Base {
		return fmt.Errorf("%w: it is at revision %d, not %d", ErrStale, current, c.Base)
	}
	next := Revision{Number: c.Base + 1, Graph: c.Graph, Time: c.Time}
	t.Revisions[c.Project] = next
	return next
}
