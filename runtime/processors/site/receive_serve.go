package site

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weir/weir/runtime/component"
)

const (
	maxConnections = 4096
	// maxBatches bounds the memory of the batches that are being read.
	maxBatches = 64

	handshakeTimeout = 10 * time.Second
	idleTimeout      = 2 * time.Minute
	acceptPause      = 100 * time.Millisecond
	longestRoomPause = 50 * time.Millisecond
	// stopGrace is how long a stopping receiver stays for a sender that may have pinned a batch to it.
	stopGrace = 10 * time.Second
)

func (r *receiver) Serve(ctx context.Context, in component.Inbox) error {
	r.log.Info().Str("url", uriPrefix(r.port.Addr().String())).Str("identity", r.identity).Msg("listening")
	markers, connections := newMarkers(in), make(chan struct{}, maxConnections)
	report := func(err error) {
		if err != nil {
			r.log.Warn().Msg("cannot delete markers that are no longer needed: " + err.Error())
		}
	}
	ctx, stop := context.WithCancel(ctx)
	var serving sync.WaitGroup
	defer func() {
		stop()
		serving.Wait()
		report(markers.forget())
	}()
	serving.Go(func() { markers.tidy(ctx, r.config.ForgetAfter, report) })
	context.AfterFunc(ctx, func() { _ = r.port.Close() })
	for {
		conn, err := r.port.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return nil
		case err != nil: // such as running out of descriptors, which passes
			r.complaints.Warn().Msg("cannot take a connection: " + err.Error())
			time.Sleep(acceptPause)
		case !tryAcquire(connections):
			r.complaints.Warn().Msgf("a sender is turned away, as %d connections are open", maxConnections)
			_ = conn.Close()
		default:
			serving.Go(func() {
				defer func() { <-connections }()
				(&visit{receiver: r, in: in, markers: markers, raw: conn, host: hostOf(conn)}).serve(ctx)
			})
		}
	}
}

func tryAcquire(places chan struct{}) bool {
	select {
	case places <- struct{}{}:
		return true
	default:
		return false
	}
}

func hostOf(conn net.Conn) string {
	host, _, _ := net.SplitHostPort(conn.RemoteAddr().String()) // a TCP address has a port
	return host
}

// visit is one sender's connection.
type visit struct {
	*receiver
	in      component.Inbox
	markers *markers
	raw     net.Conn
	host    string
	link    link
	sender  hello
	// deciding is set while the sender may have a batch pinned. At other times it can be cut off at no cost.
	deciding atomic.Bool
}

func (v *visit) hangUp() { _ = v.raw.Close() }

func (v *visit) serve(ctx context.Context) {
	defer v.hangUp()
	defer context.AfterFunc(ctx, func() {
		if v.deciding.Load() {
			time.AfterFunc(stopGrace, v.hangUp)
		} else {
			v.hangUp()
		}
	})()
	secured := tls.Server(v.raw, v.tls)
	v.link.conn = secured
	if err := errors.Join(v.raw.SetDeadline(time.Now().Add(handshakeTimeout)), secured.Handshake()); err != nil {
		v.log.Debug().Err(err).Str("host", v.host).Msg("a handshake failed") // as each probe of the port does
		return
	}
	err := v.greet()
	for err == nil && ctx.Err() == nil {
		err = v.answer(ctx)
		v.deciding.Store(false)
	}
	v.part(err)
}

// part says why the connection ends, to the sender and to the operator.
func (v *visit) part(cause error) {
	_, isOwn := errors.AsType[storageError](cause)
	_, isVersion := errors.AsType[versionError](cause)
	switch {
	case isOwn:
		v.complaints.Error().Msgf("cannot store a batch from %s: %v", v.host, cause)
		_ = v.link.say(kindDecline, decline{Reason: "it cannot store the batch: " + cause.Error()}) // it may be gone
	case errors.Is(cause, errMalformed):
		_ = v.link.say(kindDecline, decline{Reason: "it says that " + cause.Error()}) // the same
		fallthrough
	case isVersion:
		v.complaints.Warn().Msgf("the sender at %s is turned away: %v", v.host, cause)
	case cause != nil:
		v.log.Debug().Err(cause).Str("host", v.host).Msg("a connection has ended")
	}
}

