package raftstate

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

const (
	lockFile      = "LOCK"
	logFile       = "raft.db"
	draftLogFile  = "raft.db.new"
	keptSnapshots = 2
)

// ErrLocked refuses a directory that another member has open.
var ErrLocked = errors.New("another weir process is using the directory")

// storage is a member's directory: raft's log, stable and snapshot stores.
type storage struct {
	*raftboltdb.BoltStore
	snapshots raft.SnapshotStore
	lock      *flock.Flock
}

func openStorage(dir string, config *raft.Config, transport raft.Transport) (*storage, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &storage{lock: flock.New(filepath.Join(dir, lockFile))}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, ErrLocked
	}
	if err := s.open(dir, config, transport); err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	return s, nil
}

func (s *storage) open(dir string, config *raft.Config, transport raft.Transport) (err error) {
	if s.snapshots, err = raft.NewFileSnapshotStoreWithLogger(dir, keptSnapshots, config.Logger); err != nil {
		return err
	}
	path := filepath.Join(dir, logFile)
	if _, err = os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		err = s.bootstrap(dir, config, transport)
	} else if err == nil {
		err = Verify(dir)
	}
	if err != nil {
		return err
	}
	s.BoltStore, err = raftboltdb.New(raftboltdb.Options{Path: path, MsgpackUseNewTimeFormat: true})
	return err
}

// bootstrap builds the first log under another name, so that a crash leaves either a
// whole log or none. Raft's own bootstrap takes two writes, and cannot resume between them.
func (s *storage) bootstrap(dir string, config *raft.Config, transport raft.Transport) error {
	path := filepath.Join(dir, draftLogFile)
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	draft, err := raftboltdb.New(raftboltdb.Options{
		Path: path, NoSync: true, BoltOptions: &bbolt.Options{NoGrowSync: true}, MsgpackUseNewTimeFormat: true,
	})
	if err != nil {
		return err
	}
	members := raft.Configuration{Servers: []raft.Server{{ID: config.LocalID, Address: transport.LocalAddr()}}}
	err = raft.BootstrapCluster(config, draft, draft, s.snapshots, transport, members)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(path, filepath.Join(dir, logFile)); err != nil {
		return err
	}
	return errors.Join(syncDirectory(dir), syncDirectory(filepath.Dir(dir)))
}

func syncDirectory(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a directory
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Set skips a value that is stored already: raft rewrites its term and its vote at
// each start, and a write costs two fsyncs.
func (s *storage) Set(key, value []byte) error {
	if stored, err := s.Get(key); err == nil && bytes.Equal(stored, value) {
		return nil
	}
	return s.BoltStore.Set(key, value)
}

// SetUint64 is Set in the encoding that BoltStore.GetUint64 reads.
func (s *storage) SetUint64(key []byte, value uint64) error {
	return s.Set(key, binary.BigEndian.AppendUint64(nil, value))
}

func (s *storage) close() error { return errors.Join(s.Close(), s.lock.Unlock()) }
