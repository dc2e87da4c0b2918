package engine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/provenance"
	"github.com/weir/weir/repos/wire"
	"github.com/weir/weir/runtime/engine/stored"
)

// A transfer between nodes is exactly once. Pages leave an outlet in the order of their
// sequences, and the receiver commits the last sequence with the data, so it knows a
// repeat. Before a page is first sent it is pinned: the outlet's state says that pages up
// to this one may have arrived. Only pages behind the pin can go to another node instead.

const (
	shortestTransferPause = 20 * time.Millisecond
	longestTransferPause  = time.Second
	// transferPatience is how long a transfer may fail before the operator hears of it.
	transferPatience = 5 * time.Second
	// fullDiskPause is how long a node is passed over after it has said that its disk is full.
	fullDiskPause = 10 * time.Second
)

// transferBatch is small enough for several to be under way within a default queue's limits.
var transferBatch = batchLimit{count: 8 * stored.PageFlowFiles, size: 32 << 20, memory: 4 << 20}

// outlet holds what is on its way from a processor to the same processor on another node.
type outlet struct {
	node         string
	queued, dead *flowfile.Queue
	shipper      atomic.Pointer[shipper]
	// fullAt is when the node last said that its disk is full, or nil.
	fullAt atomic.Pointer[time.Time]
}

func (o *outlet) leadsToFullDisk() bool {
	at := o.fullAt.Load()
	return at != nil && time.Since(*at) < fullDiskPause
}

func newOutlet(store *repos.Store, node string, owner flowfile.Owner) *outlet {
	return &outlet{
		node:   node,
		queued: store.Queue(flowfile.QueueID{Owner: owner, Lane: laneArrived}), dead: store.Queue(flowfile.QueueID{Owner: owner, Lane: laneDead}),
	}
}

func (o *outlet) lane(dead bool) *flowfile.Queue {
	if dead {
		return o.dead
	}
	return o.queued
}

// outlet returns a processor's outlet to a node, which it makes if there is none.
func (e *Engine) outlet(res *resident, node string) (*outlet, error) {
	e.registry.Lock()
	defer e.registry.Unlock()
	outlets := res.inbound.allOutlets()
	if at := slices.IndexFunc(outlets, func(o *outlet) bool { return o.node == node }); at >= 0 {
		return outlets[at], nil
	}
	name := e.ownerName(res.id) + outletSeparator + node
	owners, err := e.store.Owners(name)
	if err != nil {
		return nil, err
	}
	o := newOutlet(e.store, node, owners[name])
	e.startShipper(res, o)
	res.inbound.addOutlet(o)
	return o, nil
}

// shipper empties an outlet.
type shipper struct {
	handler
	outlet *outlet
	// interrupt ends the call that is under way.
	interrupt atomic.Pointer[context.CancelFunc]

	failingSince, notBefore time.Time
	pause                   time.Duration
}

func (e *Engine) startShipper(res *resident, o *outlet) {
	s := &shipper{handler: e.newHandler(res, ""), outlet: o}
	s.runner = e.newErrand(s.stage)
	s.stage.runner = s.runner
	o.shipper.Store(s)
	o.dead.Watch(s.wake)
	o.queued.Watch(func() {
		s.wake()
		for _, producer := range e.layout.Load().producers[res.inbound.arrived] {
			producer.wakeIfHeldBack()
		}
	})
	s.runErrand(s.work)
}

// reconsider follows a change in the cluster. A call to a node that has gone silent would
// hold up what could go elsewhere.
func (s *shipper) reconsider(at *Placement) {
	if interrupt := s.interrupt.Load(); interrupt != nil {
		if peer, _ := at.peer(s.outlet.node); !peer.Healthy {
			(*interrupt)()
		}
	}
	s.wake()
}

func (s *shipper) work() (next time.Time) {
	var err error
	for _, dead := range []bool{false, true} {
		if waiting, _ := s.outlet.lane(dead).Totals(); waiting.Pages > 0 {
			err = errors.Join(err, s.ship(dead))
		}
	}
	if err == nil {
		s.failingSince, s.pause = time.Time{}, 0
		s.stage.meter.setTransferProblem(s.outlet.node, "")
		return time.Time{} // a commit that leaves more has woken it already
	}
	if errors.Is(err, errNotYet) {
		return s.notBefore
	}
	s.pause = min(max(2*s.pause, shortestTransferPause), longestTransferPause)
	s.notBefore = time.Now().Add(s.pause)
	if s.failingSince.IsZero() {
		s.failingSince = time.Now()
	} else if time.Since(s.failingSince) > transferPatience {
		problem := fmt.Sprintf("FlowFiles wait for the node %s: %s", s.outlet.node, s.engine.describe(err))
		if s.stage.meter.setTransferProblem(s.outlet.node, problem) == "" {
			log := s.engine.logger(order{resident: s.stage.resident, address: s.stage.Address})
			log.Warn().Msg(problem)
		}
	}
	return s.notBefore
}

