package engine

import (
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine/stored"
)

// door is a listener's component.Inbox. It stays open while the chain behind it is
// replaced. Arrivals gather while one transaction commits, and share the next.
type door struct {
	listener component.Listener
	runner   atomic.Pointer[runner]
	serving  phase
	served   chan struct{}

	// accepting is held for reading while an offer is made, so that offers can be closed.
	accepting sync.RWMutex
	closed    bool
	offers    chan *offer
}

type offer struct {
	component.Parcel
	single [1]component.Arrival // spares Accept an allocation
	staged *repos.Tx            // holds the content that did not fit in memory
	result chan error
}

func (p *part) listen() error {
	listener := p.instance.(component.Listener)
	err := listener.Listen()
	if err == nil {
		p.door = &door{listener: listener, served: make(chan struct{}), offers: make(chan *offer, stored.PageFlowFiles)}
	}
	return err
}

// rivals returns those of the parts that listen on the same port.
func (p *part) rivals(parts []*part) []*part {
	return slices.DeleteFunc(slices.Clone(parts), func(other *part) bool {
		return other.door == nil || other.port() != p.port() || p.port() == "0"
	})
}

func (p *part) port() (port string) {
	if bound, ok := p.instance.(component.Bound); ok {
		_, port, _ = net.SplitHostPort(bound.Address())
	}
	return port
}

// open puts a chain behind the door, and starts to serve if it is the first.
func (d *door) open(r *runner) {
	if d.runner.Swap(r) != nil {
		return
	}
	e := r.engine
	d.serving = newPhase(e.intake)
	e.activity.begin()
	e.running.Go(func() {
		defer e.activity.end()
		err := d.listener.Serve(d.serving, d)
		d.accepting.Lock()
		d.closed = true
		close(d.offers)
		d.accepting.Unlock()
		close(d.served)
		if err != nil {
			d.runner.Load().stage.report(err)
			go e.keepUp()
		}
	})
}

// shut returns once the calls that were begun have their answers.
func (d *door) shut() {
	d.serving.end()
	<-d.served
}

func (d *door) isShut() bool { return isClosed(d.served) }

func (d *door) Accept(build func(component.ContentWriter) (component.Arrival, error)) error {
	return d.offerIfRoom(func(o *offer) (err error) {
		o.single[0], err = build(stored.NewWriter(o.staged))
		o.Arrivals = o.single[:]
		return err
	})
}

func (d *door) AcceptParcel(build func(component.ContentWriter) (component.Parcel, error)) error {
	return d.offerIfRoom(func(o *offer) (err error) {
		o.Parcel, err = build(stored.NewWriter(o.staged))
		return err
	})
}

func (d *door) SetState(changes map[string][]byte) error {
	return d.offer(func(o *offer) error {
		o.State = changes
		return nil
	})
}

func (d *door) State() component.State { return ownState{d.runner.Load()} }

func (d *door) offerIfRoom(fill func(*offer) error) error {
	if d.runner.Load().gate.Load().closedBy() != "" {
		return component.ErrBackPressure
	}
	return d.offer(fill)
}

func (d *door) offer(fill func(*offer) error) error {
	o := &offer{staged: d.runner.Load().engine.store.Begin(), result: make(chan error, 1)}
	defer o.staged.Abort()
	if err := fill(o); err != nil {
		return err
	}
	d.accepting.RLock()
	if d.closed {
		o.result <- component.Unavailable(ErrStopping)
	} else {
		d.offers <- o
	}
	d.accepting.RUnlock()
	return <-o.result
}

// commitOffers runs until the chain is halted or the door has shut. A stop of the engine
// does not end it, as the door may still be answering.
func (r *runner) commitOffers(d *door) {
	var group []*offer
	for {
		select {
		case <-r.halted:
			return
		case first, open := <-d.offers:
			if !open {
				return
			}
			group = append(group[:0], first)
		}
		for range len(d.offers) {
			group = append(group, <-d.offers)
		}
		err := r.commitGroup(group)
		r.stage.report(err)
		for _, o := range group {
			o.result <- err
		}
		clear(group)
	}
}

func (r *runner) commitGroup(group []*offer) error {
	t := r.begin()
	s := t.sourceSession()
	for _, o := range group {
		t.tx.Adopt(o.staged)
		for i := 0; i < len(o.Arrivals) && t.err == nil; i++ {
			t.check(s.Receive(o.Arrivals[i]))
		}
		for key, value := range o.State {
			s.SetState(key, value)
		}
	}
	s.flush()
	return t.commit(nil)
}
