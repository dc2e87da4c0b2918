package main

import (
	"os"
	"runtime/debug"
	"syscall"
)

// forgetOwnPeak keeps this process out of its next child's figure. Linux starts a child's
// ru_maxrss at the peak of the memory that it had before exec, which is the parent's. After
// this, that is only what the parent holds now, some 10 MB, so no figure is below that.
func forgetOwnPeak() error {
	debug.FreeOSMemory()
	const resetPeak = "5" // see proc_pid_clear_refs(5)
	return os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0)
}

func peakBytes(state *os.ProcessState) (int64, bool) {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10, true //nolint:unconvert // it is an int32 on some architectures
}
