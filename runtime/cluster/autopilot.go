package cluster

import (
	"cmp"
	"slices"
)

const maxVoters = 5

// action is a change of membership, as the log tells of it.
type action string

const (
	enlist   action = "a node has joined"
	promote  action = "a node now votes"
	demote   action = "a node no longer votes"
	handOver action = "handed the coordination over"
	remove   action = "a node has been removed"
	forget   action = "stopped replicating to a node"
)

type step struct {
	action action
	id     string
}

// nextStep brings Raft's servers one change closer to the table of nodes, with an odd number
// of voters. Of two nodes one votes: with two voters the loss of either would stop both, and
// this way only the voter's does. servers says by id whether a server votes.
func nextStep(self string, nodes []standing, servers map[string]bool, settled bool) (step, bool) {
	var voters, spares []standing
	listed, staying := map[string]bool{}, 0
	for _, node := range nodes {
		listed[node.ID] = true
		switch votes, enlisted := servers[node.ID]; {
		case node.Retiring && !votes:
			return step{remove, node.ID}, true
		case !enlisted:
			return step{enlist, node.ID}, true
		case votes:
			if voters = append(voters, node); !node.Retiring {
				staying++
			}
		case node.fit():
			spares = append(spares, node)
		}
	}
	for id := range servers {
		if !listed[id] && id != self {
			return step{forget, id}, true
		}
	}
	if !settled {
		return step{}, false
	}

	unwilling := slices.ContainsFunc(voters, func(v standing) bool { return v.ID == self && v.unwilling() })
	if heir := slices.IndexFunc(voters, standing.fit); unwilling && heir >= 0 {
		return step{handOver, voters[heir].ID}, true
	}
	want := min(maxVoters, staying+len(spares))
	want = max(1, want-1+want%2)
	replace := slices.ContainsFunc(voters, func(v standing) bool { return v.dead || v.unwilling() })
	if len(spares) > 0 && (len(voters) < want || len(voters) == want && replace) {
		return step{promote, spares[0].ID}, true
	}
	if len(voters) > want {
		return demotion(self, voters)
	}
	return step{}, false
}

// demotion picks the voter that is missed least, among those without which there is a quorum.
// The coordinator never goes itself: it hands over first.
func demotion(self string, voters []standing) (step, bool) {
	worth := func(v standing) int {
		return slices.Index([]bool{v.Retiring, v.dead, !v.healthy, v.unwilling(), true}, true)
	}
	slices.SortStableFunc(voters, func(a, b standing) int { return cmp.Compare(worth(a), worth(b)) })
	for i, voter := range voters {
		rest := slices.DeleteFunc(slices.Concat(voters[:i], voters[i+1:]), func(v standing) bool { return !v.healthy })
		if voter.ID != self && 2*len(rest) > len(voters)-1 {
			return step{demote, voter.ID}, true
		}
	}
	return step{}, false
}
