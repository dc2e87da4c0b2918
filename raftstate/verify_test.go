package raftstate

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
)

func TestDamagedLogIsRefusedOrHarmless(t *testing.T) {
	dir, graph, page := t.TempDir(), bytes.Repeat([]byte("g"), 500), os.Getpagesize()
	m := open(t, dir)
	for revision := range uint64(12) {
		_, err := m.Apply(t.Context(), "plant", revision, Draft{Graph: graph})
		require.NoError(t, err)
	}
	require.NoError(t, m.Close())
	require.NoError(t, Verify(dir))
	whole, err := os.ReadFile(filepath.Join(dir, logFile))
	require.NoError(t, err)
	scrambled := func(from, to int) []byte {
		data := bytes.Clone(whole)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data[from*page : min(to*page, len(data))])
		return data
	}
	refused := func(data []byte) bool {
		dir := t.TempDir()
		path := filepath.Join(dir, logFile)
		require.NoError(t, os.WriteFile(path, data, 0o600))
		m, err := Open(t.Context(), Options{Dir: dir, Log: zerolog.Nop()})
		if err == nil {
			current, _ := m.Revision("plant")
			requireGraph(t, m, "plant", current.Number, string(graph))
			require.NoError(t, m.Close())
			return false
		}
		require.ErrorIs(t, err, ErrDamaged)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, "remove "+dir)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		require.True(t, bytes.Equal(data, after), "the file was changed")
		return true
	}
	for _, data := range [][]byte{scrambled(2, 10), scrambled(0, 2), whole[:9000], whole[:100], {}} {
		require.True(t, refused(data))
	}
	for at := range min(12, len(whole)/page) { // some of these are free
		refused(scrambled(at, at+1))
	}
}
