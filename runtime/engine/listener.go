package engine

import (
	"context"
	"sync"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine/stored"
)

// inbox is a component.Inbox. Arrivals gather while one transaction commits, and share the next.
type inbox struct {
	*runner
	// open is held for reading while an offer is made, so that offers can be closed.
	open   sync.RWMutex
	closed bool
	offers chan *offer
}

type offer struct {
	arrival component.Arrival
	staged  *repos.Tx // holds the content that did not fit in memory
	result  chan error
}

func (r *runner) runListener(ctx context.Context, listener component.Listener) {
	in := &inbox{runner: r, offers: make(chan *offer, stored.PageFlowFiles)}
	var committing sync.WaitGroup
	committing.Go(in.commitLoop)
	if err := listener.Serve(ctx, in); err != nil {
		r.stage.report(err)
	}
	in.open.Lock()
	in.closed = true
	close(in.offers)
	in.open.Unlock()
	committing.Wait()
}

func (in *inbox) Accept(build func(component.ContentWriter) (component.Arrival, error)) (err error) {
	if in.stage.gate.closedBy() != "" {
		return component.ErrBackPressure
	}
	o := &offer{staged: in.engine.store.Begin(), result: make(chan error, 1)}
	defer o.staged.Abort()
	if o.arrival, err = build(stored.NewWriter(o.staged)); err != nil {
		return err
	}
	in.open.RLock()
	if in.closed {
		o.result <- component.Unavailable(errStopping)
	} else {
		in.offers <- o
	}
	in.open.RUnlock()
	return <-o.result
}

func (in *inbox) commitLoop() {
	var group []*offer
	for first := range in.offers {
		group = append(group[:0], first)
		for range len(in.offers) {
			group = append(group, <-in.offers)
		}
		err := in.commit(group)
		in.stage.report(err)
		for _, o := range group {
			o.result <- err
		}
		clear(group)
	}
}

func (in *inbox) commit(group []*offer) error {
	t := in.begin()
	s := t.sourceSession()
	for _, o := range group {
		t.tx.Adopt(o.staged)
		if s.Receive(o.arrival) != nil {
			break
		}
	}
	s.flush()
	return t.commit(nil)
}
