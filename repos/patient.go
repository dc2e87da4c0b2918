package repos

import (
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weir/weir/repos/disk"
)

const spaceRetry = 100 * time.Millisecond

// patientFS is the file system that Pebble sees. Pebble panics on some write errors and
// retries others for ever, so it is shown none.
//
// A write that meets a full disk gives up the ballast and then waits for room, which
// holds every commit back until there is some. Any other error fails the store. From
// then on Pebble's changes go nowhere, so that the directory stays as after a crash and
// Pebble can still be closed. Whoever uses Pebble must therefore ask Store.Err afterwards.
type patientFS struct {
	vfs.FS
	store *Store
	// nowhere holds the files that are made after the failure, which Pebble may read back.
	nowhere *vfs.MemFS
}

func (p patientFS) Unwrap() vfs.FS { return p.FS }

func (p patientFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if strings.HasPrefix(p.PathBase(name), "marker.") {
		// Pebble makes a manifest, makes the marker that names it and removes the old marker
		// before it syncs the directory. A power cut may keep any of the three without the others.
		p.syncDirOf(name)
		defer p.syncDirOf(name)
	}
	return p.create(name, func() (vfs.File, error) { return p.FS.Create(name, category) })
}

func (p patientFS) syncDirOf(name string) {
	if err := disk.SyncDir(p.FS, p.PathDir(name)); err != nil {
		_ = p.store.fail(err)
	}
}

func (p patientFS) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return p.create(newName, func() (vfs.File, error) { return p.FS.ReuseForWrite(oldName, newName, category) })
}

func (p patientFS) create(name string, create func() (vfs.File, error)) (file vfs.File, err error) {
	if p.store.insist(func() error { file, err = create(); return err }); file == nil {
		return p.nowhere.Create(p.PathBase(name), vfs.WriteCategoryUnspecified)
	}
	return patientFile{file, p.store}, nil
}

func (p patientFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	if file, err := p.nowhere.Open(p.PathBase(name)); err == nil {
		return file, nil
	}
	return p.FS.Open(name, options...)
}

func (p patientFS) OpenDir(name string) (vfs.File, error) {
	dir, err := p.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return patientFile{dir, p.store}, nil
}

func (p patientFS) Rename(oldName, newName string) error {
	p.store.insist(func() error { return p.FS.Rename(oldName, newName) })
	return nil
}

func (p patientFS) Remove(name string) error {
	if p.store.Err() == nil {
		return p.FS.Remove(name)
	}
	return nil
}

type patientFile struct {
	vfs.File
	store *Store
}

func (f patientFile) Write(p []byte) (int, error) {
	written := 0
	f.store.insist(func() error {
		n, err := f.File.Write(p[written:])
		written += max(n, 0)
		return err
	})
	return len(p), nil
}

func (f patientFile) Sync() error     { return f.hide(f.File.Sync()) }
func (f patientFile) SyncData() error { return f.hide(f.File.SyncData()) }
func (f patientFile) Close() error    { return f.hide(f.File.Close()) }

func (f patientFile) SyncTo(length int64) (bool, error) {
	fullSync, err := f.File.SyncTo(length)
	return fullSync, f.hide(err)
}

func (f patientFile) hide(err error) error {
	if err != nil {
		_ = f.store.fail(err)
	}
	return nil
}

// insist returns once the operation has succeeded or the store has failed. It repeats
// the operation for as long as that fails for want of space.
func (s *Store) insist(operation func() error) {
	for waited := false; s.Err() == nil; {
		err := operation()
		switch {
		case err == nil:
			return
		case isDiskFull(err) && s.makeRoom(s.space.queues, true):
		case !isDiskFull(err) || !s.patient.Load():
			_ = s.fail(err)
		default:
			if !waited {
				waited = true
				s.options.Log.Error().Err(err).Msg("the disk of the data directory is full; waiting for room")
			}
			time.Sleep(spaceRetry)
		}
	}
}

// StopWaitingForRoom fails the store if a write is waiting on a full disk, now or later.
// A node that has to stop calls it.
func (s *Store) StopWaitingForRoom() { s.patient.Store(false) }
