package repos

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// As free space shrinks, these things stop, in multiples of the reserve:
//
//	under 4  released content is no longer kept for replay
//	under 3  provenance is cut to an eighth of its budget, and all sparse content is compacted
//	under 2  sources pause
//	under 1  only deliveries, steps that do not grow data, and the store's own chores may write
//
// Another program can still take the last byte. For that the store holds a ballast
// file, which it gives up when a write that must not fail meets a full disk.
const (
	replayLevel = 4
	tidyLevel   = 3
	intakeLevel = 2

	smallestReserve = 8 << 20
	largestReserve  = 64 << 20
	// The reserve, and the default budgets, are at most these parts of the disk.
	reserveShare    = 16
	replayShare     = 20
	provenanceShare = 10
)

// ErrNoSpace is the refusal of a write that would eat into the reserve.
var ErrNoSpace = errors.New("the disk of the data directory is nearly full")

// space watches the disk of the data directory.
type space struct {
	files   vfs.FS
	dir     string
	total   int64
	reserve int64

	// free is the last reading, less what has been claimed since.
	free, claimed atomic.Int64
	paused        atomic.Bool
	watcher       atomic.Pointer[func()]

	ballastMu  sync.Mutex
	hasBallast bool
}

func newSpace(files vfs.FS, dir string, reserve int64) *space {
	sp := &space{files: files, dir: dir, total: math.MaxInt64, reserve: reserve}
	sp.free.Store(math.MaxInt64) // for a file system that does not tell
	if usage, err := files.GetDiskUsage(dir); err == nil && usage.TotalBytes > 0 {
		sp.total = int64(min(usage.TotalBytes, math.MaxInt64))
	}
	if reserve == 0 {
		sp.reserve = min(max(sp.total/reserveShare, smallestReserve), largestReserve)
	}
	_, err := files.Stat(sp.ballastPath())
	sp.hasBallast = err == nil
	sp.measure()
	return sp
}

func (sp *space) under(level int64) bool { return sp.free.Load() < level*sp.reserve }

func (sp *space) measure() {
	if usage, err := sp.files.GetDiskUsage(sp.dir); err == nil && usage.TotalBytes > 0 {
		sp.claimed.Store(0)
		sp.free.Store(int64(min(usage.AvailBytes, math.MaxInt64)))
	}
	paused := sp.under(intakeLevel)
	if sp.paused.Swap(paused) != paused {
		if changed := sp.watcher.Load(); changed != nil {
			(*changed)()
		}
	}
}

// claim accounts for a write. It measures again often enough to notice other programs.
func (sp *space) claim(bytes int, mayUseReserve bool) error {
	sp.free.Add(-int64(bytes))
	if sp.claimed.Add(int64(bytes)) > sp.reserve/4 || sp.under(intakeLevel) {
		sp.measure()
		if sp.free.Add(-int64(bytes)); sp.under(1) && !mayUseReserve {
			return ErrNoSpace
		}
	}
	return nil
}

func (sp *space) ballastPath() string { return sp.files.PathJoin(sp.dir, "ballast") }

// dropBallast frees the ballast, and reports whether there was one.
func (sp *space) dropBallast() bool {
	sp.ballastMu.Lock()
	defer sp.ballastMu.Unlock()
	had := sp.hasBallast
	if had {
		err := sp.files.Remove(sp.ballastPath())
		sp.hasBallast = err != nil && !errors.Is(err, fs.ErrNotExist)
	}
	return had && !sp.hasBallast
}

// keepBallast makes the ballast when there is room to spare.
func (sp *space) keepBallast() error {
	sp.ballastMu.Lock()
	defer sp.ballastMu.Unlock()
	if sp.hasBallast || sp.under(replayLevel) {
		return nil
	}
	file, err := sp.files.Create(sp.ballastPath(), vfs.WriteCategoryUnspecified)
	if err == nil {
		sp.hasBallast = true
		// Where a file system cannot allocate ahead, a write to a full disk waits instead.
		_ = file.Preallocate(0, sp.reserve/2)
		err = file.Close()
	}
	if err != nil {
		return fmt.Errorf("cannot set space aside: %w", err)
	}
	return nil
}

func isDiskFull(err error) bool { return vfs.IsNoSpaceError(err) || errors.Is(err, syscall.EDQUOT) }

// makeRoom answers a write that met a full disk, and reports whether it freed the ballast.
func (s *Store) makeRoom(mayUseBallast bool) bool {
	freed := mayUseBallast && s.space.dropBallast()
	s.space.measure()
	s.askForChores()
	return freed
}

// IntakePaused reports whether the disk is too full to take new data in.
func (s *Store) IntakePaused() bool { return s.space.paused.Load() }

// WatchSpace sets a function that is called when IntakePaused changes. It must not block.
func (s *Store) WatchSpace(changed func()) { s.space.watcher.Store(&changed) }
