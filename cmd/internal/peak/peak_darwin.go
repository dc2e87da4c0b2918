package peak

import (
	"os"
	"syscall"
)

// ForgetOwn has nothing to do here.
func ForgetOwn() error { return nil }

// Bytes returns the most resident memory that a process had.
func Bytes(state *os.ProcessState) (int64, bool) {
	return state.SysUsage().(*syscall.Rusage).Maxrss, true
}
