package plan_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
)

// life is a project whose steps come, go and change their names, with few names so that they collide.
type life struct {
	*cluster
	// steps is what the files say, and blocks their moved and removed blocks by from.
	steps  []string
	blocks map[string]string
	// given holds every id that a revision has had.
	given map[graph.ID]bool
}

var stepNames = rapid.SampledFrom([]string{"a", "b", "c", "d", "e"})

func (l *life) edit(t *rapid.T) {
	name, other := stepNames.Draw(t, "name"), stepNames.Draw(t, "other")
	at := slices.Index(l.steps, name)
	switch {
	case at < 0 && rapid.Bool().Draw(t, "add"):
		l.steps = slices.Insert(l.steps, rapid.IntRange(0, len(l.steps)).Draw(t, "at"), name)
	case at >= 0 && !slices.Contains(l.steps, other) && rapid.Bool().Draw(t, "rename"):
		l.steps[at], l.blocks[name] = other, "moved to "+other
	default:
		l.steps = slices.DeleteFunc(l.steps, func(step string) bool { return step == name })
		l.blocks[name] = rapid.SampledFrom([]string{"", "drain", "discard", "f.out", "f." + other}).Draw(t, "fate")
	}
}

// proposal takes the blocks past the compiler, which refuses many that the API still lets through.
func (l *life) proposal(t *rapid.T) plan.Proposal {
	if l.Revision > 0 && rapid.IntRange(0, 3).Draw(t, "rollback") == 0 {
		to := rapid.Uint64Range(1, l.Revision).Draw(t, "to")
		return plan.Proposal{Graph: l.history[to-1], RollbackTo: to}
	}
	for range rapid.IntRange(1, 4).Draw(t, "edits") {
		l.edit(t)
	}
	g := l.compile(chain(append(slices.Clone(l.steps), "out")...))
	for _, name := range slices.Sorted(maps.Keys(l.blocks)) {
		from, block := graph.Address("f."+name), l.blocks[name]
		switch to, isMove := strings.CutPrefix(block, "moved to "); {
		case isMove:
			g.Moved = append(g.Moved, graph.Move{From: from, To: graph.Address("f." + to)})
		case strings.HasPrefix(block, "f."):
			g.Removed = append(g.Removed, graph.Removal{From: from, Fate: graph.HandOver, To: graph.Address(block)})
		case block != "":
			g.Removed = append(g.Removed, graph.Removal{From: from, Fate: graph.Fate(block)})
		}
	}
	return plan.Proposal{Graph: g, Local: rapid.IntRange(0, 3).Draw(t, "local") == 0}
}

func (l *life) step(t *rapid.T) {
	proposal := l.proposal(t)
	if p, _ := l.make(proposal); len(p.Errors) > 0 {
		require.Zero(t, proposal.RollbackTo, p.Text(false))
		return
	}
	before, fatesBefore := l.named(t), fates{}
	if l.Graph != nil {
		fatesBefore = l.fates()
	}
	p := l.commit(proposal)
	after := l.named(t)

	for id := range l.Holdings {
		require.True(t, after[id], "%s holds something, and is lost", id)
	}
	for _, id := range l.ids() {
		require.True(t, before[id] || !l.given[id] || proposal.RollbackTo != 0, "%s is given twice", id)
		l.given[id] = true
	}
	for _, r := range l.Graph.Retired {
		if r.Fate != fatesBefore[r.ID] {
			require.True(t, slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.ID == r.ID && c.Fate == r.Fate }), "the plan hides the fate of %s", r.ID)
			require.False(t, r.Fate == graph.Discard && proposal.RollbackTo != 0, "a rollback discards %s", r.ID)
		}
		if r.Fate == graph.HandOver {
			require.True(t, after[r.To] && l.fates()[r.To] != graph.HandOver, "%s hands over to %s", r.ID, r.To)
		}
		for _, reader := range r.Readers["success"] {
			require.True(t, after[reader] || r.Fate != graph.Drain, "%s drains into %s, which is gone", r.ID, reader)
		}
	}
	l.letDataFlow(t)
}

// named returns the ids of the running graph, each of which it has once.
func (l *life) named(t *rapid.T) map[graph.ID]bool {
	named := map[graph.ID]bool{}
	if l.Graph == nil {
		return named
	}
	for _, id := range slices.Concat(slices.Collect(maps.Values(l.ids())), slices.Collect(maps.Keys(l.fates()))) {
		named[id] = true
	}
	require.Len(t, named, len(l.Graph.Processors)+len(l.Graph.Retired))
	return named
}

func (l *life) letDataFlow(t *rapid.T) {
	holdings := rapid.SampledFrom([]plan.Holding{{}, {}, queued(1), {State: true}})
	for _, id := range slices.Sorted(maps.Keys(l.named(t))) {
		if id == "f.in" || l.fates()[id] == graph.Park {
			continue
		}
		if l.Holdings[id] = holdings.Draw(t, string(id)); l.Holdings[id] == (plan.Holding{}) {
			delete(l.Holdings, id)
		}
	}
}

func TestNoIDThatHoldsAnythingIsLostOrGivenTwice(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		l := &life{cluster: emptyCluster(t, dir), blocks: map[string]string{}, given: map[graph.ID]bool{}}
		for range 12 {
			l.step(t)
		}
	})
}
