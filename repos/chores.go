package repos

import (
	"errors"
	"math"
	"time"

	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/provenance"
	"github.com/weir/weir/repos/wire"
)

const (
	// choreDelay lets work gather, so that it shares its fsyncs.
	choreDelay = 250 * time.Millisecond
	// idleChores is how often a quiet node looks for provenance that has aged out.
	idleChores = time.Hour

	// sparseSegments is how many segments' worth of dead content may lie among the live.
	// It spares the segment that a queue is just draining.
	sparseSegments = 2

	outboxPagesAtOnce = 4096
	outboxBytesAtOnce = 4 << 20
)

func (s *Store) askForChores() {
	select {
	case s.chores <- struct{}{}:
	default:
	}
}

// choreLoop does the store's own work, off the commit path.
func (s *Store) choreLoop() {
	defer close(s.choresDone)
	var reported string
	for open := true; open && s.Err() == nil; {
		select {
		case <-s.chores:
		case <-time.After(idleChores):
		case <-s.closing:
		}
		select {
		case <-time.After(choreDelay):
		case <-s.closing:
			open = false
			s.content.Seal()
		}
		err := s.Tidy()
		if err == nil {
			reported = ""
		} else if s.Err() == nil && err.Error() != reported {
			reported = err.Error()
			s.options.Log.Error().Err(err).Msg("cannot tidy the data directory")
		}
		if err != nil || s.space.under(tidyLevel) {
			s.askForChores() // nothing else would tell when there is room again
		}
	}
}

// Tidy does the store's own work now: it files provenance, and wins space back.
func (s *Store) Tidy() error {
	s.tidying.Lock()
	defer s.tidying.Unlock()
	if err := s.Err(); err != nil {
		return err
	}
	// Deleting comes first, as the rest needs room, and last, as the rest leaves garbage.
	err := errors.Join(s.discard(), s.emptyOutbox(), s.compact(), s.discard())
	if err == nil {
		err = s.space.keepBallast()
	}
	return err
}

// discard deletes what is past its budget.
func (s *Store) discard() error {
	s.space.measure()
	defer s.space.measure()
	replayBytes := s.options.ReplayBytes
	if s.space.content.under(replayLevel) {
		replayBytes = 0
	}
	if s.space.content.under(tidyLevel) {
		s.content.Seal()
	}
	return errors.Join(s.content.Sweep(replayBytes), s.events.Trim(time.Now(), s.space.events.under(tidyLevel)))
}

// compact rewrites sparse segments, so that a few stuck FlowFiles cannot pin a disk.
func (s *Store) compact() error {
	slack := sparseSegments * s.options.SegmentBytes
	if s.space.content.under(tidyLevel) {
		slack = 0
	}
	sparse, err := s.content.Sparse(slack, s.Extents)
	for _, segment := range sparse {
		live, failure := s.Extents(segment)
		if failure == nil {
			failure = s.awaitCommits() // an extent whose drop is not yet synced could come back
		}
		if failure == nil {
			failure = s.content.Compact(segment, live)
		}
		if !errors.Is(failure, wire.ErrDamaged) { // that is for the segment's readers to report
			err = errors.Join(err, failure)
		}
	}
	return err
}

// awaitCommits returns once all that a reader could see before is synced.
func (s *Store) awaitCommits() error {
	tx := s.Begin()
	tx.changes = append(tx.changes, func(*flowfile.Batch) {})
	return tx.Commit()
}

// firstUnfiled returns the sequence of the oldest provenance block in the outbox.
func (s *Store) firstUnfiled() (sequence uint64, err error) {
	sequence = math.MaxUint64
	_, err = s.outbox.Take(func(page *flowfile.Page) flowfile.Choice {
		sequence = page.Sequence()
		return flowfile.Stop
	})
	return sequence, err
}

// emptyOutbox moves the provenance blocks that are waiting now into the log.
func (s *Store) emptyOutbox() error {
	for waiting, _ := s.outbox.Totals(); waiting.Pages > 0; {
		var taken flowfile.Totals
		pages, err := s.outbox.Take(func(page *flowfile.Page) flowfile.Choice {
			if taken.Pages == outboxPagesAtOnce || taken.Size >= outboxBytesAtOnce {
				return flowfile.Stop
			}
			taken = taken.Add(flowfile.Totals{Pages: 1, Size: page.Size})
			return flowfile.Take
		})
		if err != nil || len(pages) == 0 {
			return err
		}
		if err := s.moveToLog(pages); err != nil {
			for _, page := range pages {
				page.Release()
			}
			return err
		}
		waiting.Pages -= taken.Pages
	}
	return nil
}

func (s *Store) moveToLog(pages []*flowfile.Page) error {
	tx := s.Begin()
	for _, page := range pages {
		block, err := s.ReadPage(page)
		if errors.Is(err, wire.ErrDamaged) {
			s.options.Log.Error().Err(err).Msg("some provenance events are lost")
		} else if err != nil {
			return err
		} else if err := s.events.Append(page.Sequence(), block, time.Now()); err != nil {
			return err
		}
		tx.Remove(page)
	}
	if err := s.events.Sync(); err != nil {
		return s.fail(err)
	}
	return tx.Commit()
}

// Events visits every provenance event that is committed and still kept, oldest first.
// It goes on past damage, and returns that at the end.
func (s *Store) Events(visit func(*provenance.Event) error) error {
	s.tidying.Lock()
	defer s.tidying.Unlock()
	if err := s.emptyOutbox(); err != nil {
		return err
	}
	return s.events.Scan(visit)
}
