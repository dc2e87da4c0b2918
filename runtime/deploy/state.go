package deploy

import (
	"cmp"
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
	err = requireAll(replies)
	p, unknown := h.find(project)
	if _, isLeased := h.leasedAt(project, address); isLeased || unknown != nil || len(keys) > 0 {
		return deleted, err
	}
	// A copy from when it had a lease would come back with the next.
	nameOf := p.active.Load().graph.Names()
	found, failure := h.forgetCopies(ctx, project, func(id graph.ID) bool { return nameOf(id) == address || id.Name() == address })
	if found && control.KindOf(err) == control.NotFound {
		err = nil
	}
	return deleted, cmp.Or(err, failure)
}

func (h *Host) resetOwnState(ctx context.Context, o stateOrder) (int, error) {
	return onOwnState(ctx, h, o, func(e *engine.Engine) (int, error) { return e.ResetState(o.Address, o.Keys) })
}

// copiesOf lists a project's processors of whose state the cluster has a copy that is not empty.
func (h *Host) copiesOf(project string) (ids []graph.ID) {
	for _, key := range h.member.LeasedKeys() {
		if id, isOurs := strings.CutPrefix(key, leaseKey(project, "")); isOurs {
			if copied, _ := h.member.ReadLeased(key); engine.HoldsState(copied) {
				ids = append(ids, graph.ID(id))
			}
		}
	}
	return ids
}

// forgetCopies empties the wanted ones among those copies.
func (h *Host) forgetCopies(ctx context.Context, project string, wanted func(graph.ID) bool) (found bool, err error) {
	for _, id := range h.copiesOf(project) {
		if wanted(id) && err == nil {
			found, err = true, explain(h.member.ResetLeased(ctx, leaseKey(project, id), nil))
		}
	}
	return found, err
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
