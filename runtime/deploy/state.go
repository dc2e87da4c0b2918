package deploy

import (
	"context"
	"slices"
	"strings"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/engine"
)

// stateOrder is what nodes are asked about a processor's state.
type stateOrder struct {
	Project string
	Address graph.Address
	Prefix  string
	Limit   int
	Entry   control.StateEntry
	Keys    []string
}

// keepersOf returns the nodes whose state counts for a processor: its holder, or else all.
func (h *Host) keepersOf(ctx context.Context, project string, address graph.Address) ([]string, error) {
	id, isLeased := h.leasedAt(project, address)
	if !isLeased {
		return h.nodeNames(), nil
	}
	if err := h.catchUpWithRaft(ctx); err != nil {
		return nil, err
	}
	if holder := h.holderOf(project, id); holder != "" {
		return []string{holder}, nil
	}
	return nil, control.Errorf(control.Unavailable, "%s is moving to another node; try again in a moment", address)
}

func (h *Host) leasedAt(project string, address graph.Address) (graph.ID, bool) {
	if p, err := h.find(project); err == nil && h.usesLeases() {
		for _, processor := range p.active.Load().graph.Processors {
			if processor.Address == address {
				return processor.ID(), processor.RunsOnOne()
			}
		}
	}
	return "", false
}

// onOwnState works on this node's state of a processor. Under a lease it does so only while
// that is this node's, and returns once the cluster's copy agrees, so that what a caller
// has set or seen outlives the node.
func onOwnState[T any](ctx context.Context, h *Host, o stateOrder, work func(*engine.Engine) (T, error)) (T, error) {
	id, isLeased := h.leasedAt(o.Project, o.Address)
	return onEngine(h, o.Project, func(e *engine.Engine) (answer T, err error) {
		if !isLeased {
			return work(e)
		}
		at := e.Target().Placement
		if at == nil || at.Leases[id] == nil {
			return answer, control.Errorf(control.Unavailable, "%s is moving to another node; try again in a moment", o.Address)
		}
		if err = e.Mirror(ctx, id, at.Leases[id]); err == nil { // which takes over a newer copy
			answer, err = work(e)
		}
		if err == nil {
			err = e.Mirror(ctx, id, at.Leases[id])
		}
		return answer, err
	})
}

// State is part of control.Service.
func (h *Host) State(ctx context.Context, project string, address graph.Address, prefix string, limit int) ([]control.StateEntry, error) {
	keepers, err := h.keepersOf(ctx, project, address)
	if err != nil {
		return nil, err
	}
	replies := h.calls.state.onEach(ctx, keepers, stateOrder{Project: project, Address: address, Prefix: prefix, Limit: limit})
	entries := []control.StateEntry{}
	for _, r := range replies.answered() {
		for _, entry := range r.answer {
			if len(replies) > 1 {
				entry.Node = r.node
			}
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b control.StateEntry) int { return strings.Compare(a.Key, b.Key) })
	return entries[:max(0, min(limit, len(entries)))], replies.failure()
}

func (h *Host) ownState(ctx context.Context, o stateOrder) ([]control.StateEntry, error) {
	return onOwnState(ctx, h, o, func(e *engine.Engine) ([]control.StateEntry, error) { return e.State(o.Address, o.Prefix, o.Limit) })
}

// SetState is part of control.Service.
func (h *Host) SetState(ctx context.Context, project string, address graph.Address, entry control.StateEntry) error {
	keepers, err := h.keepersOf(ctx, project, address)
	if err != nil {
		return err
	}
	return requireAll(h.calls.setState.onEach(ctx, keepers, stateOrder{Project: project, Address: address, Entry: entry}))
}

func (h *Host) setOwnState(ctx context.Context, o stateOrder) (any, error) {
	return onOwnState(ctx, h, o, func(e *engine.Engine) (any, error) { return nil, e.SetState(o.Address, o.Entry) })
}

// ResetState is part of control.Service.
func (h *Host) ResetState(ctx context.Context, project string, address graph.Address, keys []string) (deleted int, err error) {
	keepers, err := h.keepersOf(ctx, project, address)
	if err != nil {
		return 0, err
	}
	replies := h.calls.resetState.onEach(ctx, keepers, stateOrder{Project: project, Address: address, Keys: keys})
	for _, r := range replies {
		deleted += r.answer
	}
	if err = requireAll(replies); err == nil && len(keys) == 0 {
		err = h.forgetCopies(ctx, project, func(r *graph.Retired) bool { return r.Address == address })
	}
	return deleted, err
}

func (h *Host) resetOwnState(ctx context.Context, o stateOrder) (int, error) {
	return onOwnState(ctx, h, o, func(e *engine.Engine) (int, error) { return e.ResetState(o.Address, o.Keys) })
}

// forgetCopies deletes the cluster's copies of the state of some retired processors.
func (h *Host) forgetCopies(ctx context.Context, project string, wanted func(*graph.Retired) bool) error {
	r, err := h.latest(project)
	if err != nil || !h.usesLeases() {
		return err
	}
	copied := h.member.LeasedKeys()
	for _, retired := range r.graph.Retired {
		if key := leaseKey(project, retired.ID); wanted(retired) && slices.Contains(copied, key) {
			if err := h.member.ResetLeased(ctx, key, nil); err != nil {
				return explain(err)
			}
		}
	}
	return nil
}

func requireAll[A any](replies replies[A]) error {
	if err := replies.failure(); err != nil {
		return err
	}
	if silent := replies.silent(); len(silent) > 0 {
		return control.Errorf(control.Unavailable, "it is done on the other nodes, but %s did not answer; repeat it later", strings.Join(silent, ", "))
	}
	return nil
}
