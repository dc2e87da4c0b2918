package repos_test

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/disktest"
)

var apart = repos.Dirs{repos.FlowFile: "/fast/queues", repos.Content: "/big/content", repos.Provenance: "/slow/events"}

// onRealFiles opens a store on the machine's own file system, where directories can be copied.
func onRealFiles(t *testing.T, dir string, dirs repos.Dirs) (*node, error) {
	store, err := repos.Open(repos.Options{Dir: dir, Dirs: dirs})
	return &node{t: t, Store: store}, err
}

func filled(t *testing.T, dir string, dirs repos.Dirs) []string {
	n, err := onRealFiles(t, dir, dirs)
	require.NoError(t, err)
	defer n.stop()
	require.NoError(t, n.record(0, 2))
	return n.fill(1, 3, 100)
}

func requireHolds(t *testing.T, dir string, dirs repos.Dirs, names []string) {
	t.Helper()
	n, err := onRealFiles(t, dir, dirs)
	require.NoError(t, err)
	defer n.stop()
	require.Equal(t, names, n.read(1))
	events, err := n.recorded()
	require.NoError(t, err)
	require.Equal(t, numbers(0, 2), events)
}

func requireRefused(t *testing.T, dir string, dirs repos.Dirs, message string) {
	t.Helper()
	_, err := onRealFiles(t, dir, dirs)
	require.ErrorContains(t, err, message)
}

func forEachRepository(t *testing.T, test func(t *testing.T, name string)) {
	for name := range apart {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			test(t, name)
		})
	}
}

func TestRepositoryElsewhereIsFoundAndNeverTakenForEmpty(t *testing.T) {
	forEachRepository(t, func(t *testing.T, name string) {
		names := filled(t, "data", repos.Dirs{name: "disk/repo"})
		require.NoDirExists(t, filepath.Join("data", name))
		requireHolds(t, "data", nil, names)

		requireRefused(t, "data", repos.Dirs{name: "other"}, "was last used in")
		requireRefused(t, "data", repos.Dirs{name: "data/" + name}, "was last used in")
		require.NoDirExists(t, "other")
		require.NoError(t, os.Rename("disk", "unmounted"))
		requireRefused(t, "data", nil, "is its disk mounted?")
		require.NoError(t, os.MkdirAll("disk/repo", 0o700))
		requireRefused(t, "data", repos.Dirs{name: "disk/repo"}, "is its disk mounted?")

		requireHolds(t, "data", repos.Dirs{name: "unmounted/repo"}, names)
		require.NoError(t, os.Remove(filepath.Join("data", repos.LocationsFile)))
		requireRefused(t, "data", nil, repos.LocationsFile+" is missing")
		requireHolds(t, "data", repos.Dirs{name: "unmounted/repo"}, names)
	})
}

func TestRepositoryMovesOutAndBack(t *testing.T) {
	forEachRepository(t, func(t *testing.T, name string) {
		names, usual := filled(t, "data", nil), filepath.Join("data", name)
		requireRefused(t, "data", repos.Dirs{name: "out"}, "move the whole directory")
		require.NoError(t, os.CopyFS("out", os.DirFS(usual)))
		requireRefused(t, "data", repos.Dirs{name: "out"}, "is both in")
		require.NoError(t, os.RemoveAll(usual))
		requireHolds(t, "data", repos.Dirs{name: "out"}, names)
		requireHolds(t, "data", nil, names)
		require.NoError(t, os.Rename("out", usual))
		requireHolds(t, "data", repos.Dirs{name: usual}, names)
		requireHolds(t, "data", nil, names)
	})
}

