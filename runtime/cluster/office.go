package cluster

import (
	"slices"
	"time"

	"github.com/weir/weir/raftstate"
)

// office is what the coordinator of one term knows from pulses. It reads no clock of its own.
type office struct {
	timing timing
	self   string
	term   uint64
	since  time.Time
	// electors are the voters at the start, and reconfigured is when those last changed.
	electors     map[string]bool
	reconfigured time.Time
	// inherited is the last view of the coordinator before.
	inherited view

	nodes     []raftstate.Node
	presences map[string]*presence // by id
	// revoking holds the ids of nodes whose leases are being taken away.
	revoking map[string]bool
}

// presence is what the pulses of one node have said.
type presence struct {
	pulse
	heard      time.Time
	quietSince time.Time
	// expected is the index that the coordinator had applied at the pulse before.
	expected uint64
	// current is when it last had applied that, and steadySince when it began to be healthy.
	current, steadySince time.Time
}

func (o *office) stamp(now time.Time) time.Duration { return max(now.Sub(o.since), 1) }

// hear takes in a pulse, and says whether it calls for a decision.
func (o *office) hear(id string, p pulse, applied uint64, now time.Time) (news bool) {
	was, known := o.presences[id]
	if !known {
		was = &presence{quietSince: now.Add(-p.Quiet), expected: applied}
		o.presences[id] = was
	}
	news = p.Leaving != was.Leaving || p.Contact != was.Contact
	if p.Applied >= was.expected {
		if !o.healthy(id, now) {
			was.steadySince, news = now, true
		}
		was.current = now
	}
	p.Echo = max(p.Echo, was.Echo)
	was.pulse, was.heard, was.expected = p, now, applied
	return news
}

func (o *office) healthy(id string, now time.Time) bool {
	p, known := o.presences[id]
	return known && now.Sub(p.current) < o.timing.healthy()
}

// settled says whether every node that runs has had the time to be heard.
func (o *office) settled(now time.Time) bool {
	return now.Sub(o.since) > o.timing.timeout() ||
		!slices.ContainsFunc(o.nodes, func(node raftstate.Node) bool { return !o.healthy(node.ID, now) })
}

// ofMajority returns the least value that most voters reach or stay below.
func ofMajority(voters map[string]bool, value func(id string) time.Duration) time.Duration {
	var values []time.Duration
	for id, votes := range voters {
		if votes {
			values = append(values, value(id))
		}
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// permit returns how long from now a holder may act. It is not positive without a quorum.
func (o *office) permit(voters map[string]bool, now time.Time) time.Duration {
	return o.timing.leaseTime() - ofMajority(voters, func(id string) time.Duration {
		if id == o.self {
			return 0
		}
		if p, known := o.presences[id]; known && p.Echo > 0 {
			return o.stamp(now) - p.Echo
		}
		return o.timing.leaseTime()
	})
}

// handover returns a time within leaseTime of which all permits of earlier terms end.
func (o *office) handover() time.Time {
	offset := ofMajority(o.electors, func(id string) time.Duration {
		if p, known := o.presences[id]; known {
			return p.quietSince.Sub(o.since)
		}
		return 0
	})
	return o.since.Add(min(0, max(offset, o.reconfigured.Sub(o.since))))
}

// silence returns for how long no coordinator can have given a node a permit.
func (o *office) silence(id string, now time.Time) time.Duration {
	silence := now.Sub(o.handover())
	if p, known := o.presences[id]; known {
		silence = min(silence, now.Sub(p.heard))
	}
	return silence
}

func (o *office) view(now time.Time) (v view) {
	settled := o.settled(now)
	for _, node := range o.nodes {
		p, known := o.presences[node.ID]
		if !o.healthy(node.ID, now) && (settled || !o.inherited.healthy(node.ID)) {
			v.Unhealthy = append(v.Unhealthy, node.ID)
		}
		if known && p.Leaving {
			v.Leaving = append(v.Leaving, node.ID)
		}
	}
	return v
}

// standing is how a node is doing, as far as votes and leases go.
type standing struct {
	raftstate.Node
	healthy bool
	// dead and steady say that it has been unhealthy, or healthy, for long.
	dead, steady bool
	leaving      bool
}

// fit says whether a node can be given a vote, a lease or the coordination.
func (s standing) fit() bool { return s.healthy && !s.unwilling() }

func (s standing) unwilling() bool { return s.leaving || s.Draining || s.Retiring }

func (o *office) standings(now time.Time) []standing {
	standings := make([]standing, len(o.nodes))
	for i, node := range o.nodes {
		s := standing{Node: node, healthy: o.healthy(node.ID, now), dead: now.Sub(o.since) > o.timing.steady()}
		if p, known := o.presences[node.ID]; known {
			s.dead = s.dead && now.Sub(p.current) > o.timing.steady()
			s.steady = s.healthy && now.Sub(p.steadySince) > o.timing.steady()
			s.leaving = p.Leaving
		}
		standings[i] = s
	}
	return standings
}
