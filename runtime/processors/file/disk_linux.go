package file

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }

// renameNoReplace fails with fs.ErrExist rather than overwrite.
func renameNoReplace(from, to string) error {
	switch err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE); {
	case err == nil:
		return nil
	case isAny(err, unix.EINVAL, errors.ErrUnsupported):
		return linkAndRemove(from, to)
	default:
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
}
