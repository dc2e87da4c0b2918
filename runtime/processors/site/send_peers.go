package site

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	// maxIdle stays under the receiver's idleTimeout.
	maxIdle = idleTimeout / 2
	// An address that has failed is passed over for restFactor times as long as finding that out took.
	restFactor   = 10
	shortestRest = time.Second
	longestRest  = 2 * time.Minute
)

// connection is a link to a receiver that has said who it is.
type connection struct {
	link
	welcome
	address   string
	idleSince time.Time
}

// peers holds a sender's idle connections, and knows which addresses have failed.
type peers struct {
	addresses []string
	tls       *tls.Config
	hello     hello

	mu        sync.Mutex
	next      int
	idle      []*connection
	restUntil map[string]time.Time
	closed    bool
}

func newPeers(addresses []string, secured *tls.Config, own hello) *peers {
	return &peers{addresses: addresses, tls: secured, hello: own, restUntil: map[string]time.Time{}}
}

// inTurn returns the addresses that are worth trying first, starting with the next one, and the others.
func (p *peers) inTurn() (sound, resting []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, address := range p.addresses {
		if time.Now().Before(p.restUntil[address]) {
			resting = append(resting, address)
		} else {
			sound = append(sound, address)
		}
	}
	if p.next++; len(sound) > 0 {
		first := p.next % len(sound)
		sound = slices.Concat(sound[first:], sound[:first])
	}
	return sound, resting
}

// noteFailure reports whether the address worked until now.
func (p *peers) noteFailure(address string, took time.Duration) (isNew bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, known := p.restUntil[address]
	p.restUntil[address] = time.Now().Add(min(max(restFactor*took, shortestRest), longestRest))
	return !known
}

// keep takes back a connection that is between two exchanges.
func (p *peers) keep(c *connection) {
	c.rest()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.restUntil, c.address)
	if c.idleSince = time.Now(); p.closed {
		c.close()
	} else {
		p.idle = append(p.idle, c)
	}
}

// reuse returns an idle connection, which the receiver may have closed, or nil.
func (p *peers) reuse(address string) *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 && time.Since(p.idle[0].idleSince) > maxIdle {
		p.idle[0].close()
		p.idle = p.idle[1:]
	}
	at := slices.IndexFunc(p.idle, func(c *connection) bool { return c.address == address })
	if at < 0 {
		return nil
	}
	c := p.idle[at]
	p.idle = slices.Delete(p.idle, at, at+1)
	return c
}

func (p *peers) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.close()
	}
	p.idle, p.closed = nil, true
}

func (p *peers) dial(ctx context.Context, address string) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn, err := (&tls.Dialer{Config: p.tls}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, explain(err)
	}
	c := &connection{link: link{conn: conn}, address: address}
	inTime := context.AfterFunc(ctx, c.close)
	if err = c.greet(p.hello); !inTime() {
		err = ctx.Err()
	}
	if err != nil {
		c.close()
		return nil, explain(err)
	}
	return c, nil
}

func (c *connection) greet(own hello) error {
	if err := c.exchangeVersions(); err != nil {
		return err
	}
	if err := c.ask(kindHello, own, kindWelcome, &c.welcome, handshakeTimeout); err != nil {
		return err
	}
	if !isName(c.Identity) {
		return malformed("it has no identity")
	}
	return nil
}

func (c *connection) ask(k kind, message any, wanted kind, answer any, wait time.Duration) error {
	if err := c.say(k, message); err != nil {
		return err
	}
	return c.await(wanted, answer, wait)
}

var errSilent = errors.New("it does not answer in time")

// explain puts an error of the network in words that stay the same from one attempt to the next.
func explain(err error) error {
	failure, isNetwork := errors.AsType[*net.OpError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	timeout, isTimeout := errors.AsType[net.Error](err)
	switch {
	case notTLS:
		return errors.New("what listens there is not a receive_weir")
	case isNetwork && failure.Op == "remote error":
		return fmt.Errorf("it refuses the token, or is not a receive_weir (%w)", failure.Err)
	case isTimeout && timeout.Timeout():
		return errSilent
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it closed the connection")
	case isNetwork:
		return failure.Err
	}
	return err
}
