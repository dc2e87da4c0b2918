package raftstate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

const (
	lockFile     = "LOCK"
	logFile      = "raft.db"
	draftLogFile = "raft.db.new"
	// nextLogFile is a whole log that is about to replace the log and the snapshots.
	nextLogFile   = "raft.db.next"
	snapshotsDir  = "snapshots"
	keptSnapshots = 2
)

// Keys of the stable store. The first is raft's.
const (
	termKey      = "CurrentTerm"
	memberKey    = "weir/member"
	runKey       = "weir/run"
	noteKey      = "weir/note"
	committedKey = "weir/committed"
)

// ErrLocked refuses a directory that another member has open.
var ErrLocked = errors.New("another weir process is using the directory")

// storage is a member's directory: raft's log, stable and snapshot stores.
type storage struct {
	*raftboltdb.BoltStore
	snapshots raft.SnapshotStore
	dir       string
	lock      *flock.Flock
	log       hclog.Logger

	// committed is the stored index of an entry that is known to be committed.
	committed atomic.Uint64
	// reconfigured is when the log was opened, or last took a change of members.
	reconfigured atomic.Pointer[time.Time]
	grown        Signal
}

func openStorage(dir string, log hclog.Logger) (*storage, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &storage{dir: dir, lock: flock.New(filepath.Join(dir, lockFile)), log: log}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, ErrLocked
	}
	if err := s.open(); err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	return s, nil
}

func (s *storage) open() (err error) {
	if err := s.finishReplacing(); err != nil {
		return err
	}
	if s.snapshots, err = raft.NewFileSnapshotStoreWithLogger(s.dir, keptSnapshots, s.log); err != nil {
		return err
	}
	path := filepath.Join(s.dir, logFile)
	if _, err = os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		err = s.createLog(logFile, s.bootstrap)
	} else if err == nil {
		err = Verify(s.dir)
	}
	if err != nil {
		return err
	}
	if s.BoltStore, err = raftboltdb.New(raftboltdb.Options{Path: path, MsgpackUseNewTimeFormat: true}); err != nil {
		return err
	}
	committed, _ := s.GetUint64([]byte(committedKey)) // 0 if there is none
	s.committed.Store(committed)
	s.reconfigured.Store(new(time.Now()))
	return nil
}

func (s *storage) bootstrap(draft *raftboltdb.BoltStore) error {
	_, transport := raft.NewInmemTransport(founder)
	return raft.BootstrapCluster(newConfig(founder, DefaultTimeout, s), draft, draft, s.snapshots, transport, onlyVoter(founder))
}

func onlyVoter(id string) raft.Configuration {
	return raft.Configuration{Servers: []raft.Server{{ID: raft.ServerID(id), Address: raft.ServerAddress(id)}}}
}

// createLog builds a log under another name, so that a crash leaves either a whole log or
// none. Raft's own bootstrap takes two writes, and cannot resume between them.
func (s *storage) createLog(name string, fill func(*raftboltdb.BoltStore) error) error {
	path := filepath.Join(s.dir, draftLogFile)
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	draft, err := raftboltdb.New(raftboltdb.Options{
		Path: path, NoSync: true, BoltOptions: &bbolt.Options{NoGrowSync: true}, MsgpackUseNewTimeFormat: true,
	})
	if err != nil {
		return err
	}
	if err := errors.Join(fill(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(path, filepath.Join(s.dir, name)); err != nil {
		return err
	}
	return errors.Join(syncDirectory(s.dir), syncDirectory(filepath.Dir(s.dir)))
}

// finishReplacing puts nextLogFile in place, if there is one. It can be repeated after a crash.
func (s *storage) finishReplacing() error {
	next := filepath.Join(s.dir, nextLogFile)
	if _, err := os.Stat(next); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(s.dir, snapshotsDir)), syncDirectory(s.dir)); err != nil {
		return err
	}
	return errors.Join(os.Rename(next, filepath.Join(s.dir, logFile)), syncDirectory(s.dir))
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

func (s *storage) memberID() string {
	id, _ := s.Get([]byte(memberKey)) // nil if there is none
	return cmp.Or(string(id), founder)
}

// nextRun returns a number above that of every earlier start, whether the clock or the directory has been set back.
func (s *storage) nextRun() (uint64, error) {
	last, _ := s.GetUint64([]byte(runKey)) // 0 if there is none
	run := max(last+1, uint64(time.Now().UnixMilli()))
	return run, s.SetUint64([]byte(runKey), run)
}

// rememberCommitted may fail: a restart then knows less until it hears from a leader.
func (s *storage) rememberCommitted(index uint64) {
	if index > s.committed.Load() && s.SetUint64([]byte(committedKey), index) == nil {
		s.committed.Store(index)
	}
}

func (s *storage) StoreLogs(entries []*raft.Log) error {
	if slices.ContainsFunc(entries, func(entry *raft.Log) bool { return entry.Type == raft.LogConfiguration }) {
		s.reconfigured.Store(new(time.Now()))
	}
	defer s.grown.Notify()
	return s.BoltStore.StoreLogs(entries)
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
