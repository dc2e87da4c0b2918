package disktest

import (
	"io/fs"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

type file struct {
	vfs.File
	disk       *Disk
	name       string
	taken      *int64
	position   int64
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

func (f *file) write(p []byte, offset int64, write func([]byte) (int, error)) (n int, err error) {
	err = f.disk.do(Write, f.name, func() error {
		fits, full := f.allocate(offset, int64(len(p)))
		if n, err = write(p[:fits]); err != nil {
			return err
		}
		return full
	})
	return n, err
}

func (f *file) Write(p []byte) (int, error) {
	n, err := f.write(p, f.position, f.File.Write)
	f.position += int64(n)
	return n, err
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	return f.write(p, offset, func(p []byte) (int, error) { return f.File.WriteAt(p, offset) })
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
