package repos

import (
	"errors"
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
	for open := true; open; {
		select {
		case <-s.chores:
		case <-time.After(idleChores):
		case <-s.closing:
		}
		select {
		case <-time.After(choreDelay):
		case <-s.closing:
			open = false
		}
		if s.Err() != nil {
			return
		}
		if err := errors.Join(s.emptyOutbox(), s.content.Sweep()); err != nil {
			s.options.Log.Error().Err(err).Msg("cannot tidy the data directory")
		}
	}
}

// emptyOutbox moves the provenance blocks that are waiting now into the log.
func (s *Store) emptyOutbox() error {
	s.eventsMu.Lock()
	defer s.eventsMu.Unlock()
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
	return s.events.Trim(time.Now())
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
func (s *Store) Events(visit func(*provenance.Event) error) error {
	if err := s.emptyOutbox(); err != nil {
		return err
	}
	s.eventsMu.Lock()
	defer s.eventsMu.Unlock()
	return s.events.Scan(visit)
}
