package repos

import (
	"fmt"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/weir/weir/repos/flowfile"
)

// Failed is closed when the store can no longer promise that what it syncs is on disk.
// The node must stop then; a restart recovers all that was acknowledged.
func (s *Store) Failed() <-chan struct{} { return s.failed }

// Err returns why the store has failed, or nil.
func (s *Store) Err() error {
	select {
	case <-s.failed:
		return s.failure
	default:
		return nil
	}
}

func (s *Store) fail(cause error) error {
	s.failOnce.Do(func() {
		s.failure = fmt.Errorf("the data directory %s has failed: %w", s.options.Dir, cause)
		close(s.failed)
	})
	return s.failure
}

// guard runs work that may never return, because Pebble gave up inside it. The store's
// failure comes before whatever followed from it.
func (s *Store) guard(work func() error) (err error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err = <-done:
	case <-s.stuck:
	}
	if failure := s.Err(); failure != nil {
		return failure
	}
	return err
}

// abandon fails a store whose Pebble will not come back.
func (s *Store) abandon(cause error) {
	_ = s.fail(cause)
	s.stuckOnce.Do(func() { close(s.stuck) })
}

// pebbleEvents keeps the node running beside a damaged table, as only the reads that
// touch the damage fail. Once the table holds up Pebble's compactions, and with them
// every write, the node stops.
func (s *Store) pebbleEvents() *pebble.EventListener {
	var damage atomic.Pointer[error]
	var stalled atomic.Bool
	stopIfHeldUp := func() {
		if known := damage.Load(); known != nil && stalled.Load() {
			s.abandon(*known)
		}
	}
	return &pebble.EventListener{
		BackgroundError: func(err error) {
			if pebble.ExtractDataCorruptionInfo(err) == nil { // that is reported once, below
				pebbleLog{s}.Errorf("%v", err)
			}
		},
		DataCorruption: func(info pebble.DataCorruptionInfo) {
			err := flowfile.DamagedTable(info)
			if known := damage.Swap(&err); known == nil || (*known).Error() != err.Error() {
				pebbleLog{s}.Errorf("%v", err)
			}
			stopIfHeldUp()
		},
		WriteStallBegin: func(info pebble.WriteStallBeginInfo) {
			stalled.Store(info.Reason == tooManyTables)
			stopIfHeldUp()
		},
		WriteStallEnd: func() { stalled.Store(false) },
	}
}

const tooManyTables = "L0 file count limit exceeded"

type pebbleLog struct{ store *Store }

func (l pebbleLog) Infof(format string, args ...any) {
	l.store.options.Log.Trace().Msgf(format, args...)
}

// Errorf says nothing after a failure, when Pebble misses what it believes it has written.
func (l pebbleLog) Errorf(format string, args ...any) {
	if l.store.Err() == nil {
		l.store.options.Log.Error().Msgf(format, args...)
	}
}

// Fatalf must not return to Pebble. It parks its goroutine rather than exit, so that
// the node can say why it stops.
func (l pebbleLog) Fatalf(format string, args ...any) {
	l.store.abandon(fmt.Errorf(format, args...))
	select {}
}
