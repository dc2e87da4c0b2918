package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/repos/wire"
)

const (
	// mirrorPause lets the changes of a busy source share an entry of the Raft log.
	mirrorPause = 200 * time.Millisecond
	mirrorRetry = 250 * time.Millisecond
	// mirrorKeysAtOnce bounds one entry.
	mirrorKeysAtOnce = 5000
)

var errLeaseLost = errors.New("another node may be running the processor by now")

// mirror keeps the cluster's copy of a leased processor's state and last tick.
//
// The state commits on this node, with the data, and the copy follows. The node also stores
// the fence under which it last used the state. If the copy was written under a later one,
// another node has run since, and the copy counts; otherwise the node's own does.
type mirror struct {
	engine   *Engine
	resident *resident
	lease    Lease

	mu      sync.Mutex
	changed map[string]bool
	// ticking is set from a tick until its first commit, which is urgent: it does not wait for
	// the pause, as another node would fire the tick again.
	ticking         bool
	pending, urgent chan struct{}
}

func newMirror(e *Engine, res *resident, lease Lease) *mirror {
	return &mirror{
		engine: e, resident: res, lease: lease, changed: map[string]bool{},
		pending: make(chan struct{}, 1), urgent: make(chan struct{}, 1),
	}
}

// Mirror returns once a processor's state and the cluster's copy agree, and a quorum has
// said that the lease was still this node's.
func (e *Engine) Mirror(ctx context.Context, id graph.ID, lease Lease) error {
	e.visiting.RLock()
	defer e.visiting.RUnlock()
	res := e.resident(id)
	if res == nil {
		return nil
	}
	m := newMirror(e, res, lease)
	if err := m.compare(); err != nil {
		return err
	}
	if len(m.changed) == 0 {
		return m.write(ctx, nil)
	}
	return m.flush(ctx)
}

// startMirror returns once the state is fit to run on, or the chain is halted.
func (r *runner) startMirror() (stop func(), ready bool) {
	m := r.mirror
	if m == nil || r.engine.options.Still {
		return func() {}, true
	}
	for err := m.compare(); err != nil; err = m.compare() {
		r.stage.report(fmt.Errorf("cannot take over its state: %w", err))
		if r.idle(r.working, time.Now().Add(upkeepPeriod)); r.working.Err() != nil {
			return nil, false
		}
	}
	following := newPhase(r.patience)
	var follower sync.WaitGroup
	follower.Go(func() { m.follow(following) })
	return func() {
		following.end()
		follower.Wait()
	}, true
}

// compare takes over the copy if that is newer, and otherwise notes where it is behind.
func (m *mirror) compare() error {
	m.resident.mirroring.Lock()
	defer m.resident.mirroring.Unlock()
	store, owner := m.engine.store, m.resident.owner
	theirs, writer := m.lease.Read()
	stamp, err := store.State(owner, stateFence)
	in := wire.Reader{Rest: stamp}
	fence := in.Uint()
	differing := map[string][]byte{}
	maps.Copy(differing, theirs)
	for _, prefix := range []string{stateOwn, stateTick} {
		err = errors.Join(err, store.ScanState(owner, prefix, func(key string, ours []byte) error {
			if other, exists := theirs[key]; exists && bytes.Equal(ours, other) {
				delete(differing, key)
			} else if !exists {
				differing[key] = nil
			}
			return nil
		}))
	}
	if err != nil {
		return err
	} else if max(writer, fence) > m.lease.Fence() && !m.lease.Valid() {
		return errLeaseLost
	}
	tx := store.Begin()
	for key, value := range differing {
		if writer > fence {
			tx.SetState(owner, key, value)
		} else {
			m.note(key)
		}
	}
	if fence != m.lease.Fence() {
		tx.SetState(owner, stateFence, wire.AppendUint(nil, m.lease.Fence()))
	}
	return tx.Commit()
}

// HoldsState reports whether a copy has anything of the processor's own.
func HoldsState(copied map[string][]byte) bool {
	for key := range copied {
		if strings.HasPrefix(key, stateOwn) {
			return true
		}
	}
	return false
}

// note takes the keys that a transaction has committed. A nil mirror does nothing.
func (m *mirror) note(keys ...string) {
	if m == nil || len(keys) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range keys {
		m.changed[key] = true
	}
	signal(m.pending)
	if m.ticking && slices.Contains(keys, stateTick) {
		m.ticking = false
		signal(m.urgent)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (m *mirror) follow(ctx context.Context) {
	for {
		select {
		case <-m.pending:
		case <-ctx.Done():
			return
		}
		_ = m.flush(ctx) // which has noted again what it could not write
		select {
		case <-time.After(mirrorPause):
		case <-m.urgent:
		case <-ctx.Done():
		}
	}
}

func (m *mirror) flush(ctx context.Context) (err error) {
	m.mu.Lock()
	keys := slices.Collect(maps.Keys(m.changed))
	clear(m.changed)
	m.mu.Unlock()
	for some := range slices.Chunk(keys, mirrorKeysAtOnce) {
		if err == nil {
			err = m.write(ctx, some)
		}
		if err != nil {
			m.note(some...)
		}
	}
	return err
}

func (m *mirror) write(ctx context.Context, keys []string) (err error) {
	m.resident.mirroring.Lock()
	defer m.resident.mirroring.Unlock()
	changes := make(map[string][]byte, len(keys))
	for _, key := range keys {
		if changes[key], err = m.engine.store.State(m.resident.owner, key); err != nil {
			return err
		}
	}
	// A copy that was ahead of the disk would make the next holder skip what a power cut has lost.
	if err := m.engine.store.AwaitSync(); err != nil {
		return err
	}
	return m.lease.Write(ctx, changes)
}

// beginTick has a quorum say that the lease is still this node's. A nil mirror needs none.
func (m *mirror) beginTick(ctx context.Context) error {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	m.ticking = true
	m.mu.Unlock()
	return m.write(ctx, nil)
}
