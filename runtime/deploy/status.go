package deploy

import (
	"cmp"
	"context"
	"slices"

	"github.com/weir/weir/runtime/control"
)

// Status is part of control.Service. It needs no quorum.
func (h *Host) Status(ctx context.Context, project string) (*control.Status, error) {
	replies := h.calls.status.everywhere(ctx, project)
	if err := replies.failure(); err != nil {
		return nil, err
	}
	// The processors are those of the latest revision that any node runs.
	answered := replies.answered()
	slices.SortStableFunc(answered, func(a, b reply[*control.Status]) int {
		return cmp.Compare(b.answer.Revision.Number, a.answer.Revision.Number)
	})
	if len(replies) == 1 {
		return answered[0].answer, nil
	}
	status := &control.Status{Project: project, Revision: answered[0].answer.Revision}
	for _, r := range answered {
		status.Add(r.node, r.answer.Status)
		status.Pull = cmp.Or(status.Pull, r.answer.Pull)
	}
	for _, r := range replies {
		node := control.NodeStatus{Name: r.node, Answered: r.err == nil}
		if r.err == nil {
			node.Revision, node.Processors = r.answer.Revision.Number, r.answer.Processors
		} else {
			node.Error = r.err.Error()
		}
		status.Nodes = append(status.Nodes, node)
	}
	return status, nil
}

func (h *Host) ownStatus(_ context.Context, project string) (*control.Status, error) {
	p, err := h.find(project)
	if err != nil {
		return nil, err
	}
	return &control.Status{Project: project, Revision: h.entry(project, p.active.Load().Number), Status: p.engine.Status()}, nil
}
