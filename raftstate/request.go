package raftstate

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
)

// keptProposers is far more processes than can have a command under way at one time.
const keptProposers = 512

// request names a command, so that it is applied once however often it is sent.
type request struct {
	// Proposer is random for each run of a member, and Number counts within it.
	Proposer string `json:"proposer"`
	Number   uint64 `json:"number"`
	// Floor is the lowest number that the proposer still waits for. A command that it has
	// given up on is therefore never applied after one that it proposed later.
	Floor uint64 `json:"floor"`
}

// proposer is what the tables remember of the requests of one proposer.
type proposer struct {
	Floor    uint64              `json:"floor"`
	Outcomes map[uint64]*Refusal `json:"outcomes"`
	// Index is that of its last entry.
	Index uint64 `json:"index"`
}

// once calls apply unless the request has been seen, and returns its first outcome.
func (t *tables) once(r *request, apply func() error) *Refusal {
	if r == nil {
		return refusalOf(apply())
	}
	before := t.Proposers[r.Proposer]
	if outcome, seen := before.Outcomes[r.Number]; seen {
		return outcome
	}
	if r.Number < before.Floor {
		return &Refusal{Message: "its proposer has given the command up"}
	}
	outcome := refusalOf(apply())
	after := proposer{max(before.Floor, r.Floor), map[uint64]*Refusal{r.Number: outcome}, t.Index}
	for number, outcome := range before.Outcomes {
		if number >= after.Floor {
			after.Outcomes[number] = outcome
		}
	}
	if t.Proposers[r.Proposer] = after; len(t.Proposers) > keptProposers {
		delete(t.Proposers, slices.MinFunc(slices.Collect(maps.Keys(t.Proposers)), func(a, b string) int {
			return cmp.Compare(t.Proposers[a].Index, t.Proposers[b].Index)
		}))
	}
	return outcome
}

// requests numbers the commands of this run of a member.
type requests struct {
	mu       sync.Mutex
	proposer string
	last     uint64
	open     []uint64 // ascending
}

func (r *requests) begin() *request {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.proposer == "" {
		r.proposer = rand.Text()
	}
	r.last++
	r.open = append(r.open, r.last)
	return &request{r.proposer, r.last, r.open[0]}
}

func (r *requests) end(done *request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = slices.DeleteFunc(r.open, func(number uint64) bool { return number == done.Number })
}
