package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
)

type (
	ids   = map[graph.Address]graph.ID
	fates = map[graph.ID]graph.Fate
)

// chain is a flow f of a source "in" and then the named steps, the last of them a destination.
func chain(names ...string) string {
	text, previous := `processor "listen" "in" {}`+"\n", "in"
	for i, name := range names {
		kind := "tag"
		if i == len(names)-1 {
			kind = "sink"
		}
		text += fmt.Sprintf("processor %q %q { from = [%s.success] }\n", kind, name, previous)
		previous = name
	}
	return "flow \"f\" {\n" + text + "}\n"
}

func moved(from, to string) string { return fmt.Sprintf("moved {\nfrom = %q\nto = %q\n}\n", from, to) }

func removed(from, queue string) string {
	return fmt.Sprintf("removed {\nfrom = %q\nqueue = %q\n}\n", from, queue)
}

func TestLaterProcessorsGetIDsOfTheirRevision(t *testing.T) {
	c := newCluster(t, chain("out"))
	require.NotContains(t, c.encode(c.Graph), `"id"`)
	c.apply(chain("a", "out"))
	require.Equal(t, ids{"f.in": "f.in", "f.a": "f.a#2", "f.out": "f.out"}, c.ids())
}

func TestIDsAndRetiredOfAProposalAreIgnored(t *testing.T) {
	c := newCluster(t, chain("out"))
	g := c.compile(chain("a", "out"))
	g.Processors[0].AssignedID, g.Retired = "f.out", []*graph.Retired{nil, {ID: "f.out", Fate: graph.Discard}}
	c.commit(plan.Proposal{Graph: g})
	require.Equal(t, ids{"f.in": "f.in", "f.a": "f.a#2", "f.out": "f.out"}, c.ids())
	require.Empty(t, c.Graph.Retired)
}

func TestRenameNeedsTheMovedBlockThatThePlanSuggests(t *testing.T) {
	c := newCluster(t, chain("a", "out"))
	c.Holdings["f.a"] = queued(500)
	refused := c.plan(chain("b", "out"))
	require.Len(t, refused.Errors, 1)
	require.Contains(t, refused.Errors[0].Message, "500 queued FlowFiles (500 kB)")
	blocks := strings.Split(refused.Errors[0].Message, "\n\n")

	require.Empty(t, c.plan(chain("b", "out")+blocks[3]).Errors)
	p := c.apply(chain("b", "out") + blocks[1])
	require.Equal(t, []plan.Change{{
		Address: "f.b", Kind: "processor", Type: "tag", Action: plan.Move, ID: "f.a", MovedFrom: "f.a", Holding: queued(500),
	}}, p.Changes)
	require.Equal(t, graph.ID("f.a"), c.ids()["f.b"])
	require.Empty(t, c.Graph.Retired)
}

func TestSuggestedBlocksQuoteInstanceKeys(t *testing.T) {
	c := newCluster(t, edited(chain("out"), `"sink" "out" { from = [in.success] }`, `"sink" "out" {
for_each = ["x", "$${a}\"b"]
from = [in.success]
}`))
	c.Holdings[`f.out["${a}\"b"]`] = plan.Holding{State: true}
	refused := c.plan(chain("other"))
	require.Len(t, refused.Errors, 1)
	c.apply(chain("other") + strings.Split(refused.Errors[0].Message, "\n\n")[1])
	require.Equal(t, graph.ID(`f.out["${a}\"b"]`), c.ids()["f.other"])
}

func TestMovesFollowChainsAndPrefixes(t *testing.T) {
	keyed := func(keys string) string {
		return edited(chain("a", "out"), `flow "f" {`, "flow \"f\" {\nfor_each = "+keys)
	}
	for name, tc := range map[string]struct {
		next string
		at   graph.Address
	}{
		"chain":           {chain("c", "out") + moved("f.a", "f.b") + moved("f.b", "f.c"), "f.c"},
		"flow":            {edited(chain("a", "out"), `"f"`, `"g"`) + moved("f", "g"), "g.a"},
		"flow, then name": {edited(chain("b", "out"), `"f"`, `"g"`) + moved("f", "g") + moved("g.a", "g.b"), "g.b"},
		"name, then flow": {edited(chain("b", "out"), `"f"`, `"g"`) + moved("f", "g") + moved("f.a", "f.b"), "g.b"},
		"first key":       {keyed(`["x.y", "z"]`) + moved("f", `f["x.y"]`), `f["x.y"].a`},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, chain("a", "out"))
			c.Holdings["f.a"] = queued(1)
			c.apply(tc.next)
			require.Equal(t, graph.ID("f.a"), c.ids()[tc.at])
			require.Empty(t, c.Graph.Retired)
		})
	}

	c := newCluster(t, keyed(`["x", "y"]`))
	c.apply(edited(keyed(`["x", "z"]`), `"f"`, `"g"`) + moved("f", "g") + moved(`g["y"]`, `g["z"]`))
	require.Equal(t, graph.ID(`f["x"].a`), c.ids()[`g["x"].a`])
	require.Equal(t, graph.ID(`f["y"].a`), c.ids()[`g["z"].a`])
}

