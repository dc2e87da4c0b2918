package deploy

import (
	"context"
	"errors"
	"io"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/suggest"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/engine"
)

// Status is part of control.Service.
func (h *Host) Status(_ context.Context, project string) (*control.Status, error) {
	p, err := h.find(project)
	if err != nil {
		return nil, err
	}
	return &control.Status{Project: project, Revision: h.entry(project, p.active.Load().Number), Status: p.engine.Status()}, nil
}

// SetStopped is part of control.Service.
func (h *Host) SetStopped(ctx context.Context, project string, address graph.Address, stopped bool) ([]graph.Address, error) {
	p, err := h.find(project)
	if err != nil {
		return nil, err
	}
	p.switching.Lock()
	defer p.switching.Unlock()
	g := p.active.Load().graph
	ids, addresses, err := switchable(g, address)
	if err != nil {
		return nil, err
	}
	target := p.target(g)
	for _, id := range ids {
		target.Stopped[graph.ID(id)] = stopped
	}
	change, err := p.prepare(target)
	if failures, ok := errors.AsType[cannotStart](err); ok {
		return nil, control.Errorf(control.Refused, "nothing was started, because this cannot start:\n%v", failures)
	} else if err != nil {
		return nil, err
	}
	if err := h.member.SetStopped(context.WithoutCancel(ctx), project, ids, stopped); err != nil {
		change.Abort()
		return nil, explain(err)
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
		if address.Contains(r.Address) && r.Fate == graph.Drain {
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

// onEngine asks something of a project's engine.
func onEngine[T any](h *Host, project string, ask func(*engine.Engine) (T, error)) (answer T, err error) {
	p, err := h.find(project)
	if err == nil {
		answer, err = ask(p.engine)
	}
	return answer, explain(err)
}

// FlowFiles is part of control.Service.
func (h *Host) FlowFiles(_ context.Context, project string, s control.Selection, limit int) ([]control.FlowFile, error) {
	return onEngine(h, project, func(e *engine.Engine) ([]control.FlowFile, error) { return e.FlowFiles(s, limit) })
}

// Content is part of control.Service.
func (h *Host) Content(_ context.Context, project string, s control.Selection, to io.Writer) error {
	_, err := onEngine(h, project, func(e *engine.Engine) (any, error) { return nil, e.Content(s, to) })
	return err
}

// Retry is part of control.Service.
func (h *Host) Retry(ctx context.Context, project string, s control.Selection, to graph.Address) (control.Handled, error) {
	return onEngine(h, project, func(e *engine.Engine) (control.Handled, error) { return e.Retry(s, to, control.Caller(ctx)) })
}

// Purge is part of control.Service.
func (h *Host) Purge(ctx context.Context, project string, s control.Selection) (control.Handled, error) {
	return onEngine(h, project, func(e *engine.Engine) (control.Handled, error) { return e.Purge(s, control.Caller(ctx)) })
}

// State is part of control.Service.
func (h *Host) State(_ context.Context, project string, address graph.Address, prefix string, limit int) ([]control.StateEntry, error) {
	return onEngine(h, project, func(e *engine.Engine) ([]control.StateEntry, error) { return e.State(address, prefix, limit) })
}

// SetState is part of control.Service.
func (h *Host) SetState(_ context.Context, project string, address graph.Address, entry control.StateEntry) error {
	_, err := onEngine(h, project, func(e *engine.Engine) (any, error) { return nil, e.SetState(address, entry) })
	return err
}

// ResetState is part of control.Service.
func (h *Host) ResetState(_ context.Context, project string, address graph.Address, keys []string) (int, error) {
	return onEngine(h, project, func(e *engine.Engine) (int, error) { return e.ResetState(address, keys) })
}
