//go:build unix

package inspect

import (
	"io/fs"
	"syscall"
)

// allocated counts space that is set aside beyond a file's end too.
func allocated(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }
