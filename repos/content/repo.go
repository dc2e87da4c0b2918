package content

import (
	"errors"
	"io"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weir/weir/repos/disk"
)

const formatVersion = 1

// Repo is the content repository. It is safe for concurrent use, but only one goroutine
// may tidy it: Sweep, Seal, Sparse and Compact.
type Repo struct {
	written, packed, packing, released disk.Segments
	lock                               io.Closer
	segmentBytes                       int64

	mu       sync.Mutex
	segments map[uint64]*segment
	active   *segment
	next     uint64
	dead     []*segment // waiting for Sweep

	kept []*segment // for replay, oldest first; belongs to the goroutine that tidies
}

type segment struct {
	number uint64
	size   int64 // of its file
	// live counts a block once for each page that names it, and needed only once. Needed
	// is from when live was measuredAt; both belong to the goroutine that tidies.
	live, needed, measuredAt int64
	leases                   int
	packed                   bool
	// published says that it once had live bytes, and so is more than scratch.
	published bool
	// file is open for writing while the segment is active or leased.
	file vfs.File

	syncing         sync.Mutex
	written, synced int64 // counts of writes; written is under Repo.mu
	syncErr         error
}

// Open opens the repository, given the live bytes of each segment. A segment that has
// none was staged and never published, or was about to be released; Sweep deletes it.
func Open(files vfs.FS, dir string, segmentBytes int64, live map[uint64]int64) (*Repo, error) {
	lock, err := disk.Claim(files, dir, formatVersion)
	if err != nil {
		return nil, err
	}
	named := func(suffix string) disk.Segments { return disk.Segments{Files: files, Dir: dir, Suffix: suffix} }
	r := &Repo{
		written: named(".content"), packed: named(".packed"), packing: named(".packing"), released: named(".released"),
		lock: lock, segmentBytes: segmentBytes, segments: map[uint64]*segment{},
	}
	for number := range live {
		r.next = max(r.next, number+1) // even if its file is lost
	}
	if err := r.recover(live); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return r, nil
}

func (r *Repo) recover(live map[uint64]int64) error {
	for _, kind := range []disk.Segments{r.written, r.packed, r.packing, r.released} {
		files, err := kind.List()
		if err != nil {
			return err
		}
		for _, file := range files {
			r.next = max(r.next, file.Number+1)
			s := &segment{number: file.Number, size: file.Size, live: live[file.Number], packed: kind == r.packed}
			switch {
			case kind == r.released:
				r.kept = append(r.kept, s)
			case kind == r.packing || r.segments[s.number] != nil: // a compaction was cut short
				if err := kind.Remove(s.number); err != nil {
					return err
				}
			default:
				s.published = s.live > 0
				r.segments[s.number] = s
				r.retire(s)
			}
		}
	}
	return nil
}

// SetLive records the live bytes of segments, once a synced transaction has changed them.
func (r *Repo) SetLive(live map[uint64]int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for number, bytes := range live {
		if s := r.segments[number]; s != nil {
			s.live, s.published = bytes, true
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
		r.dead = append(r.dead, s)
	}
}

// Seal ends the active segment, so that its space can be won back.
func (r *Repo) Seal() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seal()
}

func (r *Repo) seal() {
	if s := r.active; s != nil {
		r.active = nil
		r.retire(s)
	}
}

// HasDead reports whether Sweep has work.
func (r *Repo) HasDead() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.dead) > 0
}

// Sweep releases the dead segments, and deletes the oldest released ones that do not fit
// in replayBytes. A file that it cannot delete waits for the next sweep.
func (r *Repo) Sweep(replayBytes int64) (err error) {
	r.mu.Lock()
	dead := r.dead
	r.dead = nil
	r.mu.Unlock()
	for _, s := range dead {
		if failure := r.release(s, replayBytes); failure != nil {
			err = failure
			r.mu.Lock()
			r.dead = append(r.dead, s)
			r.mu.Unlock()
		}
	}
	for _, s := range r.kept {
		replayBytes -= s.size
	}
	for ; replayBytes < 0 && len(r.kept) > 0; r.kept = r.kept[1:] {
		if failure := r.released.Remove(r.kept[0].number); failure != nil {
			return failure
		}
		replayBytes += r.kept[0].size
	}
	return err
}

func (r *Repo) release(s *segment, replayBytes int64) error {
	// A compaction that failed half-way may have left both files.
	if err := r.packed.Remove(s.number); err != nil {
		return err
	}
	worthKeeping := s.published && !s.packed && s.size <= replayBytes
	if worthKeeping && r.written.Files.Rename(r.written.Path(s.number), r.released.Path(s.number)) == nil {
		r.kept = append(r.kept, s)
		return nil
	}
	return r.written.Remove(s.number)
}

// Close releases the directory. No lease may be open.
func (r *Repo) Close() error {
	r.Seal()
	return r.lock.Close()
}
