package plan

import (
	"slices"
	"strings"

	"github.com/weir/weir/lang/graph"
)

// refuseTogether reports once for each flow, module or for_each that has gone as a whole, as
// one block mends all of it. It returns the holders that are left to report one by one.
func (m *planner) refuseTogether(refused []*holder) (alone []*holder) {
	remains := m.remainingPlaces()
	groups := map[graph.Address][]*holder{}
	for _, h := range refused {
		place := h.address
		for outer := range containers(h.address) {
			if !remains[outer] && len(h.trail) == 1 {
				place = outer
			}
		}
		groups[place] = append(groups[place], h)
	}
	added := m.addedByRole()
	for place, group := range groups {
		renamed := m.guessNewPlace(place, group, added)
		if group[0].address == place || len(group) == 1 && renamed == "" {
			alone = append(alone, group...)
			continue
		}
		var names []string
		var held Holding
		for _, h := range group {
			names, held = append(names, string(h.address)), held.Plus(h.holding)
		}
		m.refuseUndefined(place, "holds "+held.words()+", in "+someOf(names), renamed)
	}
	slices.SortFunc(alone, func(a, b *holder) int { return strings.Compare(string(a.address), string(b.address)) })
	return alone
}

// remainingPlaces holds the addresses in which something is still defined, or is being moved.
func (m *planner) remainingPlaces() map[graph.Address]bool {
	remains := map[graph.Address]bool{}
	keep := func(address graph.Address) {
		for place := range containers(address) {
			remains[place] = true
		}
	}
	for _, p := range m.next.Processors {
		keep(p.Address)
	}
	for from := range m.moves {
		keep(from)
	}
	return remains
}

// role is a processor as seen from a place that contains it.
type role struct {
	rest     graph.Address
	typeName string
}

// addedByRole lists the places that have a new processor in each role.
func (m *planner) addedByRole() map[role][]graph.Address {
	added := map[role][]graph.Address{}
	for _, p := range m.next.Processors {
		if m.predecessors[p.Address] == nil {
			for place := range containers(p.Address) {
				r := role{p.Address[len(place):], p.Type}
				added[r] = append(added[r], place)
			}
		}
	}
	return added
}

// guessNewPlace returns the only place that has a new processor in the role of each of a group, or "".
func (m *planner) guessNewPlace(place graph.Address, group []*holder, added map[role][]graph.Address) graph.Address {
	const mostCandidates = 20
	candidates := added[role{group[0].address[len(place):], group[0].definition.Type}]
	if len(candidates) > mostCandidates {
		return ""
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(to graph.Address) bool {
		return slices.ContainsFunc(group, func(h *holder) bool {
			p := m.next.processors[to+h.address[len(place):]]
			return p == nil || p.Type != h.definition.Type || m.predecessors[p.Address] != nil
		})
	})
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}