func (v *visit) greet() error {
	if err := v.link.exchangeVersions(); err != nil {
		return err
	}
	if err := v.link.await(kindHello, &v.sender, handshakeTimeout); err != nil {
		return err
	}
	if !isName(v.sender.Identity) {
		return malformed("it has no identity")
	}
	v.sender.Processor = fmt.Sprintf("%.200s", v.sender.Processor)
	return v.link.say(kindWelcome, welcome{v.identity, v.terms})
}

// answer deals with one offer or inquiry.
func (v *visit) answer(ctx context.Context) error {
	v.link.rest()
	v.link.allow(idleTimeout)
	k, body, err := v.link.read()
	if err != nil {
		return err
	}
	var o offer
	if k != kindOffer && k != kindInquire || decode(body, &o) != nil || !isName(o.Batch) || o.Lane < 0 || o.Lane >= maxLanes {
		return malformed("it sent neither an offer nor an inquiry")
	}
	key := fmt.Sprintf("%s/%d", v.sender.Identity, o.Lane)
	switch err := v.decide(ctx, key, k, o); {
	case errors.Is(err, errAbsent):
		return v.link.say(kindAbsent, nil)
	case errors.Is(err, component.ErrBackPressure):
		return v.link.say(kindDecline, decline{Reason: err.Error(), Full: true})
	case errors.Is(err, os.ErrDeadlineExceeded):
		v.complaints.Warn().Msgf("the sender at %s has stalled, and nothing of its batch is kept", v.host)
		return err
	case err != nil:
		return err
	}
	if err = v.link.say(kindKept, nil); err == nil {
		err = v.link.await(kindRelease, nil, stallTimeout)
	}
	if err == nil {
		v.markers.release(key, o.Batch)
	}
	return err
}

// decide returns nil once the batch is on disk, from now or from before.
func (v *visit) decide(ctx context.Context, key string, k kind, o offer) error {
	defer v.markers.take(key, v.hangUp)()
	last, err := v.markers.get(key)
	switch {
	case err != nil:
		return notStored(err)
	case last.Batch == o.Batch:
		// A marker can be seen although its commit has failed to reach the disk.
		return notStored(v.in.SetState(map[string][]byte{key: last.encode()}))
	case k == kindInquire:
		return errAbsent
	}
	start := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, longestRoomPause) {
		err := v.accept(ctx, key, o.Batch)
		if !errors.Is(err, component.ErrBackPressure) || !o.Wait || time.Since(start) > roomWait || ctx.Err() != nil {
			return err
		}
		time.Sleep(pause)
	}
}

func (v *visit) accept(ctx context.Context, key, batch string) error {
	if !tryAcquire(v.batches) {
		return fmt.Errorf("%w, or %d batches are arriving", component.ErrBackPressure, maxBatches)
	}
	defer func() { <-v.batches }()
	built := false
	err := v.in.AcceptParcel(func(into component.ContentWriter) (component.Parcel, error) {
		arrivals, err := v.stage(ctx, into)
		built = err == nil
		kept := marker{Batch: batch, At: time.Now().UTC().Truncate(time.Second), Host: v.host, Processor: v.sender.Processor}
		return component.Parcel{Arrivals: arrivals, State: map[string][]byte{key: kept.encode()}}, err
	})
	if built {
		return notStored(err)
	}
	return err
}

// stage reads a batch, and returns it once the sender has said to commit it.
func (v *visit) stage(ctx context.Context, into component.ContentWriter) ([]component.Arrival, error) {
	if err := v.link.say(kindProceed, nil); err != nil {
		return nil, err
	}
	u := unpacker{from: &v.link, into: into, terms: v.terms, fields: v.fields, host: v.host, fromURI: uriPrefix(v.raw.RemoteAddr().String())}
	if err := u.unpack(); err != nil {
		return nil, err
	}
	if v.deciding.Store(true); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, reason := range u.refused {
		v.complaints.Warn().Msgf("FlowFiles from %s are refused, and fail there: %s", v.host, reason)
		break
	}
	if err := v.link.say(kindReady, ready{u.refused}); err != nil {
		return nil, err
	}
	return u.arrivals, v.link.await(kindCommit, nil, stallTimeout)
}
