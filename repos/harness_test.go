package repos_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/content"
	"github.com/weir/weir/repos/disk"
	"github.com/weir/weir/repos/disktest"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/provenance"
)

const (
	dataDir = "/data"
	// eventually bounds a wait for the store's own goroutines.
	eventually = time.Minute
)

// node is a store on a disk that outlives it. Its pages hold a name as their body, and
// perhaps one block of content that follows from the name.
type node struct {
	*repos.Store
	t       *testing.T
	disk    *disktest.Disk
	options repos.Options
	log     logBuffer
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func newNode(t *testing.T, capacity int64, options repos.Options) *node {
	return &node{t: t, disk: disktest.New(capacity), options: options}
}

func start(t *testing.T, capacity int64, options repos.Options) *node {
	t.Helper()
	n := newNode(t, capacity, options)
	require.NoError(t, n.open())
	t.Cleanup(n.kill)
	return n
}

func (n *node) open() (err error) {
	n.options.Dir, n.options.FS, n.options.Log = dataDir, n.disk, zerolog.New(&n.log).Level(zerolog.WarnLevel)
	n.Store, err = repos.Open(n.options)
	return err
}

// kill ends the process, and leaves the disk as it is.
func (n *node) kill() {
	if n.disk.Stop(); n.Store != nil {
		_ = n.Close() // it cannot write any more
	}
	n.Store, n.disk = nil, n.disk.AfterKill()
}

func (n *node) stop() {
	n.t.Helper()
	require.NoError(n.t, n.Close())
	n.Store = nil
}

func (n *node) restart() {
	n.t.Helper()
	n.stop()
	require.NoError(n.t, n.open())
}

// cutPower restarts on what was synced and a share of the rest.
func (n *node) cutPower(percentKept int, seed uint64) {
	n.t.Helper()
	n.kill()
	n.disk = n.disk.AfterPowerCut(percentKept, rand.New(rand.NewPCG(seed, 0)))
	require.NoError(n.t, n.open())
}

// stopAfter stops the process once it has made so many more operations.
func (n *node) stopAfter(operations int) {
	n.disk.SetHook(func(disktest.Op) error {
		if operations--; operations < 0 {
			return disktest.ErrStop
		}
		return nil
	})
}

func (n *node) queue(owner int) *flowfile.Queue {
	return n.Queue(flowfile.QueueID{Owner: flowfile.Owner(owner)})
}

func blockOf(name string, size int) []byte {
	return bytes.Repeat([]byte(name+" "), size/len(name)+1)[:size]
}

// put commits one page to each of the queues. They share a block of the given size, if any.
func (n *node) put(name string, size int, owners ...int) (err error) {
	tx := n.Begin()
	page := flowfile.Page{Count: 1, Size: int64(size), Body: []byte(name)}
	if size > 0 {
		page.Extents = make([]content.Extent, 1)
		page.Extents[0], err = tx.WriteBlock(blockOf(name, size))
	}
	for i := 0; i < len(owners) && err == nil; i++ {
		err = tx.Add(n.queue(owners[i]), nil, page)
	}
	if err != nil {
		tx.Abort()
		return err
	}
	return tx.Commit()
}

// putInline commits a large page without content. A few make Pebble start a new log and write a table.
func (n *node) putInline(owner int) error {
	tx := n.Begin()
	return errors.Join(tx.Add(n.queue(owner), nil, flowfile.Page{Count: 1, Body: blockOf("x", 60_000)}), tx.Commit())
}

// fill puts numbered pages in a queue, and returns their names.
func (n *node) fill(owner, count, size int) (names []string) {
	n.t.Helper()
	for i := range count {
		names = append(names, fmt.Sprintf("page-%d-%04d", owner, i))
		require.NoError(n.t, n.put(names[i], size, owner))
	}
	return names
}

func (n *node) take(owner int) ([]*flowfile.Page, error) {
	return n.queue(owner).Take(func(*flowfile.Page) flowfile.Choice { return flowfile.Take })
}

// read returns the names in a queue, having checked their content and the queue's totals.
func (n *node) read(owner int) (names []string) {
	n.t.Helper()
	pages, err := n.take(owner)
	require.NoError(n.t, err)
	var sum flowfile.Totals
	for _, page := range pages {
		names, sum = append(names, string(page.Body)), sum.Add(flowfile.Totals{Pages: 1, Count: 1, Size: page.Size})
		for _, extent := range page.Extents {
			block, err := n.ReadBlock(extent, nil)
			require.NoError(n.t, err)
			require.True(n.t, bytes.Equal(blockOf(string(page.Body), int(page.Size)), block), "the content of %s", page.Body)
		}
		page.Release()
	}
	totals, _ := n.queue(owner).Totals()
	require.Equal(n.t, sum, totals)
	return names
}

// drain removes all of a queue, as a delivery does.
func (n *node) drain(owner int) error {
	pages, err := n.take(owner)
	if err != nil {
		return err
	}
	tx := n.Begin()
	tx.UseReserve()
	for _, page := range pages {
		tx.Remove(page)
	}
	return tx.Commit()
}

// files lists the files of one repository whose names match.
func (n *node) files(repository, pattern string) (names []string, bytes int64) {
	for name, size := range n.disk.Sizes(path.Join(dataDir, repository)) {
		if matches, _ := path.Match(pattern, path.Base(name)); matches {
			names, bytes = append(names, name), bytes+size
		}
	}
	slices.Sort(names)
	return names, bytes
}

func (n *node) lastFile(repository, pattern string) string {
	n.t.Helper()
	names, _ := n.files(repository, pattern)
	require.NotEmpty(n.t, names)
	return names[len(names)-1]
}

func (n *node) readFile(name string) []byte {
	n.t.Helper()
	data, err := disk.ReadFile(n.disk, name)
	require.NoError(n.t, err)
	return data
}

func (n *node) writeFile(name string, data []byte) {
	n.t.Helper()
	file, err := n.disk.Create(name, vfs.WriteCategoryUnspecified)
	require.NoError(n.t, err)
	_, err = file.WriteAt(data, 0)
	require.NoError(n.t, err)
	require.NoError(n.t, file.Sync())
	require.NoError(n.t, file.Close())
	require.NoError(n.t, disk.SyncDir(n.disk, path.Dir(name)))
}

func (n *node) flipBit(name string, offset int) {
	n.t.Helper()
	data := n.readFile(name)
	data[offset] ^= 1
	n.writeFile(name, data)
}

// record commits one event about each of some FlowFiles, each in a block of its own.
func (n *node) record(first, count uint64) error {
	for id := first; id < first+count; id++ {
		var events provenance.Builder
		events.Add(&provenance.Event{Type: provenance.Create, Processor: "source", FlowFile: id})
		tx := n.Begin()
		if err := tx.Record(events.Seal(nil, time.Now())); err != nil {
			return err
		}
		if err := tx.Commit(); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) recorded() (ids []uint64, err error) {
	err = n.Events(func(e *provenance.Event) error {
		ids = append(ids, e.FlowFile)
		return nil
	})
	return ids, err
}

func numbers(first, count uint64) (all []uint64) {
	for i := range count {
		all = append(all, first+i)
	}
	return all
}
