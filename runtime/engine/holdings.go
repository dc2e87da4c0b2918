package engine

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/repos"
	"github.com/weir/weir/runtime/engine/stored"
)

// Holdings returns what the store keeps for each of the project's processors that holds anything.
func (e *Engine) Holdings() map[graph.ID]plan.Holding {
	holdings, residents := map[graph.ID]plan.Holding{}, e.allResidents()
	// A FlowFile that was missed between two queues would make a drain look finished.
	data := make([]plan.Holding, len(residents))
	e.store.BetweenCommits(func() {
		for i, r := range residents {
			data[i] = r.heldData()
		}
	})
	for i, r := range residents {
		held := data[i]
		if held.State, held.Backlog = r.hasState(e.store), e.storedBacklog(r); held != (plan.Holding{}) {
			holdings[r.id] = held
		}
	}
	return holdings
}

func (r *resident) holding(store *repos.Store) plan.Holding {
	held := r.heldData()
	held.State = r.hasState(store)
	return held
}

// heldData counts damaged pages as dead letters.
func (r *resident) heldData() plan.Holding {
	queued, _ := r.inbound.totals()
	dead := r.inbound.deadLetters()
	damaged, _ := r.inbound.damaged.Totals()
	return plan.Holding{Queued: amountOf(queued), DeadLetters: amountOf(dead.Add(damaged))}
}

// undefined lists the processors that the store knows and the graph no longer defines.
func (e *Engine) undefined(g *graph.Graph) []*resident {
	defined := map[graph.ID]bool{}
	for _, p := range g.Processors {
		defined[p.ID()] = true
	}
	return slices.DeleteFunc(e.allResidents(), func(r *resident) bool { return defined[r.id] })
}

// parked leaves out the queues that are being emptied.
func (e *Engine) parked(l *layout) (all []Parked) {
	emptying, nameOf := map[graph.ID]bool{}, l.Graph.Names()
	for _, s := range l.stages {
		emptying[s.id] = true
	}
	for _, r := range e.undefined(l.Graph) {
		held := r.holding(e.store)
		if held.Queued.Count += l.backlog(r).Waiting(); emptying[r.id] {
			held.Queued = Amount{}
		}
		all = appendParked(all, e.project, nameOf(r.id), held)
	}
	return all
}

// ParkedBeside lists the data of the store's other projects.
func (e *Engine) ParkedBeside() (all []Parked) {
	residents := storedResidents(e.store, func(project string) bool { return project != e.project })
	for _, project := range slices.Sorted(maps.Keys(residents)) {
		nameOf := sync.OnceValue(func() func(graph.ID) graph.Address { return e.lastGraphOf(project).Names() })
		for _, r := range sortedResidents(residents[project]) {
			if held := r.heldData(); held != (plan.Holding{}) {
				all = appendParked(all, project, nameOf()(r.id), held)
				all[len(all)-1].OtherProject = true
			}
		}
	}
	return all
}

// lastGraphOf is empty for a project without a revision that can be read.
func (e *Engine) lastGraphOf(project string) *graph.Graph {
	revisions, _ := stored.Revisions(e.store)
	if g, err := graph.Decode(revisions[project].Graph); err == nil {
		return g
	}
	return &graph.Graph{}
}

func appendParked(all []Parked, project string, address graph.Address, held plan.Holding) []Parked {
	if held == (plan.Holding{}) {
		return all
	}
	return append(all, Parked{Project: project, Address: string(address), Queued: held.Queued, DeadLetters: held.DeadLetters, State: held.State})
}

// settleRetired gives away or deletes what removed processors hold beside their queues.
// It does the same each time, so a crash in between does no harm.
func (c *Change) settleRetired() (err error) {
	e := c.engine
	for _, r := range c.target.Graph.Retired {
		h := e.newHandler(e.resident(r.ID), r.Address)
		switch {
		case e.options.Still:
		case r.Fate == graph.Discard:
			_, failure := h.deleteState(nil)
			err = errors.Join(err, failure, h.discardDeadLetters())
		case r.Fate == graph.HandOver:
			err = errors.Join(err, h.giveDeadLetters(e.resident(r.To)))
		}
	}
	return err
}