var errNotYet = errors.New("it is pausing after a failure")

// ship sends one batch of a lane.
func (s *shipper) ship(dead bool) error {
	l, q := s.engine.layout.Load(), s.outlet.lane(dead)
	if address := s.stage.logAddress.Load(); address != nil {
		s.stage.Address = *address
	} else {
		s.stage.Address = l.Graph.AddressOf(s.stage.id)
	}
	pin, err := s.pin(q)
	if err != nil {
		return err
	}
	_, isMember := l.Placement.peer(s.outlet.node)
	wanted := slices.Contains(l.routerOf(s.stage.resident, dead).nodes, s.outlet.node)
	if !wanted || s.outlet.leadsToFullDisk() {
		// A node that was removed by force will never say what it has received.
		err := s.redeal(q, dead, func(page *flowfile.Page) bool { return isMember && page.Sequence() <= pin })
		if waiting, _ := q.Totals(); err != nil || waiting.Pages == 0 || !isMember {
			return err
		}
	}
	if time.Now().Before(s.notBefore) {
		return errNotYet
	}
	ctx, cancel := context.WithCancel(s.working)
	defer cancel()
	s.interrupt.Store(&cancel)
	c := Consignment{Project: s.engine.project, ID: s.stage.id, Dead: dead, Node: l.Placement.Self, Store: s.engine.store.ID(), Outlet: uint64(q.ID.Owner)}
	welcome, err := s.engine.options.Transport.Ask(ctx, s.outlet.node, c)
	if err != nil {
		return err
	}
	pages, err := take(q, transferBatch, func(page *flowfile.Page) flowfile.Choice {
		if page.Sequence() <= pin || wanted && welcome.HasRoom {
			return flowfile.Take
		}
		return flowfile.Stop
	})
	if len(pages) == 0 && err == nil && welcome.DiskFull {
		s.outlet.fullAt.Store(new(time.Now()))
		return errors.New("its disk is nearly full")
	} else if len(pages) == 0 {
		s.wake() // the receiver has waited for room, and will again
		return err
	}
	b := &batch{pages: pages}
	defer b.release()
	if last := pages[len(pages)-1].Sequence(); last > pin {
		if err := s.setPin(q, last); err != nil {
			return err
		}
	}
	return s.send(ctx, c, b, welcome.Received)
}

func (s *shipper) pin(q *flowfile.Queue) (uint64, error) {
	value, err := s.engine.store.State(q.ID.Owner, pinKey(q))
	in := wire.Reader{Rest: value}
	return in.Uint(), err
}

func (s *shipper) setPin(q *flowfile.Queue, sequence uint64) error {
	tx := s.engine.store.Begin()
	tx.SetState(q.ID.Owner, pinKey(q), wire.AppendUint(nil, sequence))
	return tx.Commit()
}

func pinKey(q *flowfile.Queue) string { return stateIntent + string(rune(q.ID.Lane)) }

// send transfers the pages that the receiver lacks, and then removes them all.
func (s *shipper) send(ctx context.Context, c Consignment, b *batch, received uint64) error {
	missing := slices.DeleteFunc(slices.Clone(b.pages), func(page *flowfile.Page) bool { return page.Sequence() <= received })
	var damaged *flowfile.Page
	var err, damage error
	if len(missing) > 0 {
		err = s.engine.options.Transport.Send(ctx, s.outlet.node, c, func(w io.Writer) error {
			out := bufio.NewWriter(w)
			for _, page := range missing {
				if err := stored.Ship(out, s.engine.store, page); err != nil {
					if errors.Is(err, wire.ErrDamaged) {
						damaged, damage = page, err
					}
					return err
				}
			}
			return nil
		})
	}
	if err != nil && damaged == nil {
		return err
	}
	t := s.begin()
	t.tx.UseReserve()
	if damaged != nil {
		t.setAside(damaged, damage)
		return t.commit(nil)
	}
	to := "weir-node://" + s.outlet.node
	for _, page := range b.pages {
		if files := t.readPage(page); files != nil {
			t.tx.Remove(page)
			t.forfeit(page.Holds...)
			for _, f := range files {
				t.frames[0].note(provenance.Send, f, "", to)
			}
		}
	}
	return t.commit(nil)
}
