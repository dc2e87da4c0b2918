package pagecache

import "golang.org/x/sys/unix"

func drop(descriptor uintptr) { _ = unix.Fadvise(int(descriptor), 0, 0, unix.FADV_DONTNEED) }
