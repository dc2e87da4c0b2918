package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/repos"
	"github.com/weir/weir/runtime/component"
)

const (
	// A stop gives queued data this long to be delivered, and then the transactions that
	// are under way as long again. What is left stays on disk for the next start.
	stopGrace = 5 * time.Second
	// maxMessageBytes bounds an error's text, which may quote a huge value.
	maxMessageBytes = 2000
)

var errStopping = errors.New("the node is stopping")

// SharedState is the state that the nodes of a cluster agree on.
type SharedState interface {
	Get(key string) []byte
	Set(ctx context.Context, key string, value []byte) error
}

// Options configures an Engine. Definitions and Log are required.
type Options struct {
	Definitions []component.Definition
	Log         zerolog.Logger
	// WorkDir and DataDir are passed on in component.Setup.
	WorkDir, DataDir string
	// Secret resolves a reference, and Redact takes the values that it gave out of a text.
	Secret func(reference string) (string, error)
	Redact func(string) string
	Shared SharedState

	// Now replaces the clock that expressions and the ages of new FlowFiles go by.
	Now func() time.Time

	// Once polls each source once, whatever its schedule, starts no listener, and ends
	// the run when nothing more can move.
	Once bool
	// NoFusion gives every processor its queue. The results are the same, only slower.
	NoFusion bool
}

// Engine runs one graph once.
type Engine struct {
	store   *repos.Store
	options Options
	project string
	stages  []*stage
	closers []io.Closer
	parked  []Parked
	board   board

	// lastIntake is when the run began or a poller last committed, in Unix nanoseconds.
	lastIntake atomic.Int64

	activity activity
	running  sync.WaitGroup
	// intake ends when a stop begins.
	intake context.Context
	// deliveries ends, and aborting is set, when a stop can wait no longer.
	deliveries context.Context
	aborting   atomic.Bool
}

// New builds the components of a graph. Close must follow.
func New(store *repos.Store, g *graph.Graph, options Options) (*Engine, error) {
	e := &Engine{store: store, options: options, project: g.Project, activity: activity{quiet: make(chan struct{}, 1)}}
	if err := e.build(g); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.wire()
	return e, nil
}

// Close closes the components, each before the services that it uses.
func (e *Engine) Close() (err error) {
	for _, closer := range slices.Backward(e.closers) {
		err = errors.Join(err, closer.Close())
	}
	e.closers = nil
	return err
}

// Run runs the graph until ctx ends, the store fails or, under Once, the work is done.
func (e *Engine) Run(ctx context.Context) error {
	ctx, stopSources := context.WithCancel(ctx)
	defer stopSources()
	e.intake = ctx
	e.lastIntake.Store(time.Now().UnixNano())
	working, stopConsumers := context.WithCancel(context.WithoutCancel(ctx))
	defer stopConsumers()
	var abortDeliveries context.CancelFunc
	e.deliveries, abortDeliveries = context.WithCancel(context.WithoutCancel(ctx))
	defer abortDeliveries()
	abort := func() {
		e.aborting.Store(true)
		e.store.StopWaitingForRoom()
		stopSources()
		stopConsumers()
		abortDeliveries()
	}
	go func() {
		select {
		case <-e.store.Failed():
			abort()
		case <-working.Done():
		}
	}()

	err := e.start(ctx, working)
	if err == nil && e.options.Once {
		e.activity.awaitQuiet(ctx)
	} else if err == nil {
		<-ctx.Done()
	}
	stopSources()
	if err == nil {
		draining, cancel := context.WithTimeout(working, stopGrace)
		defer cancel()
		e.activity.awaitQuiet(draining)
	}
	stopConsumers()
	defer time.AfterFunc(stopGrace, abort).Stop()
	e.running.Wait()
	return errors.Join(err, e.store.Err())
}

// start starts the consumers and then the sources, unless a listener cannot listen.
func (e *Engine) start(sources, consumers context.Context) error {
	var all []func()
	for _, s := range e.stages {
		if s.fused {
			continue
		}
		run, err := e.prepare(sources, consumers, s)
		if err != nil {
			return fmt.Errorf("%s: %s", s.Address, e.describe(err))
		}
		e.activity.begin()
		all = append(all, func() {
			run()
			s.runner.rest(consumers)
		})
	}
	for _, run := range all {
		e.running.Go(run)
	}
	return nil
}

func (e *Engine) prepare(sources, consumers context.Context, s *stage) (run func(), err error) {
	listener, listens := s.instance.(component.Listener)
	switch {
	case s.spec.Role != schema.Source:
		c, err := newConsumer(s.runner)
		return func() { c.run(consumers) }, err
	case !s.Enabled:
		return func() {}, nil
	case listens && e.options.Once:
		return func() { s.log.Info().Msg("a single run does not listen") }, nil
	case listens:
		return func() { s.runner.runListener(sources, listener) }, listener.Listen()
	}
	return func() { s.runner.runPoller(sources, s.instance.(component.Poller)) }, nil
}

func (e *Engine) now() time.Time {
	if e.options.Now != nil {
		return e.options.Now()
	}
	return time.Now()
}

func (e *Engine) redact(text string) string {
	if e.options.Redact == nil {
		return text
	}
	return e.options.Redact(text)
}

// describe gives an error's text as it may be shown and stored.
func (e *Engine) describe(err error) string {
	text := e.redact(err.Error())
	if len(text) > maxMessageBytes {
		text = text[:maxMessageBytes] + "..."
	}
	return strings.ToValidUTF8(text, "?")
}
