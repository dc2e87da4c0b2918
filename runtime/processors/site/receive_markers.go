package site

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/weir/weir/runtime/component"
)

const (
	// forgetPause lets a busy lane's next batch replace its marker, which saves a commit.
	forgetPause = time.Second
	sweepPeriod = 24 * time.Hour
)

// marker is the state under SENDER/LANE: the last batch that was kept from there.
type marker struct {
	Batch     string    `json:"batch"`
	At        time.Time `json:"at"`
	Host      string    `json:"host"`
	Processor string    `json:"processor"`
}

func (m marker) encode() []byte {
	encoded, _ := json.Marshal(m) // text and a present time
	return encoded
}

// markers keeps a receiver's state. Only the holder of a key's turn reads or changes it.
type markers struct {
	in component.Inbox

	mu    sync.Mutex
	turns map[string]*turn
	// needless holds, by key, the batches whose markers can go.
	needless map[string]string
	pending  chan struct{}
}

type turn struct {
	interrupt func()
	ended     chan struct{}
}

func newMarkers(in component.Inbox) *markers {
	return &markers{in: in, turns: map[string]*turn{}, needless: map[string]string{}, pending: make(chan struct{}, 1)}
}

// take interrupts whoever has the key, and waits until that has committed or never will.
func (m *markers) take(key string, interrupt func()) (leave func()) {
	m.mu.Lock()
	before := m.turns[key]
	leave = m.enter(key, interrupt)
	m.mu.Unlock()
	if before != nil {
		before.interrupt()
		<-before.ended
	}
	return leave
}

// enter is called with the lock held.
func (m *markers) enter(key string, interrupt func()) (leave func()) {
	t := &turn{interrupt, make(chan struct{})}
	m.turns[key] = t
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.turns[key] == t {
			delete(m.turns, key)
		}
		close(t.ended)
	}
}

// get returns the zero marker if there is none.
func (m *markers) get(key string) (found marker, err error) {
	encoded, err := m.in.State().Get(key)
	if err == nil && encoded != nil {
		err = json.Unmarshal(encoded, &found)
	}
	return found, err
}

// release says that nobody will ask about a batch again.
func (m *markers) release(key, batch string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.needless[key] = batch
	m.wake()
}

func (m *markers) wake() {
	select {
	case m.pending <- struct{}{}:
	default:
	}
}

// tidy deletes markers until ctx ends: those that are released, and those older than keep.
func (m *markers) tidy(ctx context.Context, keep time.Duration, report func(error)) {
	sweep := time.NewTimer(0)
	defer sweep.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-sweep.C:
			report(m.releaseOlder(time.Now().Add(-keep)))
			sweep.Reset(sweepPeriod)
		case <-m.pending:
			select {
			case <-ctx.Done():
			case <-time.After(forgetPause):
				report(m.forget())
			}
		}
	}
}

func (m *markers) releaseOlder(than time.Time) error {
	return m.in.State().Scan("", func(key string, encoded []byte) error {
		var old marker
		if json.Unmarshal(encoded, &old) == nil && old.At.Before(than) {
			m.release(key, old.Batch)
		}
		return nil
	})
}

// forget deletes the released markers in one commit. One whose lane is in use waits for the next.
func (m *markers) forget() (err error) {
	m.mu.Lock()
	due := maps.Clone(m.needless)
	for key := range due {
		if m.turns[key] != nil {
			delete(due, key)
			m.wake()
			continue
		}
		delete(m.needless, key)
		defer m.enter(key, func() {})()
	}
	m.mu.Unlock()
	deletions := map[string][]byte{}
	for key, batch := range due {
		found, failure := m.get(key)
		if err = errors.Join(err, failure); found.Batch == batch {
			deletions[key] = nil
		}
	}
	if len(deletions) > 0 {
		err = errors.Join(err, m.in.SetState(deletions))
	}
	return err
}
