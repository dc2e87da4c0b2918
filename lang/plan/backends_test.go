package plan_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
)

const backedFlow = `
service "kafka" "bus" { brokers = "one" }
flow "f" {
  processor "source" "in" {}
  processor "sink" "out" {
    from = [in.success]
    queue { backend = service.bus }
  }
}
`

var unbackedFlow = edited(backedFlow, `service "kafka" "bus" { brokers = "one" }`, "", "queue { backend = service.bus }", "")

func (c *cluster) queueNames() map[graph.Address]string {
	names := map[graph.Address]string{}
	for _, p := range c.Graph.Processors {
		if p.Queue.Backend != "" {
			names[p.Address] = p.BackedAs.Space + "/" + p.BackedAs.Name
		}
	}
	return names
}

func TestBackedQueueKeepsItsNameAndSharesItWithNoOther(t *testing.T) {
	c := newCluster(t, backedFlow)
	moved := edited(backedFlow, `"out"`, `"store"`) + "moved {\nfrom = \"f.out\"\nto = \"f.store\"\n}\n"
	c.Space = "elsewhere"
	c.apply(moved)
	require.Equal(t, map[graph.Address]string{"f.store": "test/default.f.out"}, c.queueNames())
	c.apply(edited(backedFlow, `"in" {}`, "\"in\" {}\nprocessor \"sink\" \"store\" {\nfrom = [in.success]\nqueue { backend = service.bus }\n}"))
	require.Equal(t, map[graph.Address]string{"f.store": "test/default.f.out", "f.out": "elsewhere/default.f.out#3"}, c.queueNames())
	c.rollback(1)
	require.Equal(t, map[graph.Address]string{"f.out": "test/default.f.out"}, c.queueNames())
}

func TestFormerQueueIsReadUntilItIsKnownToBeEmpty(t *testing.T) {
	c := newCluster(t, backedFlow)
	require.Contains(t, c.apply(unbackedFlow).Warnings[0].Message, "is still read")
	for _, known := range []plan.Emptiness{plan.NotAsked, plan.NotEmpty, plan.Empty} {
		require.Len(t, c.Graph.Former, 1)
		require.Equal(t, graph.Address("service.bus"), c.Graph.Former[0].Services[0].Address)
		c.Holdings["f.out"] = plan.Holding{Backlog: plan.Backlog{Former: known}}
		c.apply(unbackedFlow)
	}
	require.Empty(t, c.Graph.Former)
}

func TestFormerQueueCanBeGivenUp(t *testing.T) {
	c := newCluster(t, backedFlow)
	c.apply(unbackedFlow)
	p := c.apply(unbackedFlow + removed("service.bus", "discard"))
	require.Contains(t, p.Warnings[0].Message, "no longer read")
	require.False(t, p.Empty(), "or an apply would pass over it")
	require.Empty(t, c.Graph.Former)
}

func TestOtherServiceIsAnotherQueueOnlyOnOtherBrokers(t *testing.T) {
	c := newCluster(t, backedFlow)
	require.Contains(t, c.plan(edited(backedFlow, "one", "two")).Warnings[0].Message, "With a change to brokers")
	c.apply(edited(backedFlow, "bus", "renamed"))
	require.Empty(t, c.Graph.Former)
	c.apply(edited(backedFlow, "one", "two"))
	require.Len(t, c.Graph.Former, 1)
}

func TestWhatWaitsInABackendKeepsItsProcessor(t *testing.T) {
	c := newCluster(t, backedFlow)
	c.Holdings["f.out"] = plan.Holding{Queued: plan.Amount{Count: 5, Size: 50}, Backlog: plan.Backlog{Messages: 1005, Taken: 5}}
	require.Contains(t, c.plan("").Errors[0].Message, "holds 1,005 queued FlowFiles (50 B), with 1,000 of them in Kafka")
}

func TestProposalCannotBalanceABackedQueue(t *testing.T) {
	c := newCluster(t, backedFlow)
	g := c.compile(backedFlow)
	g.Processors[1].Queue.Balance = graph.RoundRobin
	p, _ := c.make(plan.Proposal{Graph: g})
	require.Contains(t, p.Errors[0].Message, "to another node")
}
