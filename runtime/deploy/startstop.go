package deploy

import (
	"context"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/suggest"
	"github.com/weir/weir/runtime/control"
)

type stopOrder struct {
	Project string
	Address graph.Address
	Stopped bool
}

// SetStopped is part of control.Service.
func (h *Host) SetStopped(ctx context.Context, project string, address graph.Address, stopped bool) ([]graph.Address, error) {
	return onCoordinator(ctx, h.calls.setStopped, stopOrder{project, address, stopped})
}

func (h *Host) setStopped(ctx context.Context, order stopOrder) ([]graph.Address, error) {
	p, err := h.find(order.Project)
	if err != nil {
		return nil, err
	}
	addresses, err := p.setStopped(ctx, order)
	if err != nil {
		return nil, err
	}
	_, err = h.awaitNodes(ctx, p.name, addresses)
	return addresses, err
}

func (p *project) setStopped(ctx context.Context, order stopOrder) ([]graph.Address, error) {
	p.switching.Lock()
	defer p.switching.Unlock()
	g := p.active.Load().graph
	ids, addresses, err := switchable(g, order.Address)
	if err != nil {
		return nil, err
	}
	target := p.target(g)
	for _, id := range ids {
		if delete(target.Stopped, graph.ID(id)); order.Stopped {
			target.Stopped[graph.ID(id)] = true
		}
	}
	change, err := p.prepare(target)
	if err != nil {
		return nil, explainStart(err)
	}
	if err := p.host.member.SetStopped(context.WithoutCancel(ctx), p.name, ids, order.Stopped); err != nil {
		change.Abort()
		return nil, err
	}
	return addresses, change.Commit()
}

// switchable lists the processors at or inside an address that can be started and stopped.
func switchable(g *graph.Graph, address graph.Address) (ids []string, addresses []graph.Address, err error) {
	var known []string
	disabled := false
	for _, p := range g.Processors {
		known = append(known, string(p.Address))
		if inside := address.Contains(p.Address); inside && p.Enabled {
			ids, addresses = append(ids, string(p.ID())), append(addresses, p.Address)
		} else if inside {
			disabled = true
		}
	}
	for _, r := range g.Retired {
		if (address.Contains(r.Address) || address == r.ID.Name()) && r.Fate == graph.Drain {
			ids, addresses = append(ids, string(r.ID)), append(addresses, r.Address)
		}
	}
	switch {
	case len(ids) > 0:
		return ids, addresses, nil
	case disabled:
		return nil, nil, control.Errorf(control.Refused, "%s has enabled = false; change that in the project, and apply it", address)
	}
	return nil, nil, control.Errorf(control.NotFound, "no flow, module or processor has the address %s.%s", address, suggest.Hint(string(address), known))
}
