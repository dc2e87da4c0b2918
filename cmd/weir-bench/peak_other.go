//go:build !linux && !darwin

package main

import "os"

func forgetOwnPeak() error { return nil }

// peakBytes is unknown here, so the report leaves memory out.
func peakBytes(*os.ProcessState) (int64, bool) { return 0, false }
