package engine

import (
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/runtime/record"
)

// stage is a processor as the engine runs it.
type stage struct {
	*graph.Processor
	engine         *Engine
	spec           *schema.Spec
	instance       any
	reader, writer record.Format
	log            zerolog.Logger
	// failureLog is sampled, since a bad file can fail a million times.
	failureLog zerolog.Logger

	owner   flowfile.Owner
	inbound *inbound
	ports   []*port
	failure *port // also where the processor has no such relationship

	cycle *cycle
	// patience is how long a single run waits for the failures that loop back to this stage.
	patience time.Duration

	fused bool
	// streamed marks a fused RecordStep that takes records from a RecordStep as they come.
	streamed bool
	// head starts the transactions that this stage runs in; slot is its place in them.
	head *stage
	slot int
	// These are set on a head. Chain lists it and its fused stages, producers first.
	chain  []*stage
	gate   gate
	runner *runner

	meter meter
}

// port is a relationship with the stages that read it.
type port struct {
	graph.Output
	targets []*stage
	// looping lists those through which a failure comes round again.
	looping []*stage
}

// portIndex finds a relationship. An unknown one is a fault of the processor, and fails
// its FlowFile as any panic does.
func (s *stage) portIndex(relationship string) int {
	for i, p := range s.ports {
		if p.Name == relationship {
			return i
		}
	}
	panic(fmt.Sprintf("%s has no relationship %q", s.Type, relationship))
}

func (s *stage) port(relationship string) *port { return s.ports[s.portIndex(relationship)] }

// keepsDeadLetters reports whether failures are kept, whoever else reads them.
func (s *stage) keepsDeadLetters() bool {
	return s.DeadLetter || len(s.failure.targets) == 0 && !s.failure.Dropped
}

// backoff returns the pause after the given number of failed attempts.
func (s *stage) backoff(failures int) time.Duration {
	pause := s.Retry.Backoff
	for ; failures > 1 && pause > 0 && pause < s.Retry.MaxBackoff; failures-- {
		pause *= 2
	}
	return min(pause, s.Retry.MaxBackoff)
}

// The namespaces of an owner's state.
const (
	stateOwn    = "p" // the processor's own
	stateIntent = "i"
	stateTick   = "t"
)
