package deploy

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/time/rate"

	"github.com/weir/weir/raftstate"
	"github.com/weir/weir/runtime/component"
)

// A node writes at most this many bytes a second to caches, which bounds the Raft log
// between two snapshots, and leaves it free for leases and applies.
const cacheBytesPerSecond = 2 << 20

// clusterCache is a component.SharedCache in Raft.
type clusterCache struct {
	host   *Host
	cache  raftstate.Cache
	budget *rate.Limiter
}

// clusterCaches is for engine.Options.
func (h *Host) clusterCaches() func(string, component.CacheLimits) component.SharedCache {
	budget := rate.NewLimiter(cacheBytesPerSecond, cacheBytesPerSecond)
	return func(name string, limits component.CacheLimits) component.SharedCache {
		return clusterCache{h, raftstate.Cache{Name: name, TTL: limits.TTL, MaxSize: limits.MaxSize}, budget}
	}
}

func (c clusterCache) Get(ctx context.Context, keys []string) ([][]byte, error) {
	if err := c.call(func() error { return c.host.member.Sync(ctx) }); err != nil {
		return nil, err
	}
	return c.host.member.ReadCache(c.cache, keys), nil
}

func (c clusterCache) Swap(ctx context.Context, changes []component.Swap) (bool, error) {
	old, next := map[string][]byte{}, make(map[string][]byte, len(changes))
	size := 0
	for _, change := range changes {
		if next[change.Key] = change.New; change.Old != nil {
			old[change.Key] = change.Old
		}
		size += len(change.Key) + len(change.Old) + len(change.New)
	}
	if err := c.budget.WaitN(ctx, size); err != nil {
		return false, component.Unavailable(err)
	}
	err := c.call(func() error { return c.host.member.SwapCache(ctx, c.cache, old, next) })
	if errors.Is(err, raftstate.ErrCacheConflict) {
		return false, nil
	}
	return err == nil, err
}

// call adds to the Raft log, which does not survive a full disk.
func (c clusterCache) call(propose func() error) error {
	err := errors.New("the disk of the data directory is nearly full")
	if !c.host.store.IntakePaused() {
		if err = propose(); err == nil {
			return nil
		}
	}
	return component.Unavailable(fmt.Errorf("cannot use the cluster's cache: %w", err))
}
