package site

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// An address is called many times in search of one receiver, as a load balancer picks another
// node each time, and some of those may be down.
const (
	redials       = 16
	failedRedials = 3
)

// pin is a sender's intent: the one receiver that may have a batch.
type pin struct {
	ticket
	Receiver string `json:"receiver"`
	// Address is where the receiver was then.
	Address string `json:"address"`
	// Count is how many FlowFiles, from the head of the batch, it covers.
	Count int `json:"count"`
	// Failed holds the reasons of those that the receiver does not keep, by their place in the batch.
	Failed map[int]string `json:"failed,omitempty"`
	// Kept says that the receiver has confirmed the others.
	Kept bool `json:"kept,omitempty"`
	// Missed is since when other receivers have answered, and this one has not.
	Missed time.Time `json:"missed,omitzero"`

	// causes is Failed for the attempt that met them.
	causes map[int]error
}

func (p *pin) save(d component.Delivery) error {
	if p.Failed == nil {
		p.Failed = map[int]string{}
		for at, cause := range p.causes {
			p.Failed[at] = cause.Error()
		}
	}
	note, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return d.Intend(note)
}

// settle acts on a batch that is kept, or else given up for the reason in doubt.
func (p *pin) settle(d component.Delivery, batch []*component.FlowFile, doubt error) {
	uri := uriPrefix(p.Address)
	for at, f := range batch[:min(p.Count, len(batch))] {
		switch reason, failed := p.Failed[at]; {
		case p.causes[at] != nil:
			d.Fail(f, p.causes[at])
		case failed:
			d.Fail(f, errors.New(reason))
		case doubt != nil:
			d.Fail(f, doubt)
		default:
			d.Done(f, uri+f.ID.String())
		}
	}
}

// resolve finds out what became of a batch with an intent. It returns errAbsent if the batch
// is free to be sent anew.
func (s *sender) resolve(ctx context.Context, d component.Delivery, batch []*component.FlowFile, p *pin) error {
	c, othersAnswer, trouble := s.find(ctx, p)
	if ctx.Err() != nil && c == nil {
		return component.Unavailable(ctx.Err())
	} else if c == nil {
		return s.miss(d, batch, p, othersAnswer, trouble)
	}
	defer context.AfterFunc(ctx, c.close)()
	err := c.ask(kindInquire, p.ticket, kindKept, nil, answerTimeout)
	switch {
	case err == nil:
		return s.conclude(c, d, batch, p)
	case errors.Is(err, errAbsent):
		s.peers.keep(c)
		return err
	}
	c.close()
	return component.Unavailable(fmt.Errorf("%s has not said whether it has a batch: %w", c.address, explain(err)))
}

// find looks for a pin's receiver where it was, which an apply may have taken off the list, and at
// every address. If it fails, trouble is what it met at the first.
func (s *sender) find(ctx context.Context, p *pin) (_ *connection, othersAnswer bool, trouble error) {
	others := slices.DeleteFunc(slices.Clone(s.config.Addresses), func(address string) bool { return address == p.Address })
	for _, address := range append([]string{p.Address}, others...) {
		for calls, failures := 0, 0; calls < redials && failures < failedRedials; calls++ {
			c, err := s.peers.dial(ctx, address)
			switch {
			case errors.Is(err, errSilent):
				failures = failedRedials
			case err != nil:
				failures++
			case c.Identity == p.Receiver:
				return c, false, nil
			default:
				c.close()
				othersAnswer = othersAnswer || slices.Contains(s.config.Addresses, address)
				err = errors.New("another receiver answers there, or the same with a new data directory")
			}
			trouble = cmp.Or(trouble, err)
		}
	}
	return nil, othersAnswer, trouble
}

// miss waits for a receiver that was not found. Time counts only while the batch holds up others
// that could flow, so a sender that is offline gives up nothing.
func (s *sender) miss(d component.Delivery, batch []*component.FlowFile, p *pin, othersAnswer bool, trouble error) error {
	if othersAnswer == p.Missed.IsZero() {
		if p.Missed = (time.Time{}); othersAnswer {
			p.Missed = s.now()
		}
		if err := p.save(d); err != nil {
			return err
		}
	}
	lost := fmt.Sprintf("the receiver %s did not confirm a batch, and cannot be asked at %s: %v", p.Receiver, p.Address, trouble)
	switch deadline := p.Missed.Add(s.config.DoubtTimeout); {
	case !othersAnswer:
		return component.Unavailable(fmt.Errorf("%s; no other receiver answers either", lost))
	case s.now().Before(deadline):
		return component.Unavailable(fmt.Errorf("%s; unless it is back by %s (doubt_timeout), the batch goes to failure and the rest flows on",
			lost, deadline.UTC().Format(time.RFC3339)))
	}
	p.settle(d, batch, fmt.Errorf("%s; after %s it is given up, and the FlowFile may have been delivered", lost, schema.FormatDuration(s.config.DoubtTimeout)))
	return nil
}
