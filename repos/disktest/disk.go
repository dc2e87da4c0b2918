// Package disktest is a disk in memory that can fill, fail and lose its power, for tests
// of what is built on the repositories.
package disktest

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"path"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Kind is a kind of operation.
type Kind int

// The kinds. Effect is whatever a test does through Disk.Do.
const (
	Read Kind = iota
	Create
	Write
	Sync
	Rename
	Remove
	Effect
)

// Op is an operation that is about to happen.
type Op struct {
	Kind Kind
	Path string
}

var (
	// ErrStop, from a hook, stops the process before the operation. It is the error of
	// that operation and of all later ones.
	ErrStop = errors.New("the process has stopped")
	// ErrSwallow, from a hook, makes an operation succeed without happening.
	ErrSwallow = errors.New("the operation is swallowed")
)

// Disk is a vfs.FS as one process sees it. Its operations happen one at a time.
type Disk struct {
	vfs.FS
	mem *vfs.MemFS

	mu      sync.Mutex
	hook    func(Op) error
	stopped bool
	// taken is the space of each file; capacity is 0 for a disk without a limit.
	taken                  map[string]*int64
	capacity, used, others int64
	resynced               []string
}

// New returns an empty disk of a size, which is 0 for no limit.
func New(capacity int64) *Disk {
	mem := vfs.NewCrashableMem()
	return &Disk{FS: mem, mem: mem, taken: map[string]*int64{}, capacity: capacity}
}

// SetHook sets what is asked before each operation. An error of its fails the operation.
func (d *Disk) SetHook(hook func(Op) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hook = hook
}

// Do makes an effect outside the disk, such as an acknowledgement, unless the process has stopped.
func (d *Disk) Do(effect func()) error {
	return d.do(Effect, "", func() error { effect(); return nil })
}

func (d *Disk) do(kind Kind, name string, operation func() error) (err error) {
	if kind == Sync {
		runtime.Gosched() // as others would run during a real one
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stopped {
		err = ErrStop
	} else if d.hook != nil {
		err = d.hook(Op{kind, name})
	}
	switch d.stopped = errors.Is(err, ErrStop); {
	case err == nil:
		return operation()
	case errors.Is(err, ErrSwallow):
		return nil
	}
	return &fs.PathError{Op: "use", Path: name, Err: err}
}

// Stop stops the process now.
func (d *Disk) Stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stopped = true
}

// AfterKill stops the process, and returns the disk as the next one finds it: with all
// that was written, and no more of it synced than before.
func (d *Disk) AfterKill() *Disk {
	d.Stop()
	return d.successor(d.mem)
}

// AfterPowerCut stops the process, and returns the disk with what was synced and a share
// of the other blocks and names. Random may be nil if that share is 0.
func (d *Disk) AfterPowerCut(percentKept int, random *rand.Rand) *Disk {
	d.Stop()
	// A clone never keeps an unsynced removal, and a real disk may.
	d.walk("/", func(name string, info vfs.FileInfo) {
		if info.IsDir() && percentKept > 0 && random.IntN(100) < percentKept/2 {
			dir, _ := d.mem.OpenDir(name)
			_, _ = dir.Sync(), dir.Close()
		}
	})
	return d.successor(d.mem.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percentKept, RNG: random}))
}

func (d *Disk) successor(mem *vfs.MemFS) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := &Disk{FS: mem, mem: mem, taken: map[string]*int64{}, capacity: d.capacity}
	for name, size := range next.Sizes("/") {
		if allocated := d.taken[name]; allocated != nil && size == 0 {
			size = *allocated
		}
		next.taken[name] = &size
		next.used += size
	}
	return next
}

func (d *Disk) walk(dir string, visit func(name string, info vfs.FileInfo)) {
	names, _ := d.mem.List(dir)
	slices.Sort(names)
	for _, name := range names {
		if info, err := d.mem.Stat(path.Join(dir, name)); err == nil {
			if visit(path.Join(dir, name), info); info.IsDir() {
				d.walk(path.Join(dir, name), visit)
			}
		}
	}
}

