package plan_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
)

func TestDeletingWhatHoldsAnythingIsRefused(t *testing.T) {
	for words, holding := range map[string]plan.Holding{
		"holds 1,500 queued FlowFiles (1.5 MB)": queued(1500),
		"holds 1 dead letter (7 B)":             {DeadLetters: plan.Amount{Count: 1, Size: 7}},
		"holds its state":                       {State: true},
	} {
		c := newCluster(t, chain("a", "out"))
		c.Holdings["f.a"] = holding
		p := c.plan(chain("out"))
		require.Len(t, p.Errors, 1)
		require.Contains(t, p.Errors[0].Message, words)
		require.Empty(t, p.Warnings)
		require.NotContains(t, p.Text(false), "parks")
	}
}

func TestEmptyProcessorDrainsUnlessItIsStopped(t *testing.T) {
	c := newCluster(t, edited(chain("a", "b", "c", "out"), `"b" { from = [a.success] }`, "\"b\" {\nfrom = [a.success]\nenabled = false\n}"))
	c.Stopped = []graph.ID{"f.c"}
	c.apply(chain("out"))
	require.Equal(t, fates{"f.a": graph.Drain, "f.b": graph.Park, "f.c": graph.Park}, c.fates())
}

func TestDrainKeepsItsOldChainUntilItIsEmpty(t *testing.T) {
	for _, local := range []bool{false, true} {
		c := newCluster(t, chain("a", "b", "c", "out"))
		c.local, c.Holdings["f.a"] = local, queued(9)
		c.apply(chain("out") + removed("f.a", "drain"))
		all := fates{"f.a": graph.Drain, "f.b": graph.Drain, "f.c": graph.Drain}
		require.Equal(t, all, c.fates())
		require.Equal(t, map[string][]graph.ID{"success": {"f.out"}}, c.Graph.Retired[2].Readers)

		c.apply(chain("x", "out"))
		require.Equal(t, all, c.fates())
		c.Holdings = map[graph.ID]plan.Holding{"f.b": queued(9)}
		c.apply(chain("x", "y", "out"))
		require.Equal(t, fates{"f.b": graph.Drain, "f.c": graph.Drain}, c.fates())
		clear(c.Holdings)
		c.apply(chain("x", "y", "z", "out"))
		require.Empty(t, c.fates())
	}
}

func TestEmptyCycleIsForgotten(t *testing.T) {
	c := newCluster(t, edited(chain("a", "b", "out"), "[in.success]", "[in.success, b.failure]"))
	c.apply(chain("out"))
	require.Len(t, c.fates(), 2)
	c.apply(chain("x", "out"))
	require.Empty(t, c.fates())
}

func TestRetiredProcessorKeepsItsServicesAsTheyWere(t *testing.T) {
	c := newCluster(t, plant)
	c.Holdings["f.store"] = queued(1)
	c.apply(removed("f", "drain"))
	require.Empty(t, c.Graph.Services)
	services := map[graph.ID][]graph.Address{}
	for _, r := range c.Graph.Retired {
		for _, s := range r.Services {
			services[r.ID] = append(services[r.ID], s.Address)
		}
	}
	require.Equal(t, map[graph.ID][]graph.Address{
		"f.alarms": {"service.format.jsonl"}, "f.store": {"service.spare", "service.main"}, "f.triage": {"service.readings"},
	}, services)
}

func TestMostSpecificBlockDecides(t *testing.T) {
	c := newCluster(t, chain("a", "b", "out"))
	c.Holdings["f.a"] = queued(2)
	p := c.apply(removed("f", "drain") + removed("f.b", "discard"))
	require.Equal(t, fates{"f.in": graph.Drain, "f.a": graph.Drain, "f.b": graph.Discard, "f.out": graph.Drain}, c.fates())
	require.Contains(t, p.Text(false), "f.a: It drains into f.b, whose queue is discarded")

	c = newCluster(t, chain("a", "b", "out"))
	c.apply(edited(chain("a", "out"), `"f"`, `"g"`) + moved("f", "g") + removed("f.a", "discard") + removed("g.b", "discard"))
	require.Equal(t, ids{"g.in": "f.in", "g.a": "g.a#2", "g.out": "f.out"}, c.ids())
	require.Equal(t, fates{"f.a": graph.Discard, "f.b": graph.Discard}, c.fates())
}

