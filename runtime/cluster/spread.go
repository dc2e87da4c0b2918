package cluster

import (
	"maps"
	"slices"

	"github.com/weir/weir/raftstate"
)

// planLeases returns the moves that bring the leases closer to one for each wanted key, spread
// over the fit nodes. A lease leaves a holder only by its release, or if lapsed has the holder's id.
func planLeases(wanted map[string]bool, leases map[string]raftstate.Lease, nodes []standing, lapsed map[string]bool) map[string]raftstate.Move {
	byID, load := map[string]standing{}, map[string]int{}
	var fit []standing
	for _, node := range nodes {
		if byID[node.ID] = node; node.fit() {
			fit = append(fit, node)
		}
	}
	moves, moving := map[string]raftstate.Move{}, false
	var free []string
	for key, lease := range leases {
		holder := byID[lease.Holder]
		switch {
		case lapsed[lease.Holder] && !wanted[key]:
			moves[key] = raftstate.Move{From: lease.Fence}
		case lapsed[lease.Holder]:
			free = append(free, key)
		case lease.Asked:
			moving = true
		case !wanted[key], holder.Draining, holder.Retiring, holder.leaving && len(fit) > 0:
			moves[key] = raftstate.Move{From: lease.Fence, Ask: true}
		default:
			load[lease.Holder]++
		}
	}
	if len(fit) == 0 {
		return moves
	}
	for key := range wanted {
		if _, exists := leases[key]; !exists {
			free = append(free, key)
		}
	}
	byLoad := func(a, b standing) int { return load[a.ID] - load[b.ID] }
	slices.Sort(free)
	for _, key := range free {
		to := slices.MinFunc(fit, byLoad).ID
		moves[key] = raftstate.Move{From: leases[key].Fence, To: to}
		load[to]++
	}
	if len(moves) > 0 || moving {
		return moves
	}

	// Even out what a join or a restart has left, for nodes that have proved steady.
	surplus := map[string]int{}
	for {
		least, most := slices.MinFunc(fit, byLoad), slices.MaxFunc(fit, byLoad)
		if !least.steady || byLoad(most, least) < 2 {
			break
		}
		load[least.ID]++
		load[most.ID]--
		surplus[most.ID]++
	}
	if len(surplus) > 0 {
		for _, key := range slices.Sorted(maps.Keys(leases)) {
			if lease := leases[key]; surplus[lease.Holder] > 0 {
				surplus[lease.Holder]--
				moves[key] = raftstate.Move{From: lease.Fence, Ask: true}
			}
		}
	}
	return moves
}
