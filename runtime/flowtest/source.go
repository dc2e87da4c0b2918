package flowtest

import (
	"context"
	"sync"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

// script makes the sources take turns, so that data enters in the order of the given blocks.
type script struct {
	mu sync.Mutex
	// acts holds the turns of the engine's later runs, and turns what each source has to emit in this one.
	acts  []map[graph.Address][]*turn
	turns map[graph.Address][]*turn
}

// turn is consecutive given blocks at one place. They are one transaction, so that a queue with
// an order sees them together.
type turn struct {
	given       []config.Given
	after, done chan struct{}
}

// newScript gives each turn a run of its own if oneByOne is set, so that it is over before the next begins.
func newScript(all []config.Given, entries map[graph.Address]graph.Address, oneByOne bool) *script {
	s, last := &script{}, &turn{done: make(chan struct{})}
	close(last.done)
	for i, g := range all {
		if i == 0 || g.Processor != all[i-1].Processor {
			last = &turn{after: last.done, done: make(chan struct{})}
			if i == 0 || oneByOne {
				s.acts = append(s.acts, map[graph.Address][]*turn{})
			}
			act := s.acts[len(s.acts)-1]
			act[entries[g.Processor]] = append(act[entries[g.Processor]], last)
		}
		last.given = append(last.given, g)
	}
	return s
}

// nextAct comes before each run of the engine.
func (s *script) nextAct() (moreToCome bool) {
	if len(s.acts) > 0 {
		s.turns, s.acts = s.acts[0], s.acts[1:]
	}
	return len(s.acts) > 0
}

func (s *script) take(source graph.Address) []*turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.turns, source)
	return s.turns[source]
}

// source emits what the test gives at one place.
type source struct {
	*rig
	address graph.Address
}

func (s source) Poll(ctx context.Context, in component.Intake) error {
	for _, next := range s.script.take(s.address) {
		select {
		case <-next.after:
		case <-s.aborted.Done():
		case <-ctx.Done():
		}
		err := <-in.Submit(ctx, next.emit)
		if close(next.done); err != nil {
			s.abort(err)
		}
	}
	return nil
}

func (t *turn) emit(session component.SourceSession) error {
	for _, g := range t.given {
		arrival := component.Arrival{Content: component.Bytes(g.Content)}
		for name, text := range g.Attributes {
			arrival.Attrs = arrival.Attrs.With(name, text)
		}
		var err error
		if g.Records != nil {
			arrival.Content, err = recordContent(session.NewContent(), g.Records)
		}
		if err == nil {
			err = session.Receive(arrival)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func recordContent(to component.ContentWriter, objects []*value.Object) (component.Content, error) {
	var builder record.Builder
	for _, object := range objects {
		fields := make([]value.Field, len(object.Keys))
		for i, name := range object.Keys {
			fields[i].Name = name
		}
		builder.Begin(record.NewShape(fields, record.Origin{}), 0)
		for _, v := range object.Values {
			if err := builder.AddValue(v); err != nil {
				return component.Content{}, err
			}
		}
		builder.End(nil)
	}
	if err := to.WriteRecords(builder.Batch()); err != nil {
		return component.Content{}, err
	}
	return to.Finish()
}