func TestPrefixMeansWholeNames(t *testing.T) {
	c := newCluster(t, chain("a", "ab", "out"))
	c.apply(chain("c", "ab", "cb", "out") + moved("f.a", "f.c"))
	require.Equal(t, ids{"f.in": "f.in", "f.c": "f.a", "f.ab": "f.ab", "f.cb": "f.cb#2", "f.out": "f.out"}, c.ids())
}

func TestMoveOntoARunningProcessorMergesNothing(t *testing.T) {
	c := newCluster(t, chain("a", "b", "out"))
	c.Holdings["f.a"], c.Holdings["f.b"] = queued(1), queued(2)
	next := chain("b", "out") + moved("f.a", "f.b")
	p := c.plan(next)
	require.Len(t, p.Errors, 1)
	require.Contains(t, p.Errors[0].Message, "It holds 2 queued FlowFiles (2.0 kB), and f.a is moved onto its address")

	g := c.compile(next)
	g.Removed = []graph.Removal{{From: "f.b", Fate: graph.Discard}}
	c.commit(plan.Proposal{Graph: g})
	require.Equal(t, graph.ID("f.a"), c.ids()["f.b"])
	require.Equal(t, fates{"f.b": graph.Discard}, c.fates())
}

func TestChainThatJoinsTwoRunningProcessorsIsRefused(t *testing.T) {
	c := newCluster(t, chain("a", "b", "out"))
	c.Holdings["f.a"], c.Holdings["f.b"] = queued(1), queued(2)
	p := c.plan(chain("c", "out") + moved("f.a", "f.b") + moved("f.b", "f.c"))
	require.Len(t, p.Errors, 1)
	require.Contains(t, p.Text(false), "f.a: It holds 1 queued FlowFile (1.0 kB) and is moved to f.c, but so is f.b")
}

func TestSwapHappensOnce(t *testing.T) {
	c := newCluster(t, chain("a", "b", "out"))
	g := c.compile(chain("a", "b", "out"))
	g.Moved = []graph.Move{{From: "f.a", To: "f.b"}, {From: "f.b", To: "f.a"}}
	c.commit(plan.Proposal{Graph: g})
	require.Equal(t, ids{"f.in": "f.in", "f.a": "f.b", "f.b": "f.a", "f.out": "f.out"}, c.ids())
}

func TestParkedDataIsTakenUp(t *testing.T) {
	c := newCluster(t, chain("a", "out"))
	c.local, c.Holdings["f.a"], c.Holdings["f.lost#7"] = true, queued(3), queued(4)
	require.Contains(t, c.apply(chain("out")).Text(false), "f.lost: It leaves 4 queued FlowFiles (4.0 kB) parked")
	require.Equal(t, fates{"f.a": graph.Park}, c.fates())

	c.local = false
	p := c.apply(chain("a", "found", "out") + moved("f.lost", "f.found"))
	require.Equal(t, ids{"f.in": "f.in", "f.a": "f.a", "f.found": "f.lost#7", "f.out": "f.out"}, c.ids())
	require.Contains(t, p.Text(false), "takes up what was parked: 3 queued FlowFiles")
	require.Empty(t, p.Warnings)
	require.Empty(t, c.Graph.Retired)
}

func TestDiscardedIDIsNotTakenUp(t *testing.T) {
	c := newCluster(t, chain("a", "out"))
	c.Holdings["f.a"] = queued(3)
	c.apply(chain("out") + removed("f.a", "discard"))
	c.apply(chain("a", "out"))
	require.Equal(t, graph.ID("f.a#3"), c.ids()["f.a"])
	require.Equal(t, fates{"f.a": graph.Discard}, c.fates())
}

