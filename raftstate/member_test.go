package raftstate

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t testing.TB, dir string) *Member {
	t.Helper()
	m, err := Open(t.Context(), Options{Dir: dir, Log: zerolog.Nop()})
	require.NoError(t, err)
	return m
}

func TestStateSurvivesARestart(t *testing.T) {
	dir := t.TempDir()
	m := open(t, dir)
	_, exists := m.Revision("plant")
	require.False(t, exists)
	_, err := m.Apply(t.Context(), "plant", 0, Draft{Graph: []byte("one")})
	require.NoError(t, err)
	second, err := m.Apply(t.Context(), "plant", 1, Draft{Graph: []byte("two"), By: "ci", About: []byte(`{"commit":"abc"}`)})
	require.NoError(t, err)
	require.Equal(t, uint64(2), second.Number)
	require.NotZero(t, second.Time)
	require.NoError(t, m.Set(t.Context(), "\xff", []byte("binary")))
	require.NoError(t, m.Set(t.Context(), "empty", []byte{}))
	require.NoError(t, m.Set(t.Context(), "gone", []byte("x")))
	require.NoError(t, m.Set(t.Context(), "gone", nil))
	require.NoError(t, m.Close())

	m = open(t, dir)
	got, _ := m.Revision("plant")
	require.Equal(t, second, got)
	require.Equal(t, []byte("binary"), m.Get("\xff"))
	require.Nil(t, m.Get("\xfe"))
	require.Equal(t, []byte{}, m.Get("empty"))
	require.Nil(t, m.Get("gone"))
	require.NoError(t, m.Close())
}

func TestOneOfRacingAppliesWins(t *testing.T) {
	m := open(t, t.TempDir())
	var racers sync.WaitGroup
	var wins atomic.Int32
	for range 8 {
		racers.Go(func() {
			if _, err := m.Apply(t.Context(), "plant", 0, Draft{}); err == nil {
				wins.Add(1)
			} else {
				assert.ErrorIs(t, err, ErrStale)
			}
		})
	}
	racers.Wait()
	require.Equal(t, int32(1), wins.Load())
	_, err := m.Apply(t.Context(), "other", 0, Draft{})
	require.NoError(t, err, "projects count their revisions apart")
	require.NoError(t, m.Close())
}

func TestSnapshotReplacesTheOldLog(t *testing.T) {
	dir := t.TempDir()
	m := open(t, dir)
	applied, err := m.Apply(t.Context(), "plant", 0, Draft{Graph: []byte("graph")})
	require.NoError(t, err)
	var writers sync.WaitGroup
	for i := range 3 * snapshotEvery {
		writers.Go(func() { assert.NoError(t, m.Set(t.Context(), strconv.Itoa(i), []byte{byte(i)})) })
	}
	writers.Wait()
	require.NoError(t, m.Close())

	m = open(t, dir)
	first, err := m.storage.FirstIndex()
	require.NoError(t, err)
	require.Greater(t, first, uint64(2*snapshotEvery))
	got, _ := m.Revision("plant")
	require.Equal(t, applied, got)
	for i := range 3 * snapshotEvery {
		require.Equal(t, []byte{byte(i)}, m.Get(strconv.Itoa(i)))
	}
	require.NoError(t, m.Close())
}

func TestDirectoryInUseIsRefused(t *testing.T) {
	dir := t.TempDir()
	m := open(t, dir)
	_, err := Open(t.Context(), Options{Dir: dir, Log: zerolog.Nop()})
	require.ErrorIs(t, err, ErrLocked)
	require.NoError(t, m.Close())
}

func TestTornBootstrapStartsAgain(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, draftLogFile), make([]byte, 5000), 0o600))
	m := open(t, dir)
	require.NoError(t, m.Set(t.Context(), "k", []byte("v")))
	require.NoError(t, m.Close())
}

func TestEntryOfANewerWeirIsRefused(t *testing.T) {
	for entry, want := range map[string]string{
		"\x03{}":               "format version 3",
		"\x01" + `{"lease":1}`: "does not know its command",
	} {
		dir := t.TempDir()
		m := open(t, dir)
		require.NoError(t, m.raft.Apply([]byte(entry), 0).Error())
		require.ErrorContains(t, m.Set(t.Context(), "k", []byte("v")), want)
		require.NoError(t, m.Close())
		_, err := Open(t.Context(), Options{Dir: dir, Log: zerolog.Nop()})
		require.ErrorContains(t, err, want)
	}
}

func TestEndedContextProposesNothing(t *testing.T) {
	m := open(t, t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, m.Set(ctx, "k", []byte("v")), context.Canceled)
	require.Nil(t, m.Get("k"))
	require.NoError(t, m.Close())
}

func TestRaftLogsAtDebugOnly(t *testing.T) {
	for level, says := range map[zerolog.Level]bool{zerolog.DebugLevel: true, zerolog.InfoLevel: false} {
		var out bytes.Buffer
		m, err := Open(t.Context(), Options{Dir: t.TempDir(), Log: zerolog.New(&out).Level(level)})
		require.NoError(t, err)
		require.NoError(t, m.Close())
		require.Equal(t, says, bytes.Contains(out.Bytes(), []byte("election won")))
	}
}

func BenchmarkReopen(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		require.NoError(b, open(b, dir).Close())
	}
}
