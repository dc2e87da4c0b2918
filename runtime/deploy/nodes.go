package deploy

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/runtime/cluster"
	"github.com/weir/weir/runtime/control"
)

var _ control.Cluster = (*Host)(nil)

var errNoCluster = control.Errorf(control.Refused, "this is weir run, which has no cluster; start a weir server")

// Members is part of control.Cluster.
func (h *Host) Members(context.Context) (members []control.Member, err error) {
	if h.node == nil {
		return nil, errNoCluster
	}
	leases := map[string]int{}
	for _, l := range h.member.Leases() {
		holder, _ := h.member.Node(l.Holder)
		leases[holder.Name]++
	}
	for _, m := range h.node.Members() {
		members = append(members, control.Member{
			Name: m.Name, Address: m.Address, API: m.APIAddress, Coordinator: m.Coordinator,
			Healthy: m.Healthy, Voter: m.Voter, Draining: m.Draining, Leases: leases[m.Name],
		})
	}
	return members, nil
}

// memberNamed also returns the other members.
func (h *Host) memberNamed(ctx context.Context, name string) (member control.Member, others []control.Member, err error) {
	if err := h.catchUpWithRaft(ctx); err != nil {
		return member, nil, err
	}
	members, err := h.Members(ctx)
	if err != nil {
		return member, nil, err
	}
	at := slices.IndexFunc(members, func(m control.Member) bool { return m.Name == name })
	if at < 0 {
		return member, nil, control.Errorf(control.NotFound, "the cluster has no node %q; see weir cluster members", name)
	}
	member = members[at]
	return member, slices.Delete(members, at, at+1), nil
}

// SetDraining is part of control.Cluster.
func (h *Host) SetDraining(ctx context.Context, node string, draining bool) error {
	_, others, err := h.memberNamed(ctx, node)
	if err != nil {
		return err
	}
	if draining && !slices.ContainsFunc(others, func(m control.Member) bool { return m.Healthy && !m.Draining }) {
		return control.Errorf(control.Refused, "no other node is healthy and not draining, so none could take the work of %s", node)
	}
	return explain(h.node.SetDraining(ctx, node, draining))
}

// burden is what a node holds, and what it has for one that drains.
type burden struct {
	Left     []control.Remainder
	Outgoing plan.Amount
	// Aware says that all its engines know of the drain, so that these can only shrink.
	Aware bool
}

func (h *Host) ownBurden(_ context.Context, draining string) (burden, error) {
	b, projects := burden{Aware: true}, h.all()
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		e := projects[name].engine
		b.Aware = b.Aware && (projects[name].active.Load() == nil || e.KnowsOfDrain(draining))
		b.Outgoing = b.Outgoing.Plus(e.Outgoing()[draining])
		if draining != h.self() {
			continue
		}
		for _, left := range e.Remainders() {
			b.Left = append(b.Left, control.Remainder{Project: name, Address: left.Address, Amount: left.Amount, Problem: left.Problem})
		}
	}
	return b, nil
}

// Drain is part of control.Cluster. It asks the node itself last, so that nothing passes unseen
// from another to it.
func (h *Host) Drain(ctx context.Context, node string) (*control.Drain, error) {
	member, _, err := h.memberNamed(ctx, node)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(h.nodeNames(), func(name string) bool { return name == node })
	replies := h.calls.burden.onEach(ctx, others, node)
	replies = append(replies, h.calls.burden.onEach(ctx, []string{node}, node)...)
	d := &control.Drain{Node: node, Draining: member.Draining, Leases: member.Leases, Left: []control.Remainder{}, Silent: replies.silent()}
	aware := replies[len(others)].err == nil
	for _, r := range replies.answered() {
		d.Left, d.Incoming, aware = append(d.Left, r.answer.Left...), d.Incoming.Plus(r.answer.Outgoing), aware && r.answer.Aware
	}
	d.Done = d.Draining && aware && len(d.Left) == 0 && d.Incoming.Count == 0 && d.Leases == 0
	return d, nil
}

// Remove is part of control.Cluster.
func (h *Host) Remove(ctx context.Context, node string, force bool) (*control.Drain, error) {
	d, err := h.Drain(ctx, node)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(h.node.Members(), func(m cluster.Member) bool { return m.Name != node && m.Healthy && !m.Draining }) {
		return nil, control.Errorf(control.Refused, "%s is not removed, as no healthy node that is not draining would be left", node)
	}
	if !d.AllowsRemoval() && !force {
		why := fmt.Sprintf("its drain is not finished; run weir cluster drain %s", node)
		if slices.Contains(d.Silent, node) {
			why = "it does not answer, and the FlowFiles in its queues are stranded on its disk. Bring it back and drain it, or give them up with --force"
		} else if d.Done {
			why = fmt.Sprintf("there is no answer from %s, which could later repeat what it last sent there. Bring that back or remove it first, or use --force",
				strings.Join(d.Silent, ", "))
		}
		return nil, control.Errorf(control.Refused, "%s is not removed, as %s", node, why)
	}
	return d, explain(h.node.Remove(ctx, node))
}

// Snapshot is part of control.Cluster. Without a quorum it is this node's copy, which is
// when one is needed most.
func (h *Host) Snapshot(ctx context.Context, to io.Writer) error {
	_ = h.catchUpWithRaft(ctx)
	return h.member.Snapshot(to)
}

// Restore is part of control.Cluster.
func (h *Host) Restore(ctx context.Context, from io.Reader) error {
	if h.node == nil {
		return errNoCluster
	}
	if err := h.member.Restore(ctx, from, control.Caller(ctx)); err != nil {
		return explain(err)
	}
	h.calls.overtake.everywhere(ctx, nil) // one that is silent does it when it starts
	return nil
}
