package deploy

import (
	"net"
	"net/netip"
	"slices"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/cluster"
	"github.com/weir/weir/runtime/engine"
)

// neighbourHasPort reports whether a listener lacks its port only because it has it on another
// node of the same machine. That is no reason to refuse a change: it is tried again, and takes over.
func (h *Host) neighbourHasPort(g *graph.Graph, node string, f engine.Failure, tried replies[[]engine.Failure]) bool {
	if !f.PortTaken || h.isAlone() || slices.ContainsFunc(g.Processors, func(p *graph.Processor) bool { return p.Address == f.Address && p.RunsOnOne() }) {
		return false
	}
	members := map[string]cluster.Member{}
	for _, m := range h.node.Members() {
		members[m.Name] = m
	}
	return slices.ContainsFunc(tried.answered(), func(other reply[[]engine.Failure]) bool {
		return !members[other.node].Draining && machineOf(members[other.node]) == machineOf(members[node]) &&
			!slices.ContainsFunc(other.answer, func(theirs engine.Failure) bool { return theirs.Address == f.Address })
	})
}

func machineOf(m cluster.Member) string {
	host, _, _ := net.SplitHostPort(m.Address) // it has been checked
	if ip, err := netip.ParseAddr(host); err == nil && ip.IsLoopback() {
		return "localhost"
	}
	return host
}
