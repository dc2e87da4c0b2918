package raftstate

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCacheSwapsAllOrNothingAndSurvivesARestart(t *testing.T) {
	dir, c := t.TempDir(), Cache{Name: "c", TTL: time.Hour, MaxSize: 1 << 20}
	m := open(t, dir)
	require.NoError(t, m.SwapCache(t.Context(), c, nil, entries{"\xff": []byte("1"), "empty": {}, "gone": []byte("2")}))
	require.ErrorIs(t, m.SwapCache(t.Context(), c, nil, entries{"new": []byte("3"), "empty": []byte("4")}), ErrCacheConflict)
	require.NoError(t, m.SwapCache(t.Context(), c, entries{"gone": []byte("2")}, entries{"gone": nil}))
	require.ErrorContains(t, m.SwapCache(t.Context(), c, nil, entries{"huge": make([]byte, maxSwapBytes)}), "too large")
	require.NoError(t, m.Close())

	m = open(t, dir)
	require.Equal(t, [][]byte{[]byte("1"), {}, nil, nil}, m.ReadCache(c, []string{"\xff", "empty", "gone", "new"}))
	require.NoError(t, m.Close())
}

func TestCacheIsBoundedAndTheSameAfterASnapshot(t *testing.T) {
	c, original, restored := Cache{Name: "c", TTL: time.Hour, MaxSize: 10_000}, newTables(), newTables()
	for n := range 1000 {
		swap := swapCache{Cache: c, Now: int64(n/10) * int64(time.Second), Next: entries{fmt.Sprint(n): []byte("value")}}
		require.NoError(t, swap.apply(&original))
		require.NoError(t, swap.apply(&restored))
		require.LessOrEqual(t, original.Caches["c"].Size, c.MaxSize)
		if n%100 == 50 {
			data, err := encode(snapshot(restored.clone()))
			require.NoError(t, err)
			restored, err = readTables(bytes.NewReader(data))
			require.NoError(t, err)
		}
	}
	require.Equal(t, original.Caches, restored.Caches)
	require.Contains(t, original.Caches["c"].Entries, "900")
	require.NotContains(t, original.Caches["c"].Entries, "800")

	later := swapCache{Cache: c, Now: int64(2 * time.Hour), Next: entries{"999": []byte("anew")}}
	require.NoError(t, later.apply(&original), "an entry that has expired is none")
	require.Len(t, original.Caches["c"].Entries, 1)
	other := swapCache{Cache: Cache{"other", time.Hour, 1000}, Now: int64(4 * time.Hour), Next: entries{"k": {}}}
	require.NoError(t, other.apply(&original))
	require.NotContains(t, original.Caches, "c")
}
