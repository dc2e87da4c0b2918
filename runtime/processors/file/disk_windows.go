package file

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

const (
	errInvalidName = windows.ERROR_INVALID_NAME
	errOtherDevice = windows.ERROR_NOT_SAME_DEVICE
	openDirectory  = 0
)

// versionOf takes the creation time for ctime: a copy keeps its mtime, but is created anew.
func versionOf(info fs.FileInfo) version {
	created := info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()
	return version{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: created}
}

// renameNoReplace fails with fs.ErrExist rather than overwrite.
func renameNoReplace(from, to string) error {
	source, fromErr := windows.UTF16PtrFromString(from)
	target, toErr := windows.UTF16PtrFromString(to)
	err := errors.Join(fromErr, toErr)
	if err == nil {
		err = windows.MoveFileEx(source, target, windows.MOVEFILE_WRITE_THROUGH)
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// tryLock locks a byte far past the end, since Windows keeps readers out of a locked range.
func tryLock(file *os.File) (bool, error) {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}
