package engine

import (
	"errors"
	"maps"
	"slices"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/repos"
)

// Holdings returns what a store keeps for each of a project's processors that holds anything.
func Holdings(store *repos.Store, project string) (map[graph.ID]plan.Holding, error) {
	residents, err := storedResidents(store, func(other string, _ graph.ID) bool { return other == project })
	holdings := map[graph.ID]plan.Holding{}
	for _, r := range residents[project] {
		if held := r.holding(store); held != (plan.Holding{}) {
			holdings[r.id] = held
		}
	}
	return holdings, err
}

// holding counts damaged pages as dead letters.
func (r *resident) holding(store *repos.Store) plan.Holding {
	queued, _ := r.inbound.totals()
	dead, _ := r.inbound.dead.Totals()
	damaged, _ := r.inbound.damaged.Totals()
	return plan.Holding{Queued: amountOf(queued), DeadLetters: amountOf(dead.Add(damaged)), State: r.hasState(store)}
}

// undefined lists the processors that the store knows and the graph no longer defines.
func (e *Engine) undefined(g *graph.Graph) []*resident {
	defined := map[graph.ID]bool{}
	for _, p := range g.Processors {
		defined[p.ID()] = true
	}
	// An error is the store's failure, which ends the run and is reported there.
	residents, _ := storedResidents(e.store, func(project string, id graph.ID) bool { return project == e.project && !defined[id] })
	return residents[e.project]
}

// parked leaves out the queues that are being emptied.
func (e *Engine) parked(l *layout) (all []Parked) {
	emptying := map[graph.ID]bool{}
	for _, s := range l.stages {
		emptying[s.id] = true
	}
	for _, r := range e.undefined(l.Graph) {
		held := r.holding(e.store)
		if emptying[r.id] {
			held.Queued = Amount{}
		}
		all = appendParked(all, e.project, l.Graph.AddressOf(r.id), held)
	}
	return all
}

// ParkedBeside lists the data of the store's other projects.
func (e *Engine) ParkedBeside() (all []Parked) {
	residents, _ := storedResidents(e.store, func(project string, _ graph.ID) bool { return project != e.project })
	for _, project := range slices.Sorted(maps.Keys(residents)) {
		for _, r := range residents[project] {
			held := r.holding(e.store)
			held.State = false
			all = appendParked(all, project, r.id.FirstAddress(), held)
		}
	}
	return all
}

func appendParked(all []Parked, project string, address graph.Address, held plan.Holding) []Parked {
	if held == (plan.Holding{}) {
		return all
	}
	return append(all, Parked{project, string(address), held.Queued, held.DeadLetters, held.State})
}

// settleRetired gives away or deletes what removed processors hold beside their queues.
// It does the same each time, so a crash in between does no harm.
func (c *Change) settleRetired() (err error) {
	e := c.engine
	for _, r := range c.target.Graph.Retired {
		h := e.newHandler(e.residents[r.ID], r.Address)
		switch {
		case e.options.Still:
		case r.Fate == graph.Discard:
			_, failure := h.deleteState(nil)
			err = errors.Join(err, failure, h.discardDeadLetters())
		case r.Fate == graph.HandOver:
			err = errors.Join(err, h.giveDeadLetters(e.residents[r.To]))
		}
	}
	return err
}
