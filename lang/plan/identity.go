package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/weir/weir/lang/graph"
)

// holder is an id that the cluster knows: of a running processor, of a retired one, or one
// that only holds something. Each ends with a successor, a retirement or neither, never both.
type holder struct {
	id         graph.ID
	address    graph.Address
	holding    Holding
	running    bool
	definition *graph.Processor // nil if it is not known
	earlier    *graph.Retired   // its entry in the running graph

	trail   []graph.Address // where moved blocks take its address
	newMove bool            // the first of those blocks is not in the running revision
	removal *graph.Removal  // the block that covers it

	successor  *graph.Processor
	retirement *graph.Retired
	refused    bool // deleted with what it holds, and no block says how
	// hasFormerQueue says that more may come to it from a backend.
	hasFormerQueue bool
}

func (h *holder) hasFate(fate graph.Fate) bool {
	return h.retirement != nil && h.retirement.Fate == fate
}

// listHolders lists the running processors first.
func (m *planner) listHolders() {
	m.moves, m.removals = map[graph.Address]graph.Address{}, map[graph.Address]*graph.Removal{}
	if !m.rollback {
		for _, move := range m.next.Moved {
			m.moves[move.From] = move.To
		}
		for _, removal := range m.next.Removed {
			m.removals[removal.From] = &removal
		}
	}

	made := setOf(m.old.Moved)
	m.byID = make(map[graph.ID]*holder, len(m.old.Processors))
	add := func(h *holder) {
		var first graph.Move
		h.trail, first = m.trail(h.address)
		if h.running && made[first] && m.cameAfterMove(h) {
			h.trail = h.trail[:1]
		}
		h.holding, h.removal = m.running.Holdings[h.id].withBacklog(), m.removalOf(h.trail)
		h.newMove = len(h.trail) > 1 && !made[first]
		m.holders, m.byID[h.id] = append(m.holders, h), h
	}
	for _, p := range m.old.Processors {
		add(&holder{id: p.ID(), address: p.Address, running: true, definition: p})
	}
	for _, r := range m.old.Retired {
		add(&holder{id: r.ID, address: r.Address, definition: r.Processor, earlier: r})
	}
	for _, id := range slices.Sorted(maps.Keys(m.running.Holdings)) {
		if m.byID[id] == nil && !m.running.Holdings[id].isEmpty() {
			add(&holder{id: id, address: id.FirstAddress()})
		}
	}
}

// cameAfterMove tells a processor that uses an address again from the one that a moved
// block, which the running revision has already, was written for.
func (m *planner) cameAfterMove(h *holder) bool {
	return m.next.processors[h.address] != nil ||
		slices.ContainsFunc(h.trail[1:], func(to graph.Address) bool { return m.old.processors[to] != nil })
}

// The grounds on which a holder can claim a proposed processor, the strongest first.
const (
	sameID = iota
	runningAndMoved
	runningThere
	parkedAndMoved
	parkedThere
)

type claim struct {
	*holder
	to            *graph.Processor
	ground, moves int
}

// assignIDs gives each proposed processor the id of the holder with the best claim, or a new one.
func (m *planner) assignIDs() {
	m.predecessors = make(map[graph.Address]*holder, len(m.next.Processors))
	for _, c := range m.claims() {
		if c.successor == nil && m.predecessors[c.to.Address] == nil {
			c.successor, m.predecessors[c.to.Address] = c.to, c.holder
		}
	}
	for _, p := range m.next.Processors {
		if h := m.predecessors[p.Address]; h != nil {
			p.AssignedID = h.id
		} else if !m.rollback {
			p.AssignedID = m.newID(p.Address)
		}
		if p.AssignedID == graph.ID(p.Address) {
			p.AssignedID = ""
		}
	}
}

func (m *planner) newID(address graph.Address) graph.ID {
	revision := m.running.Revision + 1
	id := graph.NewID(address, revision)
	for n := 2; m.byID[id] != nil; n++ {
		id = graph.ID(fmt.Sprintf("%s#%d.%d", address, revision, n))
	}
	return id
}

// claims returns the best first.
func (m *planner) claims() []claim {
	claims := make([]claim, 0, len(m.holders))
	if m.rollback {
		for _, p := range m.next.Processors {
			if h := m.byID[p.ID()]; h != nil {
				claims = append(claims, claim{h, p, sameID, 0})
			}
		}
	}
	for _, h := range m.holders {
		moved, moves := m.destination(h.trail)
		there := m.next.processors[h.address]
		switch {
		case h.running && moved != nil:
			// It has no claim on its old address: that would undo the move in silence.
			claims = append(claims, claim{h, moved, runningAndMoved, moves})
		case h.running && there != nil:
			claims = append(claims, claim{h, there, runningThere, 0})
		case !h.running:
			if m.canTakeUp(moved, h) {
				claims = append(claims, claim{h, moved, parkedAndMoved, moves})
			}
			if m.canTakeUp(there, h) {
				claims = append(claims, claim{h, there, parkedThere, 0})
			}
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int {
		return cmp.Or(
			cmp.Compare(a.ground, b.ground),
			falseFirst(a.removal != nil, b.removal != nil),
			falseFirst(!a.holding.hasData(), !b.holding.hasData()),
			falseFirst(!a.holding.State, !b.holding.State),
			cmp.Compare(a.moves, b.moves),
		)
	})
	return claims
}

func (m *planner) canTakeUp(p *graph.Processor, h *holder) bool {
	discarded := h.earlier != nil && h.earlier.Fate == graph.Discard || h.removal != nil && h.removal.Fate == graph.Discard
	return p != nil && !discarded && (h.holding.Queued.Count == 0 || !m.isSource(p))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
