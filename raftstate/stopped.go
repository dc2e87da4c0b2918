package raftstate

import (
	"context"
	"slices"
)

// Stopped returns the ids of a project's processors that were stopped by hand, sorted.
func (m *Member) Stopped(project string) []string {
	return read(m, func(t *tables) []string { return slices.Clone(t.Stopped[project]) })
}

// SetStopped marks processors as stopped by hand, or clears the mark.
func (m *Member) SetStopped(ctx context.Context, project string, ids []string, stopped bool) error {
	return m.propose(ctx, command{SetStopped: &setStopped{project, ids, stopped}})
}

type setStopped struct {
	Project string   `json:"project"`
	IDs     []string `json:"ids"`
	Stopped bool     `json:"stopped"`
}

func (c *setStopped) apply(t *tables) error {
	named := slices.Compact(slices.Sorted(slices.Values(c.IDs)))
	ids := slices.DeleteFunc(slices.Clone(t.Stopped[c.Project]), func(id string) bool {
		_, found := slices.BinarySearch(named, id)
		return found
	})
	if c.Stopped {
		ids = append(ids, named...)
		slices.Sort(ids)
	}
	if t.Stopped[c.Project] = ids; len(ids) == 0 {
		delete(t.Stopped, c.Project)
	}
	return nil
}
