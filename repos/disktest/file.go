package disktest

import (
	"bytes"
	"cmp"
	"io/fs"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

type file struct {
	vfs.File
	disk       *Disk
	name       string
	taken      *int64
	written    int64 // in one run from the start
	syncFailed bool
}

func (f *file) Read(p []byte) (n int, err error) {
	err = f.disk.do(Read, f.name, func() error { n, err = f.File.Read(p); return err })
	return n, err
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.disk.do(Read, f.name, func() error { n, err = f.File.ReadAt(p, offset); return err })
	return n, err
}

// allocate takes space for as much of a range as fits, and returns how much that is.
func (f *file) allocate(offset, length int64) (int64, error) {
	start := max(offset, *f.taken)
	growth := max(0, offset+length-start)
	fits := min(growth, f.disk.free())
	if fits > 0 {
		f.disk.used += start + fits - *f.taken
		*f.taken = start + fits
	}
	if fits < growth {
		return length - growth + fits, &fs.PathError{Op: "write", Path: f.name, Err: syscall.ENOSPC}
	}
	return length, nil
}

func (f *file) Write(p []byte) (int, error) { return f.WriteAt(p, f.written) }

func (f *file) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.disk.do(Write, f.name, func() error {
		fits, full := f.allocate(offset, int64(len(p)))
		if offset == f.written { // the memory file's WriteAt grows it a byte at a time
			n, err = f.File.Write(bytes.Clone(p[:fits]))
			f.written += int64(n)
		} else {
			n, err = f.File.WriteAt(p[:fits], offset)
		}
		return cmp.Or(err, full)
	})
	return n, err
}

func (f *file) Preallocate(offset, length int64) error {
	return f.disk.do(Write, f.name, func() error {
		_, err := f.allocate(offset, length)
		return err
	})
}

func (f *file) Sync() error {
	err := f.disk.do(Sync, f.name, f.File.Sync)
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.syncFailed {
		f.disk.resynced = append(f.disk.resynced, f.name)
	}
	f.syncFailed = f.syncFailed || err != nil && !f.disk.stopped
	return err
}

func (f *file) SyncData() error { return f.Sync() }
