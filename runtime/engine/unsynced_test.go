package engine_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos/disktest"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/runtime/engine"
)

// slowDisk can hold up the syncs of the log of commits.
type slowDisk struct {
	*disktest.Disk
	syncing sync.RWMutex
}

func (d *slowDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.Disk.Create(name, category)
	if err == nil && strings.HasSuffix(name, ".log") {
		file = slowFile{file, d}
	}
	return file, err
}

type slowFile struct {
	vfs.File
	disk *slowDisk
}

func (f slowFile) SyncData() error { return f.Sync() }

func (f slowFile) Sync() error {
	f.disk.syncing.RLock()
	defer f.disk.syncing.RUnlock()
	return f.File.Sync()
}

// requireWaitsForSync changes state, and requires that tell does not return before that is on disk.
func (f *fleet) requireWaitsForSync(name string, change func(), isVisible func() bool, tell func()) {
	var told atomic.Bool
	var running sync.WaitGroup
	defer running.Wait()
	f.disks[name].syncing.Lock()
	defer f.disks[name].syncing.Unlock()
	running.Go(change)
	require.Eventually(f.t, isVisible, time.Minute, time.Millisecond)
	running.Go(func() { tell(); told.Store(true) })
	require.Never(f.t, told.Load, 200*time.Millisecond, 10*time.Millisecond)
}

func (f *fleet) owner(name string, processor int) flowfile.Owner {
	owners, err := f.stores[name].Owners()
	require.NoError(f.t, err)
	return owners["default/"+string(f.graph.Processors[processor].ID())]
}

func (f *fleet) hasState(name string, owner flowfile.Owner) (found bool) {
	_ = f.stores[name].ScanState(owner, "", func(string, []byte) error { found = true; return nil })
	return found
}

func TestSenderHearsOfNoPageThatIsNotOnDisk(t *testing.T) {
	f := newFleet(t, countTo("enabled = false"), "a")
	e, owner, c := f.engines["a"], f.owner("a", 1), engine.Consignment{Project: "default", ID: f.graph.Processors[1].ID(), Node: "b"}
	f.requireWaitsForSync("a", func() { _ = e.Receive(c, strings.NewReader(""), func() {}) },
		func() bool { return f.hasState("a", owner) }, func() { _, _ = e.Ask(t.Context(), c) })
}

func TestCopyGetsNoCursorThatIsNotOnDisk(t *testing.T) {
	f := newFleet(t, countTo("enabled = false"), "a")
	owner, lease := f.owner("a", 0), heldLease{table: &leaseTable{copied: map[string][]byte{}}}
	tx := f.stores["a"].Begin()
	tx.SetState(owner, "pnext", []byte("1"))
	f.requireWaitsForSync("a", func() { _ = tx.Commit() },
		func() bool { return f.hasState("a", owner) }, func() { _ = f.engines["a"].Mirror(t.Context(), f.graph.Processors[0].ID(), lease) })
	require.Len(t, lease.table.copied, 1)
}
