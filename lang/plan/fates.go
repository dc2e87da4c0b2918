package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
)

// retire decides what becomes of every holder without a successor, and fills in Retired.
func (m *planner) retire() {
	readers := sync.OnceValue(m.oldReaders)
	var uncovered []*holder
	for _, h := range m.holders {
		switch {
		case h.successor != nil:
		case h.running:
			h.retirement = &graph.Retired{
				ID: h.id, Address: h.address, Fate: graph.Park,
				Processor: h.definition, Services: m.withNeeds(m.describe(h.definition).services()...), Readers: readers()[h.address],
			}
			if h.removal != nil {
				m.obey(h)
			} else {
				uncovered = append(uncovered, h)
			}
		case h.earlier != nil:
			h.retirement = new(*h.earlier)
			m.release(h)
		case h.removal != nil:
			h.retirement = &graph.Retired{ID: h.id, Address: h.address, Fate: graph.Park}
			m.release(h)
		}
		m.followLateMove(h)
	}
	m.settleUncovered(uncovered)
	if silent := m.running.Silent; len(silent) > 0 {
		m.warnf("", "No answer came from %s, so the counts leave out what is there. A node catches up when it is back, "+
			"and parks the data of processors that were deleted without a removed block.", strings.Join(silent, ", "))
	}
	for _, h := range m.holders {
		if h.hasFate(graph.HandOver) {
			m.shortenHandOver(h.retirement)
		}
	}
	m.dropFinished()
	for _, h := range m.holders {
		if h.retirement != nil {
			m.next.Retired = append(m.next.Retired, h.retirement)
		}
	}
	slices.SortFunc(m.next.Retired, func(a, b *graph.Retired) int { return cmp.Compare(a.ID, b.ID) })
}

// oldReaders says who reads each relationship of each running processor.
func (m *planner) oldReaders() map[graph.Address]map[string][]graph.ID {
	readers := map[graph.Address]map[string][]graph.ID{}
	for _, p := range m.old.Processors {
		for _, from := range p.From {
			if readers[from.Processor] == nil {
				readers[from.Processor] = map[string][]graph.ID{}
			}
			readers[from.Processor][from.Relationship] = append(readers[from.Processor][from.Relationship], p.ID())
		}
	}
	return readers
}

// readersOf lists those that a retired processor can feed.
func readersOf(r *graph.Retired) []graph.ID {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(r.Readers))...))))
}

// withNeeds lists running services, each after those that it refers to.
func (m *planner) withNeeds(services ...graph.Address) (needed []*graph.Service) {
	seen := map[graph.Address]bool{}
	var visit func([]graph.Address)
	visit = func(addresses []graph.Address) {
		for _, address := range addresses {
			if s := m.old.services[address]; s != nil && !seen[address] {
				seen[address] = true
				visit(m.describeService(s).services())
				needed = append(needed, s)
			}
		}
	}
	visit(services)
	return needed
}

// release applies a removed block to what an earlier revision left behind.
func (m *planner) release(h *holder) {
	switch {
	case h.removal == nil:
	case h.removal.Fate == graph.Drain && h.hasFate(graph.Drain):
	case h.removal.Fate == graph.HandOver && h.hasFate(graph.HandOver) && m.heir(h.removal) == nil:
		// The block has done its work, and its target has gone since.
	default:
		m.obey(h)
	}
}

// followLateMove hands parked data over if its moved block comes after the rename, when the
// renamed processor has an id of its own. That is the usual order of edits under weir run.
func (m *planner) followLateMove(h *holder) {
	isParked := !h.running && h.successor == nil && h.removal == nil && (h.retirement == nil || h.hasFate(graph.Park))
	if !isParked || !h.newMove || !h.holding.hasData() {
		return
	}
	if heir, _ := m.destination(h.trail); heir != nil && !m.isSource(heir) {
		h.retirement = cmp.Or(h.retirement, &graph.Retired{ID: h.id, Address: h.address})
		h.retirement.Fate, h.retirement.To = graph.HandOver, heir.ID()
	}
}

