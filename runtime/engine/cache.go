package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine/stored"
)

const (
	// One swap of a shared cache ends at so many keys, or bytes.
	swapKeys  = 1024
	swapBytes = 128 << 10
	// swapAttempts is how often a swap may meet another writer's before the transaction gives up for now.
	swapAttempts = 30
	// sharedPollPeriod is how often a shared cache is looked at for a Holder that watches it.
	sharedPollPeriod = time.Second
	// leasedCacheBytes bounds a processor's own cache where Raft has a copy of its state.
	leasedCacheBytes = 32_000_000
	// A watcher that is further behind than watchedKeys looks at everything.
	watchedKeys = 50_000
)

// cacheOwner starts the id under which a named cache is stored. No processor has such an id.
const cacheOwner = "cache:"

// caches is a component.Caches.
type caches struct {
	*Engine
	log zerolog.Logger
}

// nodeCache is a shelf under one definition's limits. A nil shelf stands for the processor's own.
type nodeCache struct {
	shelf  *shelf
	limits component.CacheLimits
}

func (c nodeCache) Get(_ context.Context, keys []string) ([][]byte, error) {
	return c.shelf.get(keys, c.limits)
}

func (caches) Own(limits component.CacheLimits) component.Cache { return nodeCache{limits: limits} }

// Node gives all definitions of a name the same shelf, as an old one may still be draining.
func (c caches) Node(name string, limits component.CacheLimits) (component.Cache, error) {
	c.registry.Lock()
	defer c.registry.Unlock()
	if c.shelves[name] == nil {
		ownerName := c.ownerName(cacheOwner) + name
		owners, err := c.store.Owners(ownerName)
		if err != nil {
			return nil, err
		}
		c.shelves[name] = newShelf(c.Engine, owners[ownerName], stateCache, c.log)
	}
	return nodeCache{c.shelves[name], limits}, nil
}

func (c caches) Cluster(name string, limits component.CacheLimits) (component.Cache, error) {
	if c.options.ClusterCache == nil {
		return c.Node(name, limits)
	}
	return c.options.ClusterCache(c.project+"/"+name, limits), nil
}

// resolve returns one of the two.
func (s *holderSession) resolve(c component.Cache) (nodeCache, component.SharedCache) {
	node, isNode := c.(nodeCache)
	if !isNode {
		return node, c.(component.SharedCache)
	}
	if node.shelf == nil {
		if node.shelf = s.depot.own; s.stage.lease != nil {
			node.limits.MaxSize = min(node.limits.MaxSize, leasedCacheBytes)
		}
	}
	if s.changes != nil && s.changes.shelf != node.shelf {
		panic("a transaction can use only one cache")
	}
	return node, nil
}

// Lookup and the other methods in this file are component.CacheSession.
func (s *holderSession) Lookup(c component.Cache, keys []string) (values [][]byte, err error) {
	node, shared := s.resolve(c)
	switch {
	case len(keys) == 0:
		return nil, nil
	case shared != nil:
		return shared.Get(s.consumer.patience, keys)
	case s.changes == nil:
		return node.shelf.get(keys, node.limits)
	}
	for _, key := range keys {
		values = append(values, s.changes.get(key))
	}
	return values, nil
}

func (s *holderSession) Update(c component.Cache, keys []string, change func(int, []byte) ([]byte, bool)) (err error) {
	node, shared := s.resolve(c)
	switch {
	case len(keys) == 0:
		return nil
	case shared != nil:
		return updateShared(s.consumer.patience, shared, keys, change)
	case s.changes == nil:
		if s.changes, err = node.shelf.begin(s.consumer.patience, node.limits, s.now, len(keys)); err != nil {
			return err
		}
	}
	for i, key := range keys {
		s.changes.update(key, func(old []byte) ([]byte, bool) { return change(i, old) })
	}
	return nil
}

func updateShared(ctx context.Context, c component.SharedCache, keys []string, change func(int, []byte) ([]byte, bool)) error {
	for first, width, conflicts := 0, swapKeys, 0; first < len(keys); {
		some := keys[first:min(len(keys), first+width)]
		values, err := c.Get(ctx, some)
		if err != nil {
			return err
		}
		swaps, covered := planSwaps(some, values, func(i int, old []byte) ([]byte, bool) { return change(first+i, old) })
		swapped := len(swaps) == 0
		if !swapped {
			if swapped, err = c.Swap(ctx, swaps); err != nil {
				return err
			}
		}
		if swapped {
			first, width, conflicts = first+covered, min(2*covered, swapKeys), 0
		} else if conflicts++; conflicts == swapAttempts {
			return component.Unavailable(errors.New("other writers keep changing the same keys of the cache"))
		} else {
			width = max(1, width/2) // fewer keys are less likely to meet another writer's
			time.Sleep(rand.N(time.Duration(conflicts) * time.Millisecond))
		}
	}
	return nil
}

// planSwaps returns the changes to as many of the keys as fit in one swap.
func planSwaps(keys []string, values [][]byte, change func(int, []byte) ([]byte, bool)) (swaps []component.Swap, covered int) {
	positions := map[string]int{}
	for bytes := 0; covered < len(keys) && bytes < swapBytes; covered++ {
		key, old := keys[covered], values[covered]
		at, again := positions[key]
		if again {
			old = swaps[at].New
		}
		value, changed := change(covered, old)
		switch {
		case !changed:
			continue
		case again:
			swaps[at].New = value
		default:
			positions[key], swaps = len(swaps), append(swaps, component.Swap{Key: key, Old: old, New: value})
		}
		bytes += len(key) + len(old) + len(value)
	}
	return swaps, covered
}

func (s *holderSession) Pin(c component.Cache) (token string, err error) {
	if _, shared := s.resolve(c); shared != nil && len(s.batch.pages) > 0 && s.batch.intent == nil {
		err = s.consumer.saveIntent(s.batch, strconv.AppendUint(nil, rand.Uint64(), 36))
	}
	return string(s.batch.intent), stored.Classify(err)
}

func (s *holderSession) Watch(c component.Cache) (keys []string, all bool) {
	w := &s.depot.watcher
	node, shared := s.resolve(c)
	if shared == nil {
		return w.take(node.shelf)
	}
	if all = !s.now.Before(w.nextPoll) || s.depot.flushing.Load(); all {
		w.nextPoll = s.now.Add(sharedPollPeriod)
	}
	return nil, all
}

// watcher collects the changes to a cache for a Holder.
type watcher struct {
	notify   func()
	shelf    *shelf
	nextPoll time.Time

	mu         sync.Mutex
	keys       []string
	overflowed bool
}

func (w *watcher) take(from *shelf) (keys []string, all bool) {
	if all = w.shelf == nil; all {
		w.shelf = from
		from.mu.Lock()
		from.watchers[w] = true
		from.mu.Unlock()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	keys, all = w.keys, all || w.overflowed
	w.keys, w.overflowed = nil, false
	return keys, all
}

func (w *watcher) tell(changes []shelfChange) {
	w.mu.Lock()
	if w.overflowed = w.overflowed || len(w.keys)+len(changes) > watchedKeys; !w.overflowed {
		for _, change := range changes {
			w.keys = append(w.keys, change.key)
		}
	}
	w.mu.Unlock()
	w.notify()
}

// forget stops watching, so that the next call says that anything may have changed.
func (w *watcher) forget() {
	if w.shelf != nil {
		w.shelf.mu.Lock()
		delete(w.shelf.watchers, w)
		w.shelf.mu.Unlock()
	}
	w.shelf, w.nextPoll = nil, time.Time{}
}
