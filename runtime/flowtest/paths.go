package flowtest

import (
	"iter"
	"slices"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
)

// feeds lists the connections into a processor, with the one that brings what the test gives there.
func (r *rig) feeds(address graph.Address) (all []graph.Connection) {
	if p := r.processors[address]; p != nil {
		all = slices.Clone(p.From)
	}
	if entry, isGiven := r.entries[address]; isGiven && entry != address {
		all = append(all, graph.Connection{Processor: entry, Relationship: schema.Success})
	}
	return all
}

// upstream yields a processor and all that lead to it, nearest first, through the connections that follow accepts.
func (r *rig) upstream(address graph.Address, follow func(graph.Connection) bool) iter.Seq[graph.Address] {
	return func(yield func(graph.Address) bool) {
		seen := map[graph.Address]bool{address: true}
		for next := []graph.Address{address}; len(next) > 0 && yield(next[0]); next = next[1:] {
			for _, from := range r.feeds(next[0]) {
				if !seen[from.Processor] && follow(from) {
					seen[from.Processor], next = true, append(next, from.Processor)
				}
			}
		}
	}
}

// findUnlooped peels the graph from its sources. What is left is in a loop or behind one.
func (r *rig) findUnlooped() map[graph.Address]bool {
	unlooped, open := map[graph.Address]bool{}, map[graph.Address]int{}
	var next []*graph.Processor
	for _, p := range r.test.Graph.Processors {
		if open[p.Address] = len(p.From); len(p.From) == 0 {
			next = append(next, p)
		}
	}
	for ; len(next) > 0; next = next[1:] {
		p := next[0]
		unlooped[p.Address] = true
		for _, output := range p.Outputs {
			for _, reader := range r.readers[graph.Connection{Processor: p.Address, Relationship: output.Name}] {
				if open[reader]--; open[reader] == 0 {
					next = append(next, r.processors[reader])
				}
			}
		}
	}
	return unlooped
}

func (r *rig) locate(c graph.Connection) (inLoop, beforeLoops bool) {
	if r.unlooped[c.Processor] || r.processors[c.Processor] == nil {
		return false, true
	}
	for address := range r.upstream(c.Processor, func(graph.Connection) bool { return true }) {
		if slices.Contains(r.readers[c], address) {
			return true, false
		}
	}
	return false, false
}

func (r *rig) carried(c graph.Connection) bool { return r.taps[c] != nil && len(r.taps[c].files) > 0 }

// isOnePath reports whether all data on the connections came one way, which is when weir keeps its order.
func (r *rig) isOnePath(connections []graph.Connection) bool {
	used := func(all []graph.Connection) []graph.Connection {
		return slices.DeleteFunc(slices.Clone(all), func(c graph.Connection) bool { return !r.carried(c) })
	}
	if connections = used(connections); len(connections) != 1 {
		return len(connections) == 0
	}
	for address := range r.upstream(connections[0].Processor, r.carried) {
		if len(used(r.feeds(address))) > 1 {
			return false
		}
	}
	return true
}

// formatBehind returns the format that last read or wrote what a connection carries, or "".
func (r *rig) formatBehind(c graph.Connection) graph.Address {
	for address := range r.upstream(c.Processor, r.carried) {
		if p := r.processors[address]; p != nil && p.Writer != "" {
			return p.Writer
		} else if p != nil && p.Reader != "" {
			return p.Reader
		}
	}
	return ""
}
