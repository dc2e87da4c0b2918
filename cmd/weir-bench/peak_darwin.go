package main

import (
	"os"
	"syscall"
)

func forgetOwnPeak() error { return nil }

func peakBytes(state *os.ProcessState) (int64, bool) {
	return state.SysUsage().(*syscall.Rusage).Maxrss, true
}