func TestHandOverFollowsItsTarget(t *testing.T) {
	c := newCluster(t, chain("a", "out"))
	c.Holdings["f.a"] = plan.Holding{Queued: plan.Amount{Count: 2, Size: 2}, State: true}
	p := c.apply(chain("b", "out") + removed("f.a", "f.b"))
	require.Contains(t, p.Text(false), "# hands 2 queued FlowFiles (2 B) to f.b\n      # parks its state")
	require.Equal(t, graph.ID("f.b#2"), c.Graph.Retired[0].To)

	c.apply(chain("c", "out") + moved("f.b", "f.c"))
	require.Equal(t, graph.ID("f.b#2"), c.Graph.Retired[0].To)
	c.apply(chain("out"))
	c.apply(chain("x", "out"))
	require.Equal(t, fates{"f.a": graph.HandOver, "f.b#2": graph.Drain}, c.fates())
	c.apply(chain("x", "out") + removed("f.c", "f.x"))
	require.Equal(t, fates{"f.a": graph.HandOver}, c.fates())
	require.Equal(t, graph.ID("f.x#5"), c.Graph.Retired[0].To)
}

func TestRemovedBlockReleasesWhatIsParked(t *testing.T) {
	c := newCluster(t, chain("a", "out"))
	c.local, c.Holdings["f.a"], c.Holdings["f.lost"] = true, queued(3), queued(4)
	c.apply(chain("out"))

	c.local = false
	refused := c.plan(chain("out") + removed("f.lost", "drain"))
	require.Len(t, refused.Errors, 1)
	require.Contains(t, refused.Errors[0].Message, "its definition is no longer known")

	p := c.apply(chain("out") + removed("f.a", "drain") + removed("f.lost", "discard"))
	require.Equal(t, "2 to release", p.Summary())
	require.Contains(t, p.Text(false), "- f.lost (no longer defined)\n      # DISCARDS 4 queued FlowFiles")
	require.Equal(t, fates{"f.a": graph.Drain, "f.lost": graph.Discard}, c.fates())
}

func TestQueueThatNoLongerFits(t *testing.T) {
	c := newCluster(t, plant)
	c.Holdings["f.alarms"] = queued(5)
	p := c.plan(edited(plant, "[triage.alarm]\n    writer = \"jsonl\"", "[web.success]", `["odd"]`, `["odd", "alarm"]`))
	require.Empty(t, p.Errors)
	require.Equal(t, []plan.Notice{{
		Address: "f.alarms",
		Message: "It has no writer for the records among the 5 queued FlowFiles (5.0 kB) of f.alarms, so they become dead letters. Keep a writer until the queue is empty.",
	}}, p.Warnings)

	require.Contains(t, c.plan(edited(plant, `writer = "jsonl"`, "writer = \"jsonl\"\nqueue { expire_after = \"1h\" }")).Text(false),
		"those older than 1h are dropped")
	handedOver := edited(plant, `"alarms"`, `"heir"`, `writer = "jsonl"`, "writer = \"jsonl\"\nqueue { expire_after = \"1h\" }")
	require.Contains(t, c.plan(handedOver+removed("f.alarms", "f.heir")).Text(false), "f.heir: Of the 5 queued FlowFiles (5.0 kB) of f.alarms, those older")
}

func TestQueueCannotBecomeASource(t *testing.T) {
	c := newCluster(t, chain("a", "out"))
	next := edited(chain("a", "out"), `"tag" "a" { from = [in.success] }`, `"listen" "a" {}`, "[a.success]", "[a.success, in.success]")
	require.Empty(t, c.plan(next).Errors)
	c.Holdings["f.a"] = queued(1)
	require.Contains(t, c.plan(next).Text(false), "Error: f.a: It has 1 queued FlowFile (1.0 kB), but listen is a source")
}

func TestDiscardWarnsOfAllThatIsStillOnItsWayThere(t *testing.T) {
	c := newCluster(t, chain("a", "b", "c", "out"))
	c.Holdings["f.a"] = queued(9)
	p := c.plan(chain("out") + removed("f.a", "drain") + removed("f.c", "discard"))
	require.Contains(t, p.Text(false), "f.b: It drains into f.c, whose queue is discarded")

	c.apply(chain("b", "c", "out") + removed("f.a", "f.b"))
	p = c.plan(chain("c", "out") + removed("f.b", "discard"))
	require.Contains(t, p.Text(false), "f.a: It has yet to hand 9 queued FlowFiles (9.0 kB) to f.b, whose queue is discarded")

	c.Stopped = []graph.ID{"f.b"}
	require.Contains(t, c.plan(chain("c", "out")).Text(false), "to f.b, where the data stays parked")
}
