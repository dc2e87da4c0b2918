package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/cmd/internal/peak"
)

func TestPeakMemoryIsTheChildsOwn(t *testing.T) {
	const large = 200
	programs, err := findPrograms(&options{weir: os.Args[0]})
	require.NoError(t, err)
	peakOfCopying := func(size int64) float64 {
		run := &trial{fixture: &fixture{root: t.TempDir()}, program: programs[copyLoopName], dir: t.TempDir()}
		require.NoError(t, os.Mkdir(run.path(inDir), 0o755))
		require.NoError(t, writeSynced(filepath.Join(run.path(inDir), "holes"), func(f *os.File) error { return f.Truncate(size) }))
		// Without its output directory the loop fails, after reading the file and before writing it.
		p, err := run.start(t.Context(), untilDone)
		require.NoError(t, err)
		<-p.exited
		bytes, _ := peak.Bytes(p.cmd.ProcessState)
		return float64(bytes) / megabyte
	}

	// This raises the peak of the test itself, outside the heap, which the race detector would shadow.
	ballast, err := syscall.Mmap(-1, 0, large*megabyte, syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_POPULATE)
	require.NoError(t, err)
	require.NoError(t, syscall.Munmap(ballast))

	assert.Less(t, peakOfCopying(1), float64(large))
	assert.Greater(t, peakOfCopying(large*megabyte), float64(large))
}
