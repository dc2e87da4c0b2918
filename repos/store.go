// Package repos is what one node keeps: the flowfile, content and provenance
// repositories behind one Store, which owns commit, recovery and space.
//
// Recovery needs no log of its own. Pebble replays its synced batches, each of which
// names only content that was synced before it; whatever else lies in the content
// repository was never published, and is swept.
package repos

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"github.com/weir/weir/repos/content"
	"github.com/weir/weir/repos/disk"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/provenance"
)

// Options configures a Store. Only Dir is required.
type Options struct {
	Dir string
	FS  vfs.FS
	Log zerolog.Logger
	// SegmentBytes is the size at which a content segment is ended.
	SegmentBytes int64
	// InlineBytes is the largest page body that is kept in Pebble, where it costs
	// one fsync instead of two.
	InlineBytes int
	// ReserveBytes is the free space that only deliveries may use; see space.go.
	ReserveBytes int64
	// ReplayBytes bounds the content that is kept after its FlowFiles have gone.
	ReplayBytes int64
	Provenance  provenance.Retention
}

// withDefaults gives budgets that fit a disk of the given size.
func (o Options) withDefaults(diskBytes int64) Options {
	o.SegmentBytes = cmp.Or(o.SegmentBytes, min(32<<20, diskBytes/(2*reserveShare)))
	o.InlineBytes = cmp.Or(o.InlineBytes, 64<<10)
	o.ReplayBytes = cmp.Or(o.ReplayBytes, min(256<<20, diskBytes/replayShare))
	o.Provenance.Bytes = cmp.Or(o.Provenance.Bytes, min(1<<30, diskBytes/provenanceShare))
	o.Provenance.Age = cmp.Or(o.Provenance.Age, 30*24*time.Hour)
	return o
}

// Store is a node's data directory. It is safe for concurrent use.
type Store struct {
	*flowfile.DB
	options Options
	content *content.Repo

	space *space
	// patient says that a write may wait for room. While the store opens, it may not.
	patient atomic.Bool

	// tidying guards events, and makes its holder the one who tidies content.
	tidying sync.Mutex
	events  *provenance.Log
	outbox  *flowfile.Queue

	commits       chan *Tx
	committerDone chan struct{}
	chores        chan struct{}
	closing       chan struct{}
	choresDone    chan struct{}

	failOnce sync.Once
	failed   chan struct{}
	failure  error
}

// Open opens or makes a data directory, and recovers it.
func Open(options Options) (*Store, error) {
	if options.FS == nil {
		options.FS = vfs.Default
	}
	if err := disk.MakeDir(options.FS, options.Dir); err != nil {
		return nil, err
	}
	space := newSpace(options.FS, options.Dir, options.ReserveBytes)
	s := &Store{
		options: options.withDefaults(space.total), space: space,
		commits: make(chan *Tx, maxGroup), committerDone: make(chan struct{}),
		chores: make(chan struct{}, 1), closing: make(chan struct{}), choresDone: make(chan struct{}),
		failed: make(chan struct{}),
	}
	if err := s.guard(s.openRepositories); err != nil {
		return nil, err
	}
	s.outbox = s.Queue(flowfile.QueueID{})
	s.patient.Store(true)
	go s.commitLoop()
	go s.choreLoop()
	s.askForChores()
	return s, nil
}

func (s *Store) openRepositories() (err error) {
	o := s.options
	if s.space.under(1) {
		s.space.dropBallast()
	}
	log := pebbleLog{s}
	events := &pebble.EventListener{BackgroundError: func(err error) { log.Errorf("%v", err) }}
	if s.DB, err = flowfile.Open(patientFS{o.FS, s}, o.FS.PathJoin(o.Dir, "flowfile"), log, events); err != nil {
		return err
	}
	if s.content, err = content.Open(o.FS, o.FS.PathJoin(o.Dir, "content"), o.SegmentBytes, s.Live()); err != nil {
		return errors.Join(err, s.DB.Close())
	}
	if s.events, err = provenance.Open(o.FS, o.FS.PathJoin(o.Dir, "provenance"), o.Provenance); err != nil {
		return errors.Join(err, s.content.Close(), s.DB.Close())
	}
	return nil
}

// ReadBlock returns a block of content, in buffer if that is large enough.
func (s *Store) ReadBlock(e content.Extent, buffer []byte) ([]byte, error) {
	return s.content.Read(e, buffer)
}

// ReadPage returns the body of a page.
func (s *Store) ReadPage(page *flowfile.Page) ([]byte, error) {
	if len(page.Body) > 0 || len(page.Extents) == 0 {
		return page.Body, nil
	}
	return s.content.Read(page.Extents[len(page.Extents)-1], nil)
}

// Close finishes the store's own work and releases the directory. No transaction may be
// open. A store that has failed is left as it is, as after a crash.
func (s *Store) Close() error {
	s.StopWaitingForRoom()
	close(s.closing)
	return s.guard(func() error {
		<-s.choresDone
		close(s.commits)
		<-s.committerDone
		if err := s.Err(); err != nil {
			return err
		}
		return errors.Join(s.events.Close(), s.content.Close(), s.DB.Close())
	})
}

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

// guard runs work that may never return, because Pebble gave up inside it.
func (s *Store) guard(work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-s.failed:
		return s.failure
	}
}

type pebbleLog struct{ store *Store }

func (l pebbleLog) Infof(format string, args ...any) {
	l.store.options.Log.Trace().Msgf(format, args...)
}

func (l pebbleLog) Errorf(format string, args ...any) {
	l.store.options.Log.Error().Msgf(format, args...)
}

// Fatalf must not return to Pebble. It parks its goroutine rather than exit, so that
// the node can say why it stops.
func (l pebbleLog) Fatalf(format string, args ...any) {
	_ = l.store.fail(fmt.Errorf(format, args...))
	select {}
}
