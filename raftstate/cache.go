package raftstate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Every node has all caches in memory and in each snapshot, and each change in its log.
const (
	// MaxCacheBytes bounds one cache, and maxCachesBytes all of them.
	MaxCacheBytes  = 32 << 20
	maxCachesBytes = 128 << 20
	maxSwapBytes   = 1 << 20

	cacheEntryOverhead = 64
	writtenBytes       = 8
)

// ErrCacheConflict refuses a swap, because a key no longer has its old value.
var ErrCacheConflict = errors.New("the cache has changed")

// Cache names a cache, and says how long it keeps an entry and how much it holds.
type Cache struct {
	Name    string        `json:"name"`
	TTL     time.Duration `json:"ttl"`
	MaxSize int64         `json:"max_size"`
}

// cacheTable is changed in place, like leasedState. An entry is when it was written, and then its value.
type cacheTable struct {
	Entries entries `json:"entries"`
	Size    int64   `json:"size"`
	// Swept is when expired entries were last deleted, and by Ends all have expired.
	Swept int64 `json:"swept"`
	Ends  int64 `json:"ends"`
}

func writtenAt(entry []byte) int64 { return int64(binary.BigEndian.Uint64(entry)) }

func (c Cache) valueOf(entry []byte, now int64) []byte {
	if entry == nil || now-writtenAt(entry) >= int64(c.TTL) {
		return nil
	}
	return entry[writtenBytes:]
}

func (t *cacheTable) set(key string, entry []byte) {
	if old := t.Entries[key]; old != nil {
		t.Size -= int64(len(key) + len(old) + cacheEntryOverhead)
	}
	if delete(t.Entries, key); entry != nil {
		t.Entries[key], t.Size = entry, t.Size+int64(len(key)+len(entry)+cacheEntryOverhead)
	}
}

// ReadCache returns this member's value of each key, or nil. The values must not be changed.
func (m *Member) ReadCache(c Cache, keys []string) [][]byte {
	return read(m, func(t *tables) [][]byte {
		values, table, now := make([][]byte, len(keys)), t.Caches[c.Name], time.Now().UnixNano()
		for i, key := range keys {
			values[i] = c.valueOf(table.Entries[key], now)
		}
		return values
	})
}

// SwapCache writes all of next if each of its keys has the value in old, and otherwise fails
// with ErrCacheConflict. A nil value is no entry.
func (m *Member) SwapCache(ctx context.Context, c Cache, old, next map[string][]byte) error {
	size := 0
	for key, value := range next {
		size += len(key) + len(value) + len(old[key])
	}
	if size > maxSwapBytes {
		return fmt.Errorf("a change of %d bytes is too large for a cluster's cache", size)
	}
	return m.propose(ctx, command{SwapCache: &swapCache{c, time.Now().UnixNano(), old, next}})
}

type swapCache struct {
	Cache Cache   `json:"cache"`
	Now   int64   `json:"now"`
	Old   entries `json:"old"`
	Next  entries `json:"next"`
}

func (c *swapCache) apply(t *tables) error {
	table := t.Caches[c.Cache.Name]
	for key := range c.Next {
		present, old := c.Cache.valueOf(table.Entries[key], c.Now), c.Old[key]
		if (present == nil) != (old == nil) || !bytes.Equal(present, old) {
			return ErrCacheConflict
		}
	}
	room := int64(maxCachesBytes)
	for name, other := range t.Caches {
		if name != c.Cache.Name && other.Ends > c.Now {
			room -= other.Size
		}
	}
	limit := min(c.Cache.MaxSize, MaxCacheBytes)
	if room < limit && table.Size+maxSwapBytes > room {
		return fmt.Errorf("the cluster's caches hold %d MiB together, which is the limit", maxCachesBytes>>20)
	}
	maps.DeleteFunc(t.Caches, func(_ string, other cacheTable) bool { return other.Ends <= c.Now }) // such as those of removed services
	if table.Entries == nil {
		table.Entries = entries{}
	}
	for key, value := range c.Next {
		if value != nil {
			value = append(binary.BigEndian.AppendUint64(make([]byte, 0, writtenBytes+len(value)), uint64(c.Now)), value...)
		}
		table.set(key, value)
	}
	if table.Size > limit || c.Now-table.Swept > int64(c.Cache.TTL/4) {
		c.sweep(&table, limit)
	}
	table.Ends = max(table.Ends, c.Now+int64(c.Cache.TTL))
	t.Caches[c.Cache.Name] = table
	return nil
}

// sweep reads all entries, so a cache that is full loses an eighth at once.
func (c *swapCache) sweep(table *cacheTable, limit int64) {
	table.Swept = c.Now
	for key, entry := range table.Entries {
		if c.Cache.valueOf(entry, c.Now) == nil {
			table.set(key, nil)
		}
	}
	if table.Size <= limit {
		return
	}
	type aged struct {
		key     string
		written int64
	}
	all := make([]aged, 0, len(table.Entries))
	for key, entry := range table.Entries {
		all = append(all, aged{key, writtenAt(entry)})
	}
	slices.SortFunc(all, func(a, b aged) int { return cmp.Or(cmp.Compare(a.written, b.written), cmp.Compare(a.key, b.key)) })
	for i := 0; table.Size > limit-limit/8; i++ {
		table.set(all[i].key, nil)
	}
}
