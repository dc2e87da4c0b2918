package cluster

import (
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/raftstate"
)

func drawNodes(t *rapid.T) []standing {
	nodes := make([]standing, rapid.IntRange(1, 8).Draw(t, "nodes"))
	for i := range nodes {
		node := standing{Node: raftstate.Node{ID: strconv.Itoa(i)}, healthy: true, steady: true}
		switch rapid.IntRange(0, 9).Draw(t, "condition") {
		case 9:
			node.healthy, node.steady, node.dead = false, false, true
		case 8:
			node.healthy, node.steady = false, false
		case 7:
			node.Draining = true
		case 6:
			node.leaving = true
		case 5:
			node.Retiring = true
		}
		nodes[i] = node
	}
	return nodes
}

func TestAutopilotSettlesAndNeverCostsTheQuorum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes, servers := drawNodes(t), map[string]bool{"gone": false}
		for _, node := range nodes {
			servers[node.ID] = rapid.Bool().Draw(t, "votes")
		}
		voting := func(is func(standing) bool) int {
			return count(nodes, func(n standing) bool { return servers[n.ID] && is(n) })
		}
		all, healthy := func(standing) bool { return true }, func(n standing) bool { return n.healthy }
		if 2*voting(healthy) <= voting(all) || !slices.ContainsFunc(nodes, standing.fit) {
			return
		}
		self := nodes[slices.IndexFunc(nodes, func(n standing) bool { return servers[n.ID] && n.healthy })].ID
		for steps := 0; ; steps++ {
			s, needed := nextStep(self, nodes, servers, true)
			if !needed {
				break
			}
			require.Less(t, steps, 40, "it goes in circles")
			switch s.action {
			case enlist, demote, promote:
				servers[s.id] = s.action == promote
			case handOver:
				self = s.id
			case remove:
				require.False(t, servers[s.id])
				nodes = slices.DeleteFunc(nodes, func(n standing) bool { return n.ID == s.id })
			case forget:
				delete(servers, s.id)
			}
			require.True(t, servers[self])
			require.Greater(t, 2*voting(healthy), voting(all))
		}
		require.Len(t, servers, len(nodes))
		require.Contains(t, []int{1, 3, 5}, voting(all))
		require.Zero(t, count(nodes, func(n standing) bool { return n.Retiring }))
		if spares := count(nodes, standing.fit) - voting(standing.fit); spares > 0 {
			require.Zero(t, voting(func(n standing) bool { return n.dead || n.unwilling() }))
			require.True(t, spares == 1 || voting(all) == maxVoters)
		}
	})
}

func TestLeasesEndUpSpreadAndLeaveOnlyByReleaseOrLapse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := drawNodes(t)
		wanted, leases, lapsed, fence := map[string]bool{}, map[string]raftstate.Lease{}, map[string]bool{}, uint64(0)
		for _, node := range nodes {
			lapsed[node.ID] = !node.healthy
		}
		for i := range rapid.IntRange(0, 20).Draw(t, "keys") {
			if fence++; rapid.Bool().Draw(t, "held") {
				leases[strconv.Itoa(i)] = raftstate.Lease{Holder: rapid.SampledFrom(nodes).Draw(t, "holder").ID, Fence: fence}
			}
			if rapid.IntRange(0, 4).Draw(t, "unwanted") < 4 {
				wanted[strconv.Itoa(i)] = true
			}
		}
		for round := 0; ; round++ {
			moves := planLeases(wanted, leases, nodes, lapsed)
			if len(moves) == 0 {
				break
			}
			require.Less(t, round, 5, "it goes in circles")
			for key, move := range moves {
				lease, exists := leases[key]
				require.Equal(t, lease.Fence, move.From)
				require.True(t, move.Ask || !exists || lapsed[lease.Holder])
				delete(leases, key) // a holder that is asked obliges
				if fence++; move.To != "" {
					leases[key] = raftstate.Lease{Holder: move.To, Fence: fence}
				}
			}
		}
		var loads []int
		total := 0
		for _, node := range nodes {
			if node.fit() {
				loads = append(loads, count(slices.Collect(maps.Values(leases)), func(l raftstate.Lease) bool { return l.Holder == node.ID }))
				total += loads[len(loads)-1]
			}
		}
		if len(loads) > 0 {
			require.ElementsMatch(t, slices.Collect(maps.Keys(wanted)), slices.Collect(maps.Keys(leases)))
			require.Len(t, wanted, total)
			require.LessOrEqual(t, slices.Max(loads)-slices.Min(loads), 1)
		}
	})
}

func TestAnOfficeCountsFromWhatMostVotersSay(t *testing.T) {
	voters := map[string]bool{"self": true, "a": true, "b": true, "follower": false}
	since, times := time.Now(), timing(time.Second)
	o := &office{timing: times, self: "self", since: since, electors: voters, reconfigured: since.Add(-time.Hour), presences: map[string]*presence{}}
	now := since.Add(time.Second)

	o.hear("self", pulse{Quiet: 3 * time.Second}, 0, now)
	o.hear("follower", pulse{Quiet: time.Hour, Echo: time.Second}, 0, now)
	require.Zero(t, o.permit(voters, now), "a follower makes no quorum")
	require.Equal(t, time.Second, o.silence("b", now), "without a majority it counts from the election")

	o.hear("a", pulse{Quiet: 2500 * time.Millisecond, Echo: 800 * time.Millisecond}, 0, now)
	require.Equal(t, times.leaseTime()-200*time.Millisecond, o.permit(voters, now))
	require.Equal(t, 2500*time.Millisecond, o.silence("b", now), "the later of the two counts")
	require.Zero(t, o.silence("a", now))
	require.Zero(t, o.permit(voters, now.Add(times.leaseTime())), "a coordinator that was frozen permits nothing")

	o.reconfigured = since.Add(-time.Second / 2)
	require.Equal(t, 1500*time.Millisecond, o.silence("b", now))
}
