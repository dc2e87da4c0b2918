package site

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/processortest"
	"github.com/weir/weir/runtime/record"
)

const (
	token      = "0123456789abcdef0123456789abcdef"
	otherToken = "fedcba9876543210fedcba9876543210"
	patience   = time.Minute
)

func await(t testing.TB, happened func() bool) {
	t.Helper()
	require.Eventually(t, happened, patience, time.Millisecond)
}

// lines is a log that goroutines share.
type lines struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *lines) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lines) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *lines) logger() zerolog.Logger { return zerolog.New(l).Level(zerolog.WarnLevel) }

// station is a receiving node: its disk, which outlives a crash, and the receiver that runs on it.
type station struct {
	t        testing.TB
	identity string
	config   receiveConfig
	log      lines

	mu       sync.Mutex
	state    map[string][]byte
	arrivals []component.Arrival
	full     bool
	// crashAt is asked before and after each commit of data.
	crashAt func(committed bool) bool
	// beforeCommit runs without the lock.
	beforeCommit func()
	address      string
	boot         *boot
}

// boot is one life of a station, and its component.Inbox.
type boot struct {
	*station
	crashed bool
	stop    func()
}

func newStation(t testing.TB, identity string, change ...func(*receiveConfig)) *station {
	s := &station{t: t, identity: identity, state: map[string][]byte{}, config: receiveConfig{
		Address: "127.0.0.1:0", Token: schema.Secret{Value: token}, Payload: "bytes", MaxSize: 1 << 30, ForgetAfter: time.Hour,
	}}
	for _, apply := range change {
		apply(&s.config)
	}
	s.start()
	t.Cleanup(func() { s.boot.stop() })
	return s
}

// start takes a new port each time.
func (s *station) start() {
	r, err := newReceiver(&s.config, component.Setup{Identity: s.identity, Log: s.log.logger()})
	require.NoError(s.t, err)
	require.NoError(s.t, r.Listen())
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	b := &boot{station: s, stop: func() {
		cancel()
		serving.Wait()
	}}
	s.with(func() { s.address, s.boot = r.port.Addr().String(), b })
	serving.Go(func() { assert.NoError(s.t, r.Serve(ctx, b)) })
}

func (s *station) with(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *station) at() (address string) {
	s.with(func() { address = s.address })
	return address
}

func (s *station) texts() (texts []string) {
	s.with(func() {
		for _, a := range s.arrivals {
			text, _ := io.ReadAll(a.Content.Open())
			texts = append(texts, string(text))
		}
	})
	return texts
}

func (s *station) markers() (count int) {
	s.with(func() { count = len(s.state) })
	return count
}

func (b *boot) Accept(func(component.ContentWriter) (component.Arrival, error)) error {
	return errors.ErrUnsupported
}

func (b *boot) AcceptParcel(build func(component.ContentWriter) (component.Parcel, error)) error {
	var full bool
	var pause func()
	if b.with(func() { full, pause = b.full, b.beforeCommit }); full {
		return component.ErrBackPressure
	}
	parcel, err := build(&memoryContent{})
	if err != nil {
		return err
	}
	if pause != nil {
		pause()
	}
	return b.commit(parcel)
}

func (b *boot) SetState(changes map[string][]byte) error {
	return b.commit(component.Parcel{State: changes})
}

func (b *boot) commit(parcel component.Parcel) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.crashed = b.crashed || b.crashAt != nil && b.crashAt(false); !b.crashed {
		b.arrivals = append(b.arrivals, parcel.Arrivals...)
		maps.Copy(b.state, parcel.State)
		maps.DeleteFunc(b.state, func(_ string, value []byte) bool { return value == nil })
	}
	if b.crashed = b.crashed || b.crashAt != nil && b.crashAt(true); b.crashed {
		return processortest.ErrCrash
	}
	return nil
}

func (b *boot) State() (state component.State) {
	b.with(func() { state = (&processortest.Intake{Stored: maps.Clone(b.state)}).State() })
	return state
}

type memoryContent struct {
	bytes.Buffer
	records *record.Builder
}

func (m *memoryContent) WriteRecords(batch record.Batch) error {
	if m.records == nil {
		m.records = &record.Builder{}
	}
	for r := range batch.All() {
		m.records.Append(r)
	}
	return nil
}

func (m *memoryContent) Finish() (component.Content, error) {
	defer func() { *m = memoryContent{} }()
	if m.records != nil {
		return component.Records(m.records.Batch()), nil
	}
	return component.Bytes(m.Bytes()), nil
}

func newTestSender(t testing.TB, secret string, addresses ...string) *sender {
	config := &sendConfig{Addresses: addresses, Token: schema.Secret{Value: secret}, DoubtTimeout: time.Hour}
	s, err := newSender(config, component.Setup{Identity: "edge", Address: "plant.hub", Log: zerolog.Nop()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func delivery(texts ...string) *processortest.Delivery {
	files := make([]*component.FlowFile, len(texts))
	for i, text := range texts {
		files[i] = processortest.File(fmt.Sprint(i), text)
	}
	return processortest.NewDelivery(files...)
}

// dice is a seeded source that goroutines share.
type dice struct {
	mu     sync.Mutex
	random *rand.Rand
}

func (d *dice) roll(sides int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.random.IntN(sides)
}

// balancer passes each connection to the address that pick returns. Where fault says so it breaks
// the connection: the sender sees that at once, and what it had said last may still arrive, late.
func balancer(t testing.TB, pick func() string, fault func() (breaks bool, late time.Duration)) (address string, cutAll func()) {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var running sync.WaitGroup
	var open sync.Map
	pass := func(to, from net.Conn) {
		defer open.Delete(from)
		defer func() { _, _ = to.Close(), from.Close() }()
		for chunk := make([]byte, 32<<10); ; {
			n, err := from.Read(chunk)
			if err != nil {
				return
			}
			breaks, late := fault()
			if breaks && late == 0 {
				return
			} else if breaks {
				_ = from.Close()
				time.Sleep(late)
			}
			if _, err := to.Write(chunk[:n]); err != nil {
				return
			}
		}
	}
	running.Go(func() {
		for front, err := port.Accept(); err == nil; front, err = port.Accept() {
			back, err := net.Dial("tcp", pick())
			if err != nil {
				_ = front.Close()
				continue
			}
			open.Store(front, back)
			running.Go(func() { pass(back, front) })
			running.Go(func() { pass(front, back) })
		}
	})
	cutAll = func() {
		for front, back := range open.Range {
			_, _ = front.(net.Conn).Close(), back.(net.Conn).Close()
		}
	}
	t.Cleanup(func() {
		_ = port.Close()
		cutAll()
		running.Wait()
	})
	return port.Addr().String(), cutAll
}

// nowhere returns an address of this machine on which nothing listens.
func nowhere(t testing.TB) string {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, port.Close())
	return port.Addr().String()
}
