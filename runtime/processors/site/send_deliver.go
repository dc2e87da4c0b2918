package site

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/weir/weir/runtime/component"
)

const (
	// answerTimeout leaves time for a slow line to empty, and for the receiver to run its flow on the batch.
	answerTimeout = 5 * time.Minute
	lastWordWait  = 100 * time.Millisecond
)

func (s *sender) Deliver(ctx context.Context, d component.Delivery, batch []*component.FlowFile) (err error) {
	earlier := &pin{}
	if d.Intent() == nil {
		earlier.Lane = s.lanes.take()
	} else if err := json.Unmarshal(d.Intent(), earlier); err != nil {
		return fmt.Errorf("the note of a batch in doubt cannot be read: %w", err)
	} else if earlier.Kept { // and its lane may be another's by now
		earlier.settle(d, batch, nil)
		return nil
	}
	defer func() {
		if err == nil || d.Intent() == nil {
			s.lanes.free(earlier.Lane)
		}
	}()
	if d.Intent() != nil {
		if err := s.resolve(ctx, d, batch, earlier); !errors.Is(err, errAbsent) {
			return err
		}
	}
	// A batch keeps its lane, as others from before a restart may still be in doubt on theirs.
	err = s.send(ctx, d, batch, earlier.Lane)
	if _, nobody := errors.AsType[nobodyError](err); nobody && d.Intent() != nil {
		d.Fail(batch[0], err) // which ends the intent, as nothing is in doubt any more
		return nil
	}
	return err
}

// nobodyError says that no receiver has taken the batch, and what was wrong with each.
type nobodyError []string

func (e nobodyError) Error() string { return "cannot send to " + strings.Join(e, "; nor to ") }

// passed is the error of a receiver that certainly keeps nothing, so that another can be tried.
type passed struct{ error }

// send tries the sound addresses, then waits for room at the full ones, then tries the rest.
func (s *sender) send(ctx context.Context, d component.Delivery, batch []*component.FlowFile, lane int) error {
	type try struct {
		address string
		wait    bool
	}
	sound, resting := s.peers.inTurn()
	var tries []try
	for _, address := range sound {
		tries = append(tries, try{address, len(sound) == 1})
	}
	troubles, news := map[string]error{}, []string{}
	for ctx.Err() == nil && len(tries)+len(resting) > 0 {
		if len(tries) == 0 {
			tries, resting = []try{{resting[0], true}}, resting[1:]
		}
		next, start := tries[0], time.Now()
		tries = tries[1:]
		err := s.sendTo(ctx, d, batch, next.address, offer{ticket{lane, rand.Text()}, next.wait})
		failure, isPassed := errors.AsType[passed](err)
		if !isPassed {
			for _, trouble := range news {
				s.log.Warn().Msg(trouble)
			}
			return err
		}
		troubles[next.address] = explain(failure.error)
		if !isFull(failure.error) {
			if s.peers.noteFailure(next.address, time.Since(start)) {
				news = append(news, fmt.Sprintf("%s is passed over: %v", next.address, troubles[next.address]))
			}
		} else if !next.wait {
			tries = append(tries, try{next.address, true})
		}
	}
	if ctx.Err() != nil {
		return component.Unavailable(ctx.Err())
	}
	var all nobodyError
	for _, address := range s.config.Addresses {
		all = append(all, fmt.Sprintf("%s: %v", address, troubles[address]))
	}
	return component.Unavailable(all)
}

func isFull(err error) bool {
	declined, ok := errors.AsType[*decline](err)
	return ok && declined.Full
}

func (s *sender) sendTo(ctx context.Context, d component.Delivery, batch []*component.FlowFile, address string, o offer) error {
	c, err := s.offer(ctx, address, o)
	if err != nil {
		return passed{err}
	}
	defer context.AfterFunc(ctx, c.close)()
	p, err := s.stage(c, d, batch)
	if err == nil {
		p.ticket = o.ticket
		err = p.save(d)
	}
	if err != nil {
		c.close()
		return err
	}
	if err := c.ask(kindCommit, nil, kindKept, nil, answerTimeout); err != nil {
		c.close()
		return component.Unavailable(fmt.Errorf("%s has not confirmed a batch, and will be asked about it: %w", address, explain(err)))
	}
	return s.conclude(c, d, batch, p)
}

// offer returns a connection on which the receiver has said to proceed.
func (s *sender) offer(ctx context.Context, address string, o offer) (c *connection, err error) {
	c = s.peers.reuse(address)
	for fresh := c == nil; ; fresh = true {
		if fresh {
			if c, err = s.peers.dial(ctx, address); err != nil {
				return nil, err
			}
		}
		stop := context.AfterFunc(ctx, c.close)
		err = c.ask(kindOffer, o, kindProceed, nil, roomWait+handshakeTimeout)
		if stop(); err == nil {
			return c, nil
		}
		if isFull(err) && !o.Wait {
			s.peers.keep(c)
			return nil, err
		}
		c.close() // also after a long wait for room: a load balancer may have another node for the next
		if fresh || isFull(err) {
			return nil, err
		}
	}
}

// stage sends FlowFiles from the head of the batch, and returns what a commit would do with them.
func (s *sender) stage(c *connection, d component.Delivery, batch []*component.FlowFile) (*pin, error) {
	out := packer{to: &c.link, terms: c.terms, input: d, limit: s.budget.limit()}
	if err := out.pack(batch); err != nil {
		return nil, err
	}
	var answer ready
	err := c.flush()
	if err == nil {
		err = c.await(kindReady, &answer, answerTimeout)
	} else if declined, saidWhy := errors.AsType[*decline](c.await(kindReady, nil, lastWordWait)); saidWhy {
		err = declined
	}
	if err != nil {
		s.budget.broke(out.load)
		return nil, passed{err}
	}
	s.budget.held()
	for at, reason := range answer.Refused {
		if at < 0 || at >= len(out.sent) {
			return nil, passed{malformed("it refuses a FlowFile that was never sent")}
		}
		out.failed[out.sent[at]] = fmt.Errorf("%s refuses the FlowFile: %.*s", c.address, maxReasonText, reason)
	}
	return &pin{Receiver: c.Identity, Address: c.address, Count: out.count, causes: out.failed}, nil
}

// conclude follows the news that a batch is kept. Only once that is on disk here may its marker go.
func (s *sender) conclude(c *connection, d component.Delivery, batch []*component.FlowFile, p *pin) error {
	p.Kept, p.Address = true, c.address
	if err := p.save(d); err != nil {
		c.close()
		return err
	}
	if c.say(kindRelease, nil) == nil {
		s.peers.keep(c)
	} else {
		c.close()
	}
	p.settle(d, batch, nil)
	return nil
}
