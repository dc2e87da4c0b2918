//go:build linux || darwin

package file

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

const (
	errInvalidName = syscall.EILSEQ
	errOtherDevice = syscall.EXDEV
	openDirectory  = syscall.O_DIRECTORY
)

func versionOf(info fs.FileInfo) version {
	stat := info.Sys().(*syscall.Stat_t)
	return version{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: changeTime(stat), Inode: stat.Ino}
}

// tryLock takes the file's advisory lock, which lasts until the file is closed.
func tryLock(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}
