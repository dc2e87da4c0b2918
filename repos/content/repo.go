package content

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weir/weir/repos/disk"
	"github.com/weir/weir/repos/wire"
)

const formatVersion = 1

// Repo is the content repository. It is safe for concurrent use.
type Repo struct {
	dir          disk.Segments
	lock         io.Closer
	segmentBytes int64

	mu       sync.Mutex
	segments map[uint64]*segment
	active   *segment
	next     uint64
	dead     []uint64 // waiting for Sweep
}

type segment struct {
	number uint64
	size   int64
	live   int64
	leases int
	// file is open for writing while the segment is active or leased.
	file vfs.File

	syncing         sync.Mutex
	written, synced int64 // counts of writes; written is under Repo.mu
	syncErr         error
}

// Open opens the repository, given the live bytes of each segment, and deletes the
// segments that have none: they were released, or staged and never published.
func Open(files vfs.FS, dir string, segmentBytes int64, live map[uint64]int64) (*Repo, error) {
	lock, err := disk.Claim(files, dir, formatVersion)
	if err != nil {
		return nil, err
	}
	r := &Repo{
		dir: disk.Segments{Files: files, Dir: dir, Suffix: ".content"}, lock: lock,
		segmentBytes: segmentBytes, segments: map[uint64]*segment{},
	}
	for number, bytes := range live {
		r.segments[number] = &segment{number: number, live: bytes}
		r.next = max(r.next, number+1)
	}
	if err := r.recover(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return r, nil
}

func (r *Repo) recover() error {
	numbers, err := r.dir.List()
	if err != nil {
		return err
	}
	for _, number := range numbers {
		r.next = max(r.next, number+1)
		if r.segments[number] == nil {
			r.dead = append(r.dead, number)
		}
	}
	return r.Sweep()
}

// Read returns a block, in buffer if that is large enough. Content that is missing,
// short or changed gives wire.ErrDamaged.
func (r *Repo) Read(e Extent, buffer []byte) ([]byte, error) {
	path := r.dir.Path(e.Segment)
	file, err := r.dir.Files.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s is missing", wire.ErrDamaged, path)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	block := slices.Grow(buffer[:0], int(e.Length))[:e.Length]
	switch n, err := file.ReadAt(block, e.Offset); {
	case n < len(block) && (err == nil || errors.Is(err, io.EOF)):
		return nil, fmt.Errorf("%w: %s holds %d of the %d bytes at offset %d", wire.ErrDamaged, path, n, e.Length, e.Offset)
	case n < len(block):
		return nil, err
	case wire.Checksum(block) != e.Checksum:
		return nil, fmt.Errorf("%w: the checksum of %s at offset %d is wrong", wire.ErrDamaged, path, e.Offset)
	}
	return block, nil
}

// SetLive records the live bytes of segments, once a synced transaction has changed them.
func (r *Repo) SetLive(live map[uint64]int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for number, bytes := range live {
		if s := r.segments[number]; s != nil {
			s.live = bytes
			r.retire(s)
		}
	}
}

// retire closes a segment that nobody writes to, and lists it as dead if nobody needs it.
func (r *Repo) retire(s *segment) {
	if s == r.active || s.leases > 0 {
		return
	}
	if s.file != nil {
		_ = s.file.Close() // all that matters in it is synced
		s.file = nil
	}
	if s.live == 0 {
		delete(r.segments, s.number)
		r.dead = append(r.dead, s.number)
	}
}

// HasDead reports whether Sweep has work.
func (r *Repo) HasDead() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.dead) > 0
}

// Sweep deletes dead segments. One that it cannot delete waits for the next start.
func (r *Repo) Sweep() (err error) {
	r.mu.Lock()
	dead := r.dead
	r.dead = nil
	r.mu.Unlock()
	for _, number := range dead {
		if failure := r.dir.Files.Remove(r.dir.Path(number)); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// seal ends the active segment.
func (r *Repo) seal() {
	if s := r.active; s != nil {
		r.active = nil
		r.retire(s)
	}
}

// Close releases the directory. No lease may be open.
func (r *Repo) Close() error {
	r.mu.Lock()
	r.seal()
	r.mu.Unlock()
	return errors.Join(r.Sweep(), r.lock.Close())
}
