package cluster

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/weir/weir/raftstate"
)

var errNoCoordinator = errors.New("there is no coordinator")

// pulse is what a node tells the coordinator of a term. The package's comment has the protocol.
type pulse struct {
	Term    uint64            `json:"term"`
	Contact raftstate.Contact `json:"contact"`
	Applied uint64            `json:"applied"`
	Leaving bool              `json:"leaving,omitempty"`
	// Echo is the last stamp that the node got in this term, or 0.
	Echo time.Duration `json:"echo,omitempty"`
	// Quiet is the time since it last got one of an earlier term, or since it started.
	Quiet time.Duration `json:"quiet"`
}

type answer struct {
	// Stamp is the time since the coordinator took office.
	Stamp time.Duration `json:"stamp"`
	// Permit is how long the node may act on its leases, once it has applied LeasesMoved.
	Permit      time.Duration `json:"permit,omitempty"`
	LeasesMoved uint64        `json:"leases_moved"`
	View        view          `json:"view"`
}

// stamps is what a node remembers of the stamps that it got, or gave as coordinator.
type stamps struct {
	term uint64
	last time.Duration
	// received is when last arrived, and earlier when the last one of an earlier term did.
	received, earlier time.Time
}

func (s *stamps) record(term uint64, stamp time.Duration, now time.Time) {
	if term > s.term {
		s.term, s.earlier = term, s.received
	}
	if term == s.term {
		s.last, s.received = stamp, now
	}
}

// report returns the stamp to echo in term, and when the last one of an earlier term arrived.
func (s *stamps) report(term uint64) (echo time.Duration, quietSince time.Time) {
	if term == s.term {
		return s.last, s.earlier
	}
	return 0, s.received
}

func (n *Node) sendPulses() {
	var greeting atomic.Bool
	for heard := (time.Time{}); ; {
		changed, leaderChanged, poke := n.state.Changed(), n.state.LeaderChanged(), n.poke.Wait()
		var next <-chan time.Time
		if !n.state.Alone() {
			began, pause := time.Now(), n.timing.pulse()
			ctx, cancel := raftstate.Until(n.life, leaderChanged)
			err := n.sendPulse(ctx)
			cancel()
			n.checkRemoval(err)
			if err == nil {
				heard = began
			} else if time.Since(heard) > 2*n.timing.timeout() && greeting.CompareAndSwap(false, true) {
				n.tasks.Go(func() { defer greeting.Store(false); n.greetSomeone() })
			}
			if (err == nil || statusOf(err) != 0) && n.permitLeft() < n.timing.leaseTime()/2 {
				pause /= 5 // a new coordinator needs two rounds to give permits
			}
			next = time.After(pause - time.Since(began))
		}
		select {
		case <-next:
		case <-changed:
		case <-leaderChanged:
		case <-poke:
		case <-n.removed:
			return
		case <-n.life.Done():
			return
		}
	}
}

func (n *Node) sendPulse(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*n.timing.timeout())
	defer cancel()
	p := pulse{Contact: n.contact, Applied: n.state.Applied(), Leaving: n.leaving.Load()}

	n.mu.Lock() // the term is read after every stamp that is reported
	coordinator, term := n.state.Leader()
	echo, quietSince := n.stamps.report(term)
	n.mu.Unlock()
	sent := time.Now()
	p.Term, p.Echo, p.Quiet = term, echo, sent.Sub(quietSince)

	var a answer
	switch coordinator {
	case "":
		return errNoCoordinator
	case n.state.ID():
		a, err = n.answerPulse(ctx, n.self(), p)
	default:
		err = call(ctx, n.transport, coordinator, pulsePath, p, &a)
	}
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stamps.record(term, a.Stamp, time.Now())
	n.view = a.View
	n.view.until = sent.Add(n.timing.leaseTime())
	if a.Permit > 0 && n.synced.Load() && n.state.LeasesMoved() >= a.LeasesMoved {
		n.extendPermit(sent.Add(a.Permit))
	}
	return nil
}

func (n *Node) answerPulse(_ context.Context, from peer, p pulse) (answer, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	now, o := time.Now(), n.office // the time is read before the term is checked
	if o == nil || o.term != p.Term || !n.state.Leads(o.term) {
		return answer{}, &callError{http.StatusConflict, "this node is not the coordinator of that term"}
	}
	n.addresses.confirm(from.id, p.Contact.Address)
	if o.hear(from.id, p, n.state.Applied(), now) {
		n.review.Notify()
	}
	a := answer{Stamp: o.stamp(now), View: o.view(now), LeasesMoved: n.state.LeasesMoved()}
	n.stamps.record(o.term, a.Stamp, now)
	if !o.revoking[from.id] {
		a.Permit = o.permit(n.state.Servers(), now)
	}
	return a, nil
}
