package repos_test

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/disk"
	"github.com/weir/weir/repos/disktest"
	"github.com/weir/weir/repos/flowfile"
)

// atEveryOperation cuts the power at each operation of work in turn, until work gets through.
func atEveryOperation(t *testing.T, options repos.Options, prepare func(*node), work func(*node) error, check func(*node)) {
	for operations, finished := 0, false; !finished; operations++ {
		for _, percentKept := range []int{0, 50, 100} {
			n := start(t, 0, options)
			prepare(n)
			n.stopAfter(operations)
			finished = work(n) == nil && n.disk.Do(func() {}) == nil
			n.cutPower(percentKept, uint64(operations))
			check(n)
			require.NotContains(t, n.log.String(), "damaged")
			n.kill()
		}
	}
}

func TestWhatIsAcknowledgedSurvivesAPowerCut(t *testing.T) {
	var acknowledged []string
	atEveryOperation(t, repos.Options{SegmentBytes: 10_000}, func(*node) { acknowledged = nil },
		func(n *node) error {
			for i, size := range []int{0, 9000, 9000, 0, 9000} {
				if err := n.put(fmt.Sprint("page", i), size, 1); err != nil {
					return err
				}
				acknowledged = append(acknowledged, fmt.Sprint("page", i))
			}
			return nil
		},
		func(n *node) {
			found := n.read(1)
			require.Contains(t, []int{0, 1}, len(found)-len(acknowledged), "at most the one in doubt is there too")
			require.True(t, slices.Equal(acknowledged, found[:len(acknowledged)]))
		})
}

func TestRecoverySurvivesAPowerCutOfItsOwn(t *testing.T) {
	var names []string
	atEveryOperation(t, repos.Options{},
		func(n *node) { names = n.fill(1, 3, 100); n.kill() },
		(*node).open,
		func(n *node) { require.Equal(t, names, n.read(1)) })
}

func TestOldBytesInAReusedLogAreNotTakenForDamage(t *testing.T) {
	for seed := range uint64(4) {
		n := start(t, 0, repos.Options{})
		var reused atomic.Bool
		n.disk.SetHook(func(op disktest.Op) error {
			reused.CompareAndSwap(false, op.Kind == disktest.Rename && path.Ext(op.Path) == ".log")
			return nil
		})
		for !reused.Load() {
			require.NoError(t, errors.Join(n.putInline(2), n.drain(2)))
		}
		names := n.fill(1, 3, 0)
		n.stopAfter(2 + 3*int(seed))
		for n.putInline(2) == nil {
			continue
		}
		n.cutPower(70, seed)
		require.Equal(t, names, n.read(1))
		require.NotContains(t, n.log.String(), "damaged")
		n.kill()
	}
}

func TestMarkerNeverOutlivesTheManifestItNames(t *testing.T) {
	n := start(t, 0, repos.Options{})
	n.stop()
	var steps []string
	n.disk.SetHook(func(op disktest.Op) error {
		switch name := path.Base(op.Path); {
		case op.Kind == disktest.Sync && name == "flowfile":
			steps = append(steps, "sync")
		case op.Kind == disktest.Create && strings.HasPrefix(name, "marker.manifest"):
			steps = append(steps, "new")
		case op.Kind == disktest.Remove && strings.HasPrefix(name, "marker.manifest"):
			steps = append(steps, "old")
		case op.Kind == disktest.Create && strings.HasPrefix(name, "MANIFEST"):
			steps = append(steps, "manifest")
		}
		return nil
	})
	require.NoError(t, n.open())
	n.disk.SetHook(nil)
	require.Contains(t, strings.Join(steps, " "), "manifest sync new sync old")
}

func TestPowerCutDuringCleanUpKeepsWhatIsQueued(t *testing.T) {
	var stuck []string
	atEveryOperation(t, repos.Options{SegmentBytes: 4000, ReplayBytes: 5000},
		func(n *node) {
			stuck = nil
			for i := range 4 {
				stuck = append(stuck, fmt.Sprint("stuck", i))
				require.NoError(t, errors.Join(n.put(stuck[i], 10, 1), n.put("passing", 4000, 2), n.put("passing", 4000, 2)))
			}
		},
		func(n *node) error { return errors.Join(n.drain(2), n.Tidy()) },
		func(n *node) {
			require.Equal(t, stuck, n.read(1))
			require.Contains(t, []int{0, 8}, len(n.read(2)))
			require.NoError(t, errors.Join(n.drain(1), n.drain(2), n.Tidy()))
			left, _ := n.files("content", "0*.[cp]*")
			require.Empty(t, left)
		})
}

