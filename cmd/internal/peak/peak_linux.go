package peak

import (
	"os"
	"runtime/debug"
	"syscall"
)

// ForgetOwn keeps this process out of its next child's figure. Linux starts a child's
// ru_maxrss at the peak of the memory that it had before exec, which is the parent's. After
// this, that is only what the parent holds now, some 10 MB, so no figure is below that.
func ForgetOwn() error {
	debug.FreeOSMemory()
	const resetPeak = "5" // see proc_pid_clear_refs(5)
	return os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0)
}

// Bytes returns the most resident memory that a process had.
func Bytes(state *os.ProcessState) (int64, bool) {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10, true //nolint:unconvert // it is an int32 on some architectures
}