// obey gives a holder the fate that its removed block names.
func (m *planner) obey(h *holder) {
	r := h.retirement
	switch h.removal.Fate {
	case graph.Drain:
		if why := m.whyNotDrain(r); why != "" {
			if h.holding.Queued.Count > 0 {
				m.errorf(h.address, `It cannot drain its %s, as %s. In its removed block, set queue to "discard" or to the address of another processor.`,
					h.holding.Queued.words(queuedNoun), why)
			}
			return
		}
		r.Fate, r.To = graph.Drain, ""
	case graph.HandOver:
		if heir := m.heir(h.removal); heir != nil && !m.isSource(heir) {
			r.Fate, r.To = graph.HandOver, heir.ID()
		} else if h.running || h.holding.hasData() {
			m.errorf(h.address, "Its removed block hands its queue to %s, which is not a processor with a queue. Name one that is.", h.removal.To)
		}
	default:
		r.Fate, r.To = h.removal.Fate, ""
	}
}

// heir returns the processor that a removed block hands a queue to, or nil.
func (m *planner) heir(removal *graph.Removal) *graph.Processor {
	trail, _ := m.trail(removal.To)
	moved, _ := m.destination(trail)
	return cmp.Or(m.next.processors[removal.To], moved)
}

func (m *planner) whyNotDrain(r *graph.Retired) string {
	if r.Processor == nil {
		return "its definition is no longer known"
	}
	known := m.spec(schema.KindProcessor, r.Processor.Type) != nil
	if !known || slices.ContainsFunc(r.Services, func(s *graph.Service) bool { return m.spec(schema.KindService, s.Type) == nil }) {
		return "this version of weir cannot run its definition"
	}
	for _, id := range readersOf(r) {
		if h := m.byID[id]; h == nil || !h.running && h.earlier == nil {
			return "nothing is left of " + string(id.FirstAddress()) + ", which it fed"
		}
	}
	return ""
}

// settleUncovered drains what is safe to drain of the deleted processors without a removed
// block. The others stay parked, which an ordinary apply refuses if they hold anything.
func (m *planner) settleUncovered(uncovered []*holder) {
	mayDrain := map[graph.ID]bool{}
	var refused []*holder
	for _, h := range uncovered {
		if !m.local && !m.rollback && !h.holding.isEmpty() {
			h.refused, refused = true, append(refused, h)
			continue
		}
		mayDrain[h.id] = h.definition.Enabled && !m.stopped[h.id] && m.whyNotDrain(h.retirement) == ""
		// Data may slip in between this plan and the switch. What a silent node holds waits for a decision.
		if mayDrain[h.id] && h.holding.isEmpty() && (m.rollback || !m.local) && len(m.running.Silent) == 0 {
			h.retirement.Fate = graph.Drain
		}
	}
	m.refuseDeletions(refused)

	var draining []*holder
	for _, h := range m.holders {
		if h.hasFate(graph.Drain) && (h.running || !h.holding.isEmpty()) {
			draining = append(draining, h)
		}
	}
	m.spread(draining, func(h *holder) {
		if mayDrain[h.id] {
			h.retirement.Fate = graph.Drain
		}
	})
}

// dropFinished forgets the entries of earlier revisions that hold nothing and can get nothing.
func (m *planner) dropFinished() {
	var roots []*holder
	for _, h := range m.holders {
		if h.retirement != nil && (h.running || h.hasFormerQueue || !h.holding.isEmpty() || len(m.running.Silent) > 0) {
			roots = append(roots, h)
		}
	}
	needed := m.spread(roots, func(*holder) {})
	for _, h := range m.holders {
		if !needed[h] {
			h.retirement = nil
		}
	}
}

// spread returns the given holders, and the retired ones that data can reach from them.
// It visits each of the latter before it looks at its fate.
func (m *planner) spread(from []*holder, visit func(*holder)) map[*holder]bool {
	reached := setOf(from)
	for ; len(from) > 0; from = from[1:] {
		for _, id := range receiversOf(from[0].retirement) {
			if h := m.byID[id]; h != nil && h.retirement != nil && !reached[h] {
				visit(h)
				reached[h], from = true, append(from, h)
			}
		}
	}
	return reached
}

func receiversOf(r *graph.Retired) []graph.ID {
	switch r.Fate {
	case graph.Drain:
		return readersOf(r)
	case graph.HandOver:
		return []graph.ID{r.To}
	}
	return nil
}

// shortenHandOver skips a target that hands over in turn. That ends, as a hand-over is only
// ever pointed at a live processor; the bound is for a damaged revision.
func (m *planner) shortenHandOver(r *graph.Retired) {
	for range m.holders {
		target := m.byID[r.To]
		if target == nil || !target.hasFate(graph.HandOver) {
			return
		}
		r.To = target.retirement.To
	}
}
