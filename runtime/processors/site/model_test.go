package site

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/processortest"
)

var seeds = flag.Int("site.seeds", 6, "how many seeds the model runs")

// A seed fixes the odds and the sequence of faults, but not the scheduling that decides whom they meet.
func TestCrashesAndBrokenLinesLoseAndRepeatNothing(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { newModel(t, seed).run() })
	}
}

// model plays the engine for a sender, in front of a load balancer and its receivers.
type model struct {
	t           *testing.T
	dice        *dice
	concurrency int
	stations    []*station
	address     string
	cutAll      func()
	calm        atomic.Bool

	sender *sender
	// held are the batches with an intent.
	queued, held []*processortest.Delivery
	replays      int
}

func newModel(t *testing.T, seed int) *model {
	m := &model{t: t, dice: &dice{random: rand.New(rand.NewPCG(uint64(seed), 0))}, concurrency: []int{1, 4}[seed%2]}
	for i := range 1 + seed%3 {
		s := newStation(t, fmt.Sprint("hub", i))
		s.with(func() { s.crashAt = func(bool) bool { return m.unlucky(14) } })
		m.stations = append(m.stations, s)
	}
	m.address, m.cutAll = balancer(t,
		func() string { return m.stations[m.dice.roll(len(m.stations))].at() },
		func() (bool, time.Duration) { return m.unlucky(40), time.Duration(m.dice.roll(4)) * time.Millisecond })
	return m
}

func (m *model) unlucky(oneIn int) bool { return !m.calm.Load() && m.dice.roll(oneIn) == 0 }

func (m *model) run() {
	var want []string
	for batch := range 60 {
		var texts []string
		for i := range 1 + m.dice.roll(3) {
			texts = append(texts, fmt.Sprintf("%02d.%d", batch, i))
		}
		d := delivery(texts...)
		d.AfterIntend = func(int) {
			if m.unlucky(12) {
				processortest.Crash()
			}
		}
		want, m.queued = append(want, texts...), append(m.queued, d)
	}
	m.sender = newTestSender(m.t, token, m.address)
	for round := 0; len(m.queued)+len(m.held) > 0; round++ {
		require.Less(m.t, round, 5000, "it makes no progress")
		m.round()
		m.restartStations()
	}
	m.calm.Store(true)
	var got []string
	for _, s := range m.stations {
		got = append(got, s.texts()...)
		require.LessOrEqual(m.t, s.markers(), m.concurrency)
	}
	if m.concurrency > 1 || len(m.stations) > 1 {
		slices.Sort(got)
	}
	require.Equal(m.t, want, got)
	require.Positive(m.t, m.replays)
}

// round presents one held batch, or else new ones side by side.
func (m *model) round() {
	var batches []*processortest.Delivery
	if len(m.held) > 0 {
		batches, m.held = m.held[:1], m.held[1:]
		m.replays++
	} else {
		n := min(m.concurrency, len(m.queued))
		batches, m.queued = m.queued[:n], m.queued[n:]
	}
	results := make([]error, len(batches))
	var delivering sync.WaitGroup
	for i, d := range batches {
		delivering.Go(func() { results[i] = d.Attempt(m.t, m.sender) })
	}
	delivering.Wait()
	// This crash comes before the engine has committed what was settled.
	crashed := m.unlucky(12) || slices.ContainsFunc(results, func(err error) bool { return errors.Is(err, processortest.ErrCrash) })
	for i, d := range batches {
		for _, cause := range append([]error{results[i]}, d.Failed[d.Batch[0]]) {
			class, _ := component.Classify(cause)
			require.True(m.t, cause == nil || errors.Is(cause, processortest.ErrCrash) || class == component.ClassUnavailable, cause)
		}
		switch {
		case (crashed || results[i] != nil) && d.Note != nil:
			m.held = append(m.held, d)
		case len(d.Delivered) < len(d.Batch):
			require.Empty(m.t, d.Delivered)
			d.Note, m.queued = nil, slices.Insert(m.queued, 0, d)
		}
	}
	if crashed {
		require.NoError(m.t, m.sender.Close())
		m.sender = newTestSender(m.t, token, m.address)
	}
}

func (m *model) restartStations() {
	for _, s := range m.stations {
		var crashed bool
		if s.with(func() { crashed = s.boot.crashed }); crashed {
			m.cutAll()
			s.boot.stop()
			s.start()
		}
	}
}