func TestCompactionKeepsWhatAnUnsyncedCommitDrops(t *testing.T) {
	var holdSyncs atomic.Bool
	held, release := make(chan struct{}), make(chan struct{})
	n := &node{t: t, disk: disktest.New(0)}
	var err error
	n.Store, err = repos.Open(repos.Options{Dir: dataDir, SegmentBytes: 1000, FS: errorfs.Wrap(n.disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData && path.Ext(op.Path) == ".log" && holdSyncs.Swap(false) {
			close(held)
			<-release
		}
		return nil
	}))})
	require.NoError(t, err)
	defer n.kill()
	require.NoError(t, errors.Join(n.put("stuck", 10, 1), n.put("leaving", 10, 2), n.put("passing", 5000, 3), n.put("next", 10, 1), n.drain(3)))

	holdSyncs.Store(true)
	var work sync.WaitGroup
	work.Go(func() { _ = n.drain(2) })
	<-held
	n.await("the drop is visible", func() bool { live, _ := n.Extents(0); return len(live) <= 1 })
	work.Go(func() { _ = n.Tidy() })
	time.Sleep(50 * time.Millisecond) // for a compaction that would not wait
	require.NoError(t, disk.SyncDir(n.disk, dataDir+"/content"))
	n.disk.Stop()
	close(release)
	work.Wait()
	n.cutPower(0, 0)
	require.Equal(t, []string{"leaving"}, n.read(2))
}

func TestEventsAreFiledOnceThroughAPowerCut(t *testing.T) {
	options := repos.Options{}
	options.Provenance.Bytes = 8 * 200 // a few blocks to a segment
	atEveryOperation(t, options,
		func(n *node) { require.NoError(t, errors.Join(n.record(0, 2), n.Tidy(), n.record(2, 10))) },
		(*node).Tidy,
		func(n *node) {
			require.NoError(t, n.record(12, 1))
			ids, err := n.recorded()
			require.NoError(t, err)
			require.Equal(t, numbers(0, 13), ids)
		})
}

func TestFailedFsyncStopsTheStoreAndIsNeverRepeated(t *testing.T) {
	for _, pattern := range []string{"*.content", "content", "*.packing", "*.log", "*.sst", "MANIFEST*", "flowfile", "*.events", "provenance"} {
		t.Run(pattern, func(t *testing.T) {
			n := start(t, 0, repos.Options{SegmentBytes: 1000})
			failed := false
			n.disk.SetHook(func(op disktest.Op) error {
				if matches, _ := path.Match(pattern, path.Base(op.Path)); matches && op.Kind == disktest.Sync && !failed {
					failed = true
					return syscall.EIO
				}
				return nil
			})
			var acknowledged []string
			for i := 0; i < 1000 && n.Err() == nil; i++ {
				if name := fmt.Sprint("page", i); n.put(name, 10, 1) == nil {
					acknowledged = append(acknowledged, name)
				}
				_ = errors.Join(n.put("passing", 1000, 2), n.drain(2), n.putInline(3), n.record(uint64(i), 1), n.Tidy())
			}
			require.ErrorIs(t, n.Err(), syscall.EIO)
			require.ErrorContains(t, n.Err(), "cannot sync /data/")
			<-n.Failed()
			require.ErrorIs(t, n.put("late", 0, 1), syscall.EIO)
			_, err := n.State(1, "cursor")
			require.ErrorIs(t, err, syscall.EIO, "state that may not be on disk must not be acted on")
			require.ErrorIs(t, n.Close(), syscall.EIO)
			require.Empty(t, n.disk.Resynced())

			n.Store = nil
			n.cutPower(0, 0)
			require.Subset(t, n.read(1), acknowledged)
		})
	}
}

func TestRecoveryDoesNotReadTheBacklog(t *testing.T) {
	readsAtOpen := func(pages int) (reads int) {
		n := start(t, 0, repos.Options{})
		for range pages / 100 {
			tx := n.Begin()
			for range 100 {
				require.NoError(t, tx.Add(n.queue(1), nil, flowfile.Page{Count: 1000, Body: blockOf("x", 200)}))
			}
			require.NoError(t, tx.Commit())
		}
		n.restart() // which moves the log into tables
		n.stop()
		n.disk.SetHook(func(op disktest.Op) error {
			if op.Kind == disktest.Read {
				reads++
			}
			return nil
		})
		require.NoError(t, n.open())
		n.disk.SetHook(nil)
		totals, _ := n.queue(1).Totals()
		require.EqualValues(t, 1000*pages, totals.Count)
		return reads
	}
	// The larger backlog takes 2,000 blocks.
	require.Less(t, readsAtOpen(40_000), readsAtOpen(100)+400)
}

func TestSecondProcessIsRefused(t *testing.T) {
	options := repos.Options{Dir: t.TempDir()}
	first, err := repos.Open(options)
	require.NoError(t, err)
	_, err = repos.Open(options)
	require.ErrorContains(t, err, "is in use by another weir process")
	require.NoError(t, first.Close())
	second, err := repos.Open(options)
	require.NoError(t, err)
	require.NoError(t, second.Close())
}

func TestNewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	for _, repository := range []string{"flowfile", "content", "provenance"} {
		n := start(t, 0, repos.Options{})
		n.fill(1, 1, 100)
		n.stop()
		dir := path.Join(dataDir, repository)
		require.NoError(t, disk.Mark(n.disk, dir, "weir-format-9"))
		before := n.disk.Sizes(dir)
		require.ErrorContains(t, n.open(), dir+" has format version 9, and this weir reads up to")
		require.Equal(t, before, n.disk.Sizes(dir))
	}
}
