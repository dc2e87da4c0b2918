//go:build !linux

package pagecache

func drop(uintptr) {}
