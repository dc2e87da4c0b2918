package plan

import (
	"iter"
	"slices"
	"strings"

	"github.com/weir/weir/lang/graph"
)

// trail lists the addresses that moved blocks take an address through, itself first. It also
// returns the first block. Each block serves once, so a cycle ends.
func (m *planner) trail(start graph.Address) (trail []graph.Address, first graph.Move) {
	trail = []graph.Address{start}
	if len(m.moves) == 0 {
		return trail, first
	}
	used := map[graph.Address]bool{}
	for at := start; ; {
		move, found := m.moveOf(at, used)
		if !found {
			return trail, first
		}
		if at = move.To + at[len(move.From):]; slices.Contains(trail, at) {
			return trail, first
		}
		if len(trail) == 1 {
			first = move
		}
		trail, used[move.From] = append(trail, at), true
	}
}

// moveOf finds the most specific block for an address, unless that is a removed block.
func (m *planner) moveOf(address graph.Address, used map[graph.Address]bool) (graph.Move, bool) {
	for from := range containers(address) {
		if m.removals[from] != nil {
			break
		}
		to, found := m.moves[from]
		// A block from x to x["a"] is for the x without a key, not for each instance.
		twoKeys := strings.HasSuffix(string(to), "]") && strings.HasPrefix(string(address[len(from):]), "[")
		if found && !used[from] && !twoKeys {
			return graph.Move{From: from, To: to}, true
		}
	}
	return graph.Move{}, false
}

// containers yields an address and then what contains it, from the inside out.
func containers(address graph.Address) iter.Seq[graph.Address] {
	return func(yield func(graph.Address) bool) {
		for rest := address; rest != "" && yield(rest); {
			text := string(rest)
			if strings.HasSuffix(text, `"]`) { // inside the key, each quote has a backslash before it
				rest = rest[:max(0, strings.LastIndex(text[:len(text)-2], `["`))]
			} else {
				rest = rest[:max(0, strings.LastIndexByte(text, '.'))]
			}
		}
	}
}

// destination returns the proposed processor that a trail leads to, if any, and in how many moves.
func (m *planner) destination(trail []graph.Address) (*graph.Processor, int) {
	for i := len(trail) - 1; i > 0; i-- {
		if p := m.next.processors[trail[i]]; p != nil {
			return p, i
		}
	}
	return nil, 0
}

// removalOf returns the most specific removed block for an address, or for one that it has
// been moved to since. A block for an address that is proposed means only who runs there now.
func (m *planner) removalOf(trail []graph.Address) (best *graph.Removal) {
	if len(m.removals) == 0 {
		return nil
	}
	var leastUnsaid int
	for i, address := range trail {
		if i > 0 && m.next.processors[address] != nil {
			break
		}
		for from := range containers(address) {
			if removal, unsaid := m.removals[from], len(address)-len(from); removal != nil && (best == nil || unsaid < leastUnsaid) {
				best, leastUnsaid = removal, unsaid
			}
		}
	}
	return best
}
