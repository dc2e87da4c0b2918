package raftstate

import (
	"slices"
	"sync"
)

// request names a command, so that it is applied once however often it is sent. A command that
// its member has given up on, or lost in a crash, is never applied after a later one of that member.
type request struct {
	Member string `json:"member"`
	// Run grows with each start of the member, and Number counts within it.
	Run    uint64 `json:"run"`
	Number uint64 `json:"number"`
	// Floor is the lowest number that the member still waits for.
	Floor uint64 `json:"floor"`
}

// proposer is what the tables remember of the requests of one member.
type proposer struct {
	Run      uint64              `json:"run"`
	Floor    uint64              `json:"floor"`
	Outcomes map[uint64]*Refusal `json:"outcomes"`
}

// once calls apply unless the request has been seen, and returns its first outcome.
func (t *tables) once(r *request, apply func() error) *Refusal {
	if r == nil {
		return refusalOf(apply())
	}
	before := t.Proposers[r.Member]
	if r.Run > before.Run {
		before = proposer{Run: r.Run}
	}
	if r.Run < before.Run || r.Number < before.Floor || t.Removed[r.Member] {
		return &Refusal{Message: "the node that sent the command has given it up, or has been removed"}
	}
	if outcome, seen := before.Outcomes[r.Number]; seen {
		return outcome
	}
	outcome := refusalOf(apply())
	after := proposer{r.Run, max(before.Floor, r.Floor), map[uint64]*Refusal{r.Number: outcome}}
	for number, outcome := range before.Outcomes {
		if number >= after.Floor {
			after.Outcomes[number] = outcome
		}
	}
	t.Proposers[r.Member] = after
	return outcome
}

// requests numbers the commands of one run of a member.
type requests struct {
	member string
	run    uint64

	mu   sync.Mutex
	last uint64
	open []uint64 // ascending
}

func (r *requests) begin() *request {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last++
	r.open = append(r.open, r.last)
	return &request{r.member, r.run, r.last, r.open[0]}
}

func (r *requests) end(done *request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = slices.DeleteFunc(r.open, func(number uint64) bool { return number == done.Number })
}
