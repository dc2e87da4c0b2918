// Package deploy runs the projects of a node, and is its control.Service: it plans,
// commits revisions to Raft, and brings each project's engine to its revision.
//
// An apply is all or nothing. The engine builds what the new graph needs beside the old
// one; only if all of it can start does the revision go to Raft, and then the engine
// switches. A crash in between is mended at the next start, which catches up with Raft.
package deploy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/suggest"
	"github.com/weir/weir/raftstate"
	"github.com/weir/weir/repos"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/engine"
	"github.com/weir/weir/runtime/engine/stored"
)

// Host runs projects that share a store, each on an engine of its own.
type Host struct {
	store   *repos.Store
	member  *raftstate.Member
	options engine.Options
	catalog *schema.Catalog

	mu       sync.Mutex
	projects map[string]*project
	stopping bool
	// local is set once the host runs a project's files, and so takes no apply.
	local bool
}

var _ control.Service = (*Host)(nil)

// NewHost runs nothing until Resume or RunLocal. Close must follow.
func NewHost(store *repos.Store, member *raftstate.Member, options engine.Options) *Host {
	var specs []*schema.Spec
	for _, d := range options.Definitions {
		specs = append(specs, d.Spec)
	}
	options.Shared = member
	return &Host{store: store, member: member, options: options, catalog: schema.NewCatalog(specs...), projects: map[string]*project{}}
}

// Resume starts every project at its latest revision. A component that cannot start
// holds up nothing else, and is tried again.
func (h *Host) Resume() error {
	active, err := stored.Revisions(h.store)
	if err != nil {
		return err
	}
	names := slices.Concat(h.member.Projects(), slices.Collect(maps.Keys(active)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		p, err := h.open(name)
		if err == nil {
			err = p.resume(active[name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Run returns when ctx ends, the store fails or a single run is done, and the engines have stopped.
func (h *Host) Run(ctx context.Context) error {
	if !h.options.Once {
		select {
		case <-ctx.Done():
		case <-h.store.Failed():
		}
	}
	var engines errgroup.Group
	for _, p := range h.stop() {
		engines.Go(func() error { return p.engine.Run(ctx) })
	}
	if err := engines.Wait(); err != nil {
		return err
	}
	return h.store.Err()
}

// Close stops the engines, and closes their components.
func (h *Host) Close() (err error) {
	for _, p := range h.stop() {
		err = errors.Join(err, p.engine.Close())
	}
	return err
}

func (h *Host) stop() []*project {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopping = true
	return slices.Collect(maps.Values(h.projects))
}

// open returns a project, which runs nothing if it is new.
func (h *Host) open(name string) (*project, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopping {
		return nil, explain(engine.ErrStopping)
	}
	if h.projects[name] == nil {
		options := h.options
		if !h.local {
			options.Log = options.Log.With().Str("project", name).Logger()
		}
		h.projects[name] = &project{host: h, name: name, engine: engine.Open(h.store, name, options)}
	}
	return h.projects[name], nil
}

// running returns the projects that run a revision.
func (h *Host) running() map[string]*project {
	h.mu.Lock()
	defer h.mu.Unlock()
	running := maps.Clone(h.projects)
	maps.DeleteFunc(running, func(_ string, p *project) bool { return p.active.Load() == nil })
	return running
}

// find returns a project that runs a revision.
func (h *Host) find(name string) (*project, error) {
	running := h.running()
	if p := running[name]; p != nil {
		return p, nil
	}
	return nil, control.Errorf(control.NotFound, "the project %s has not been applied here.%s", name,
		suggest.Hint(name, slices.Sorted(maps.Keys(running))))
}

// explain gives an error of the layers below its control.Kind.
func explain(err error) error {
	for cause, kind := range map[error]control.Kind{
		engine.ErrNotFound: control.NotFound, engine.ErrRefused: control.Refused, engine.ErrStopping: control.Unavailable,
		raftstate.ErrStale: control.Stale, raftstate.ErrNoRevision: control.NotFound,
	} {
		if errors.Is(err, cause) {
			return control.Errorf(kind, "%v", err)
		}
	}
	return err
}
