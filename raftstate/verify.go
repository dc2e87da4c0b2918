package raftstate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

// ErrDamaged refuses a log that cannot be read.
var ErrDamaged = errors.New("damaged")

// Verify reads the log in a stopped member's directory, if there is one, and changes nothing.
// The log has no checksums, so it finds only damage to the structure.
func Verify(dir string) error {
	path := filepath.Join(dir, logFile)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close() // bbolt does not, if it panics
	if err := readLog(file, lastSnapshot(dir)); err != nil {
		return fmt.Errorf("%s is %w (%w). Restore it, or remove %s: under `weir run` that loses no queued data",
			path, ErrDamaged, err, dir)
	}
	return nil
}

// lastSnapshot reads the index from the names that raft gives snapshots, as opening its store would write.
func lastSnapshot(dir string) (last uint64) {
	names, _ := os.ReadDir(filepath.Join(dir, snapshotsDir))
	for _, name := range names {
		var term, index uint64
		if _, err := fmt.Sscanf(name.Name(), "%d-%d-", &term, &index); err == nil && filepath.Ext(name.Name()) != ".tmp" {
			last = max(last, index)
		}
	}
	return last
}

// readLog meets here the panics and memory faults with which bbolt and raft answer damage,
// as later they would come in goroutines where nothing can recover them.
func readLog(file *os.File, snapshot uint64) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = errors.New("a page is missing or cannot be read")
		}
	}()
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		return errors.New("it is empty")
	}
	store, err := raftboltdb.New(raftboltdb.Options{Path: file.Name(), BoltOptions: &bbolt.Options{
		ReadOnly: true, PreLoadFreelist: true,
		OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil },
	}})
	if err != nil {
		return err
	}
	defer func() { _ = store.Close() }()
	if _, err := store.GetUint64([]byte(termKey)); err != nil {
		return err
	}
	first, firstErr := store.FirstIndex()
	last, err := store.LastIndex()
	if err := errors.Join(firstErr, err); err != nil {
		return err
	}
	if _, err := store.Get([]byte(memberKey)); last == 0 && first == 0 && (snapshot > 0 || err == nil) {
		return nil // it has just joined, or been recovered
	}
	for index := first; index <= max(first, last); index++ {
		var entry raft.Log
		err := store.GetLog(index, &entry)
		if errors.Is(err, raft.ErrLogNotFound) && index <= snapshot { // a snapshot from the leader leaves a gap
			continue
		}
		if err != nil || entry.Index != index || entry.Type > raft.LogConfiguration {
			return fmt.Errorf("entry %d cannot be read", index)
		}
		if entry.Type == raft.LogConfiguration {
			raft.DecodeConfiguration(entry.Data)
		}
	}
	return nil
}