// Sizes returns the length of each file under a directory.
func (d *Disk) Sizes(dir string) map[string]int64 {
	sizes := map[string]int64{}
	d.walk(dir, func(name string, info vfs.FileInfo) {
		if !info.IsDir() {
			sizes[name] = info.Size()
		}
	})
	return sizes
}

// Resynced lists the files that were synced again after a sync of theirs had failed.
func (d *Disk) Resynced() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.resynced)
}

// Fill lets another program take all the free space but some bytes.
func (d *Disk) Fill(leave int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.others = max(0, d.capacity-d.used-leave)
}

// Unfill gives back what Fill took.
func (d *Disk) Unfill() { d.Fill(math.MaxInt64 / 2) }

func (d *Disk) free() int64 {
	if d.capacity == 0 {
		return math.MaxInt64
	}
	return max(0, d.capacity-d.used-d.others)
}

// forget frees the space of a file, and leaves its open handles counting for nothing.
func (d *Disk) forget(name string) {
	if size := d.taken[name]; size != nil {
		d.used -= *size
		*size = math.MaxInt64
		delete(d.taken, name)
	}
}

// GetDiskUsage is part of vfs.FS.
func (d *Disk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.capacity == 0 {
		return vfs.DiskUsage{}, vfs.ErrUnsupported
	}
	return vfs.DiskUsage{TotalBytes: uint64(d.capacity), AvailBytes: uint64(d.free()), UsedBytes: uint64(d.used + d.others)}, nil
}

func (d *Disk) open(kind Kind, name string, open func() (vfs.File, error)) (vfs.File, error) {
	f := &file{disk: d, name: name}
	err := d.do(kind, name, func() (err error) {
		f.File, err = open()
		f.taken = d.taken[name]
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Create is part of vfs.FS.
func (d *Disk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.open(Create, name, func() (vfs.File, error) {
		if d.free() == 0 {
			return nil, &fs.PathError{Op: "create", Path: name, Err: syscall.ENOSPC}
		}
		d.forget(name)
		d.taken[name] = new(int64)
		return d.mem.Create(name, category)
	})
}

// Open is part of vfs.FS.
func (d *Disk) Open(name string, _ ...vfs.OpenOption) (vfs.File, error) {
	return d.open(Read, name, func() (vfs.File, error) { return d.mem.Open(name) })
}

// OpenReadWrite is part of vfs.FS.
func (d *Disk) OpenReadWrite(name string, category vfs.DiskWriteCategory, _ ...vfs.OpenOption) (vfs.File, error) {
	return d.open(Read, name, func() (vfs.File, error) { return d.mem.OpenReadWrite(name, category) })
}

// OpenDir is part of vfs.FS.
func (d *Disk) OpenDir(name string) (vfs.File, error) {
	return d.open(Read, name, func() (vfs.File, error) { return d.mem.OpenDir(name) })
}

// ReuseForWrite is part of vfs.FS.
func (d *Disk) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.open(Rename, newName, func() (vfs.File, error) {
		d.move(oldName, newName)
		return d.mem.ReuseForWrite(oldName, newName, category)
	})
}

// Rename is part of vfs.FS.
func (d *Disk) Rename(oldName, newName string) error {
	return d.do(Rename, newName, func() error {
		d.move(oldName, newName)
		return d.mem.Rename(oldName, newName)
	})
}

func (d *Disk) move(oldName, newName string) {
	if size := d.taken[oldName]; size != nil {
		d.forget(newName)
		d.taken[newName] = size
		delete(d.taken, oldName)
	}
}

// Remove is part of vfs.FS.
func (d *Disk) Remove(name string) error {
	return d.do(Remove, name, func() error {
		d.forget(name)
		return d.mem.Remove(name)
	})
}

// MkdirAll is part of vfs.FS.
func (d *Disk) MkdirAll(dir string, permissions fs.FileMode) error {
	return d.do(Create, dir, func() error { return d.mem.MkdirAll(dir, permissions) })
}

// Lock is part of vfs.FS.
func (d *Disk) Lock(name string) (lock io.Closer, err error) {
	err = d.do(Create, name, func() error { lock, err = d.mem.Lock(name); return err })
	return lock, err
}
