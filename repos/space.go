package repos

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dustin/go-humanize"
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

// space watches the disk of the data directory, and that of each repository outside it.
// Any of them pauses the sources.
type space struct {
	volumes                 []*volume
	queues, content, events *volume

	pausing  sync.Mutex // keeps an older reading from having the last word
	paused   atomic.Bool
	watchers sync.Map // of *func()
}

// volume is the disk under one directory. Two may be the same disk, which each then measures.
type volume struct {
	space   *space
	files   vfs.FS
	dir     string
	total   int64
	reserve int64

	// free is the last reading, less what has been claimed since.
	free, claimed atomic.Int64
	short         atomic.Bool // the last reading pauses the sources

	ballastMu  sync.Mutex
	hasBallast bool
}

func newSpace(files vfs.FS, home string, elsewhere Dirs, reserve int64) (*space, error) {
	sp := &space{}
	usual := sp.watch(files, home, reserve)
	volumeOf := func(name string) *volume {
		if dir := elsewhere[name]; dir != "" {
			return sp.watch(files, dir, reserve)
		}
		return usual
	}
	sp.queues, sp.content, sp.events = volumeOf(FlowFile), volumeOf(Content), volumeOf(Provenance)
	sp.measure()
	for _, v := range sp.volumes {
		if reserve > v.total/replayLevel {
			return nil, fmt.Errorf("a reserve of %s is too much for the disk of %s, which has %s in all; it may be a quarter of that",
				humanize.IBytes(uint64(reserve)), v.dir, humanize.IBytes(uint64(v.total)))
		}
		if v.under(1) {
			v.dropBallast()
		}
	}
	return sp, nil
}

func (sp *space) watch(files vfs.FS, dir string, reserve int64) *volume {
	v := &volume{space: sp, files: files, dir: dir, total: math.MaxInt64, reserve: reserve}
	v.free.Store(math.MaxInt64) // for a file system that does not tell
	if usage, err := files.GetDiskUsage(dir); err == nil && usage.TotalBytes > 0 {
		v.total = int64(min(usage.TotalBytes, math.MaxInt64))
	}
	if reserve == 0 {
		v.reserve = min(max(v.total/reserveShare, smallestReserve), largestReserve)
	}
	_, err := files.Stat(v.ballastPath())
	v.hasBallast = err == nil
	sp.volumes = append(sp.volumes, v)
	return v
}

func (sp *space) under(level int64) bool {
	return slices.ContainsFunc(sp.volumes, func(v *volume) bool { return v.under(level) })
}

func (sp *space) measure() {
	for _, v := range sp.volumes {
		v.measure()
	}
}

func (sp *space) keepBallast() (err error) {
	for _, v := range sp.volumes {
		err = errors.Join(err, v.keepBallast())
	}
	return err
}

func (sp *space) updatePause() {
	sp.pausing.Lock()
	paused := slices.ContainsFunc(sp.volumes, func(v *volume) bool { return v.short.Load() })
	was := sp.paused.Swap(paused)
	sp.pausing.Unlock()
	if was != paused {
		for changed := range sp.watchers.Range {
			(*changed.(*func()))()
		}
	}
}

func (v *volume) under(level int64) bool { return v.free.Load() < level*v.reserve }

func (v *volume) measure() {
	if usage, err := v.files.GetDiskUsage(v.dir); err == nil && usage.TotalBytes > 0 {
		v.claimed.Store(0)
		v.free.Store(int64(min(usage.AvailBytes, math.MaxInt64)))
	}
	v.short.Store(v.under(intakeLevel))
	v.space.updatePause()
}

// claim accounts for a write. It measures again often enough to notice other programs.
func (v *volume) claim(bytes int, mayUseReserve bool) error {
	v.free.Add(-int64(bytes))
	if v.claimed.Add(int64(bytes)) > v.reserve/4 || v.under(intakeLevel) {
		v.measure()
		if v.free.Add(-int64(bytes)); v.under(1) && !mayUseReserve {
			if v != v.space.volumes[0] {
				return fmt.Errorf("%w (its repository in %s)", ErrNoSpace, v.dir)
			}
			return ErrNoSpace
		}
	}
	return nil
}

func (v *volume) ballastPath() string { return v.files.PathJoin(v.dir, "ballast") }

// dropBallast frees the ballast, and reports whether there was one.
func (v *volume) dropBallast() bool {
	v.ballastMu.Lock()
	defer v.ballastMu.Unlock()
	had := v.hasBallast
	if had {
		err := v.files.Remove(v.ballastPath())
		v.hasBallast = err != nil && !errors.Is(err, fs.ErrNotExist)
	}
	return had && !v.hasBallast
}

// keepBallast makes the ballast when there is room to spare.
func (v *volume) keepBallast() error {
	v.ballastMu.Lock()
	defer v.ballastMu.Unlock()
	if v.hasBallast || v.under(replayLevel) {
		return nil
	}
	file, err := v.files.Create(v.ballastPath(), vfs.WriteCategoryUnspecified)
	if err == nil {
		v.hasBallast = true
		// Where a file system cannot allocate ahead, a write to a full disk waits instead.
		_ = file.Preallocate(0, v.reserve/2)
		err = file.Close()
	}
	if err != nil {
		return fmt.Errorf("cannot set space aside: %w", err)
	}
	return nil
}

func isDiskFull(err error) bool { return vfs.IsNoSpaceError(err) || errors.Is(err, syscall.EDQUOT) }

// makeRoom answers a write that met a full disk, and reports whether it freed the ballast.
func (s *Store) makeRoom(v *volume, mayUseBallast bool) bool {
	freed := mayUseBallast && v.dropBallast()
	v.measure()
	s.askForChores()
	return freed
}

// IntakePaused reports whether the disk is too full to take new data in.
func (s *Store) IntakePaused() bool { return s.space.paused.Load() }

// WatchSpace has a function called when IntakePaused changes, until stop is called. It must not block.
func (s *Store) WatchSpace(changed func()) (stop func()) {
	s.space.watchers.Store(&changed, nil)
	return func() { s.space.watchers.Delete(&changed) }
}
