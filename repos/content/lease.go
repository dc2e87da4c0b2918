package content

import (
	"github.com/weir/weir/repos/pagecache"
	"github.com/weir/weir/repos/wire"
)

// Lease writes blocks for one transaction, and keeps their segments until the
// transaction has published them or given up. One goroutine uses it.
type Lease struct {
	repo *Repo
	// held maps each segment to the count of writes that covers this lease's last.
	held   map[*segment]int64
	stream pagecache.Stream
}

// NewLease starts a lease that holds nothing.
func (r *Repo) NewLease() *Lease { return &Lease{repo: r} }

// Write stores a block. It can be read at once, and is durable after Sync.
func (l *Lease) Write(block []byte) (Extent, error) {
	s, offset, err := l.reserve(int64(len(block)))
	if err != nil {
		return Extent{}, err
	}
	if _, err := s.file.WriteAt(block, offset); err != nil {
		return Extent{}, err
	}
	if l.stream.Passed(len(block)) {
		l.repo.Uncache(s.number)
	}
	l.repo.mu.Lock()
	s.written++
	l.held[s] = s.written
	l.repo.mu.Unlock()
	return Extent{s.number, offset, int64(len(block)), wire.Checksum(block)}, nil
}

func (l *Lease) reserve(length int64) (*segment, int64, error) {
	r := l.repo
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.active != nil && r.active.size >= r.segmentBytes {
		r.seal()
	}
	if r.active == nil {
		file, err := r.written.Create(r.next)
		if err != nil {
			return nil, 0, err
		}
		r.active = &segment{number: r.next, file: file}
		r.segments[r.next] = r.active
		r.next++
	}
	s := r.active
	if _, ok := l.held[s]; !ok {
		if l.held == nil {
			l.held = map[*segment]int64{}
		}
		l.held[s] = 0
		s.leases++
	}
	s.size += length
	return s, s.size - length, nil
}

// Sync makes the lease's blocks durable in the segments that wanted picks; the others
// hold only scratch. Leases that overlap share an fsync. An error is final for the
// segment, since a second fsync may claim success for pages that the first one lost.
func (l *Lease) Sync(wanted func(segment uint64) bool) error {
	for s, writes := range l.held {
		if wanted(s.number) {
			if err := l.repo.sync(s, writes); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Repo) sync(s *segment, writes int64) error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if s.syncErr == nil && s.synced < writes {
		r.mu.Lock()
		s.synced = s.written
		r.mu.Unlock()
		s.syncErr = s.file.SyncData()
	}
	return s.syncErr
}

// Release gives the segments up. What was not published by now is dead.
func (l *Lease) Release() {
	if l.held == nil {
		return
	}
	l.repo.mu.Lock()
	defer l.repo.mu.Unlock()
	for s := range l.held {
		s.leases--
		l.repo.retire(s)
	}
	l.held = nil
}

// Adopt moves what another lease holds into this one.
func (l *Lease) Adopt(other *Lease) {
	if other.held == nil {
		return
	}
	l.repo.mu.Lock()
	defer l.repo.mu.Unlock()
	if l.held == nil {
		l.held = map[*segment]int64{}
	}
	for s, writes := range other.held {
		if _, both := l.held[s]; both {
			s.leases--
		}
		l.held[s] = max(l.held[s], writes)
	}
	other.held = nil
}
