package repos

import (
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const spaceRetry = 100 * time.Millisecond

// patientFS is the file system that Pebble sees. Pebble dies on any write error, so a
// write that meets a full disk gives up the ballast and then waits for room, which holds
// every commit back until there is some. A sync is never repeated.
type patientFS struct {
	vfs.FS
	store *Store
}

func (p patientFS) Unwrap() vfs.FS { return p.FS }

func (p patientFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return p.open(func() (vfs.File, error) { return p.FS.Create(name, category) })
}

func (p patientFS) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return p.open(func() (vfs.File, error) { return p.FS.ReuseForWrite(oldName, newName, category) })
}

func (p patientFS) Rename(oldName, newName string) error {
	return p.store.withRoom(func() error { return p.FS.Rename(oldName, newName) })
}

func (p patientFS) open(open func() (vfs.File, error)) (file vfs.File, err error) {
	if err := p.store.withRoom(func() error { file, err = open(); return err }); err != nil {
		return nil, err
	}
	return patientFile{file, p.store}, nil
}

type patientFile struct {
	vfs.File
	store *Store
}

func (f patientFile) Write(p []byte) (written int, err error) {
	err = f.store.withRoom(func() error {
		n, err := f.File.Write(p[written:])
		written += max(n, 0)
		return err
	})
	return written, err
}

// withRoom repeats an operation for as long as it fails for want of space.
func (s *Store) withRoom(operation func() error) error {
	for waited := false; ; {
		err := operation()
		if err == nil || !vfs.IsNoSpaceError(err) {
			return err
		}
		s.space.measure()
		s.askForChores()
		if s.space.dropBallast() {
			continue
		}
		if !s.patient.Load() {
			return s.fail(err)
		}
		if !waited {
			waited = true
			s.options.Log.Error().Err(err).Msg("the disk of the data directory is full; waiting for room")
		}
		time.Sleep(spaceRetry)
	}
}

// StopWaitingForRoom fails the store if a write is waiting on a full disk, now or later.
// A node that has to stop calls it.
func (s *Store) StopWaitingForRoom() { s.patient.Store(false) }
