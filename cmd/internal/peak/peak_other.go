//go:build !linux && !darwin

package peak

import "os"

// ForgetOwn has nothing to do here.
func ForgetOwn() error { return nil }

// Bytes is unknown here.
func Bytes(*os.ProcessState) (int64, bool) { return 0, false }