func TestDirectoryOfAnotherIsRefused(t *testing.T) {
	forEachRepository(t, func(t *testing.T, name string) {
		names := filled(t, "first", repos.Dirs{name: "shared"})
		filled(t, "second", nil)
		requireRefused(t, "new", repos.Dirs{name: "shared"}, "belongs to another node")
		requireRefused(t, "second", repos.Dirs{name: "shared"}, "belongs to another node")
		requireRefused(t, "new", repos.Dirs{name: "second/" + name}, "belongs to another node")
		requireRefused(t, "new", repos.Dirs{name: "second"}, "is not empty")
		requireRefused(t, "new", repos.Dirs{name: "new/raft"}, "overlaps")
		requireRefused(t, "new", repos.Dirs{repos.Content: "both", repos.Provenance: "both"}, "overlaps")

		require.NoError(t, os.CopyFS("copy", os.DirFS("first")))
		requireRefused(t, "copy", nil, "is a copy of")
		require.NoError(t, os.Rename("first", "old"))
		requireHolds(t, "copy", nil, names)
	})
}

func TestDataDirectoryWithoutMarksOpensAndCanThenMove(t *testing.T) {
	t.Chdir(t.TempDir())
	names := filled(t, "data", nil)
	marks, _ := filepath.Glob("data/*/weir-owner-*")
	require.Len(t, marks, 3)
	for _, file := range append(marks, "data/"+repos.LocationsFile) {
		require.NoError(t, os.Remove(file))
	}
	requireRefused(t, "data", repos.Dirs{repos.Content: "out"}, "start this version once")
	requireHolds(t, "data", nil, names)
	require.NoError(t, os.Rename("data/content", "out"))
	requireHolds(t, "data", repos.Dirs{repos.Content: "out"}, names)
}

func TestCrashInTheFirstOpenOfRepositoriesApartStartsUnaided(t *testing.T) {
	for _, percentKept := range []int{0, 50} {
		for operations, stored := 0, false; !stored; operations++ {
			n := newNode(t, 0, repos.Options{Dirs: apart})
			n.stopAfter(operations)
			stored = n.open() == nil && n.put("page", 100, 1) == nil
			n.cutPower(percentKept, uint64(operations))
			n.options.Dirs = nil
			n.cutPower(0, 0)
			require.Equal(t, apart, n.Dirs())
			if stored {
				require.Equal(t, []string{"page"}, n.read(1))
			}
			n.kill()
		}
	}
}

// secondDisk reports its own free space for the directories under one.
type secondDisk struct {
	*disktest.Disk
	under string
	free  atomic.Uint64
}

func (d *secondDisk) GetDiskUsage(dir string) (vfs.DiskUsage, error) {
	if strings.HasPrefix(dir, d.under) {
		return vfs.DiskUsage{TotalBytes: smallDisk, AvailBytes: d.free.Load()}, nil
	}
	return vfs.DiskUsage{TotalBytes: 1 << 40, AvailBytes: 1 << 40}, nil
}

func TestEachDiskIsWatched(t *testing.T) {
	for _, dir := range []string{dataDir, apart[repos.FlowFile], apart[repos.Content], apart[repos.Provenance]} {
		files := &secondDisk{Disk: disktest.New(0), under: dir}
		files.free.Store(smallDisk)
		_, err := repos.Open(repos.Options{Dir: dataDir, Dirs: apart, FS: files, ReserveBytes: smallDisk / 2})
		require.ErrorContains(t, err, "too much for the disk of "+dir)
		store, err := repos.Open(repos.Options{Dir: dataDir, Dirs: apart, FS: files, ReserveBytes: reserve})
		require.NoError(t, err)
		n := &node{t: t, Store: store}
		n.fill(1, 1, 100)
		require.NoError(t, n.Tidy())
		require.Contains(t, files.Sizes(dir), path.Join(dir, "ballast"))

		files.free.Store(reserve / 2)
		require.NoError(t, n.Tidy())
		require.True(t, n.IntakePaused(), dir)
		if err := n.put("more", 100, 2); dir == apart[repos.FlowFile] || dir == apart[repos.Content] {
			require.ErrorIs(t, err, repos.ErrNoSpace)
			require.ErrorContains(t, err, dir)
		}
		require.NoError(t, n.drain(1))
		files.free.Store(smallDisk)
		n.await("intake resumes", func() bool { return !n.IntakePaused() })
		n.stop()
	}
}
