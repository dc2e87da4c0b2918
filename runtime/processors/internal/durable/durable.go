// Package durable makes what a processor does to local files survive a power cut.
package durable

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Sync is every fsync of a processor. A test replaces it to learn what a power cut would leave.
var Sync = (*os.File).Sync

// SyncDirectory makes a directory's entries durable.
func SyncDirectory(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err == nil {
		err = errors.Join(Sync(dir), dir.Close())
	}
	// A directory that is gone, write-only or read-only cannot be synced, nor any on some network shares.
	for _, excuse := range []error{fs.ErrNotExist, syscall.ENOTDIR, fs.ErrPermission, syscall.EROFS, syscall.EINVAL, errors.ErrUnsupported} {
		if errors.Is(err, excuse) {
			return nil
		}
	}
	return err
}

// Ancestors yields the directories above a path, from the nearest.
func Ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for parent := filepath.Dir(path); parent != path && yield(parent); parent = filepath.Dir(path) {
			path = parent
		}
	}
}