func TestNewIDAvoidsAnUnclaimedOne(t *testing.T) {
	c := newCluster(t, chain("out"))
	c.Holdings["f.poll#2"] = queued(1) // which a source cannot take up
	c.apply(edited(chain("out"), `"in" {}`, `"in" {}`+"\n"+`processor "listen" "poll" { drop = ["success"] }`))
	require.NotEqual(t, graph.ID("f.poll#2"), c.ids()["f.poll"])
	require.Equal(t, graph.Address("f.poll"), c.ids()["f.poll"].FirstAddress())
}

func TestRollbackReversesMovesAndParks(t *testing.T) {
	c := newCluster(t, chain("a", "gone", "out"))
	c.Holdings["f.a"], c.Holdings["f.gone"] = queued(1), plan.Holding{State: true}
	c.apply(chain("b", "empty", "fed", "out") + moved("f.a", "f.b") + removed("f.gone", "drain"))
	c.Holdings["f.fed#2"] = queued(5)

	require.Contains(t, c.rollback(1).Text(false), "~ f.b -> f.a (tag)")
	require.Equal(t, ids{"f.in": "f.in", "f.a": "f.a", "f.gone": "f.gone", "f.out": "f.out"}, c.ids())
	require.Equal(t, fates{"f.empty#2": graph.Drain, "f.fed#2": graph.Drain}, c.fates())

	c.Holdings["f.empty#2"] = queued(5)
	c.rollback(2)
	require.Equal(t, ids{"f.in": "f.in", "f.b": "f.a", "f.empty": "f.empty#2", "f.fed": "f.fed#2", "f.out": "f.out"}, c.ids())
	c.rollback(1)
	require.Equal(t, fates{"f.empty#2": graph.Park, "f.fed#2": graph.Park}, c.fates())
}

func TestRollbackFallsBackOnTheAddress(t *testing.T) {
	c := newCluster(t, chain("a", "b", "out"))
	c.apply(chain("out"))
	c.apply(chain("x", "out"))
	c.apply(chain("a", "out"))
	c.Holdings["f.a#4"] = queued(1)
	c.rollback(1)
	require.Equal(t, ids{"f.in": "f.in", "f.a": "f.a#4", "f.b": "f.b", "f.out": "f.out"}, c.ids())
}

func TestWhatGoesAsAWholeIsRefusedOnceWithOneBlock(t *testing.T) {
	keyed := func(flow, keys string) string {
		return edited(chain("a", "out"), `flow "f" {`, fmt.Sprintf("flow %q {\nfor_each = %s", flow, keys))
	}
	const odd = `f["y.[\"z["]`
	c := newCluster(t, keyed("f", `["x", "y.[\"z["]`))
	c.Holdings[`f["x"].a`], c.Holdings[odd+".a"], c.Holdings[odd+".out"] = queued(1), queued(2), queued(4)

	for _, tc := range []struct{ next, at, holds, block string }{
		{keyed("g", `["x", "y.[\"z["]`), "f", "7 queued", "moved"},
		{keyed("f", `["x", "w"]`), odd, "6 queued", "moved"},
		{keyed("f", `["x", "v", "w"]`), odd, "6 queued", "removed"},
		{edited(chain("other"), `"f"`, `"g"`), "f", "7 queued", "removed"},
	} {
		refused := c.plan(tc.next)
		require.Len(t, refused.Errors, 1)
		require.EqualValues(t, tc.at, refused.Errors[0].Address)
		require.Contains(t, refused.Errors[0].Message, tc.holds)
		block := strings.Split(refused.Errors[0].Message, "\n\n")[1]
		require.True(t, strings.HasPrefix(block, tc.block), block)
		require.Empty(t, c.plan(tc.next+block).Errors)
	}
}

func TestMovedBlockThatComesAfterTheRenameHandsOverWhatWasParked(t *testing.T) {
	c := newCluster(t, chain("a", "out"))
	c.local, c.Holdings["f.a"] = true, queued(3)
	c.apply(chain("b", "out"))
	p := c.apply(chain("b", "out") + moved("f.a", "f.b"))
	require.Contains(t, p.Text(false), "hands 3 queued FlowFiles (3.0 kB) to f.b")
	require.Equal(t, c.ids()["f.b"], c.Graph.Retired[0].To)
	require.Empty(t, p.Warnings)

	// An old block was not written for the processor that has used its address since.
	c = newCluster(t, chain("a", "out"))
	c.local = true
	c.apply(chain("b", "out") + moved("f.a", "f.b"))
	c.Holdings["f.a#9"] = queued(3)
	require.True(t, c.plan(chain("b", "out")+moved("f.a", "f.b")).Empty())
}
