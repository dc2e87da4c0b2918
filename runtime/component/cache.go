package component

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/value"
)

const (
	// MaxKeyBytes bounds the key of a bin or of a cache's entry.
	MaxKeyBytes = 512
	// MaxCacheValueBytes bounds a value of any cache.
	MaxCacheValueBytes = 256 << 10
)

// Key returns text as it is, or its digest if it is longer than MaxKeyBytes.
func Key(text string) string {
	if len(text) <= MaxKeyBytes {
		return text
	}
	digest := sha256.Sum256([]byte(text))
	return "sha256:" + hex.EncodeToString(digest[:])
}

// EvalKey evaluates the property "key". Nil is an error, or all FlowFiles that lack an
// attribute would be taken for one another.
func EvalKey(key *expression.Expr, env *expression.Env) (string, error) {
	result, err := key.Eval(env)
	if text, isText := result.(string); isText {
		return Key(text), nil
	} else if err == nil && result == nil {
		return "", fmt.Errorf("key: %s is nil; give it a default with ??", key.Source())
	}
	var text string
	if err == nil {
		text, err = value.Text(result)
	}
	if err != nil {
		return "", fmt.Errorf("key: %w", err)
	}
	return Key(text), nil
}

// Cache is a running cache service, as any processor may read it:
//
//	Cache schema.Service[component.Cache] `weir:"cache" service:"cache" doc:"..."`
type Cache interface {
	// Get returns the committed value of each key, or nil where there is none. Keys have been
	// through Key, and values must not be changed. An error is Unavailable. A shared cache
	// makes a call each time, so ask for many keys at once.
	Get(ctx context.Context, keys []string) ([][]byte, error)
}

// SharedCache is a cache outside the node, which no transaction covers.
type SharedCache interface {
	Cache
	// Swap makes all the changes if each key still has its old value, and otherwise none.
	// The keys differ from each other.
	Swap(ctx context.Context, changes []Swap) (swapped bool, err error)
}

// Swap is a change to one key. A nil value is no entry.
type Swap struct {
	Key      string
	Old, New []byte
}

// CacheLimits bounds a cache. The entries that were written longest ago go first.
type CacheLimits struct {
	// TTL counts from an entry's last write. Zero is for ever.
	TTL     time.Duration
	MaxSize int64
}

// Caches gives a component the caches that weir keeps itself. A name is one cache within a project.
type Caches interface {
	// Own is kept in the processor's state, and can be used only through its sessions.
	Own(CacheLimits) Cache
	Node(name string, limits CacheLimits) (Cache, error)
	// Cluster is Node where the engine has no cluster, as in a flow's test.
	Cluster(name string, limits CacheLimits) (Cache, error)
}

// CacheSession is how a Holder uses its one cache.
type CacheSession interface {
	// Lookup is Cache.Get, and sees the transaction's own changes.
	Lookup(c Cache, keys []string) ([][]byte, error)
	// Update gives change the value of each key in turn, and stores what it returns if changed
	// is set; nil deletes. A node's cache changes when the transaction commits, and no other
	// transaction changes it in between.
	//
	// A shared cache changes at once. There change may be called again for the same key, now
	// or after a crash, and must recognise a value that it has written itself.
	Update(c Cache, keys []string, change func(i int, old []byte) (value []byte, changed bool)) error
	// Pin makes sure, if the cache is shared, that this same batch comes again after a crash,
	// on this node and with the same ids. The token is then the same too, and is no other batch's.
	Pin(c Cache) (token string, err error)
	// Watch returns the keys that others have changed since its last call, or all if any may
	// have been. Work is called when there are more. A shared cache is looked at again each
	// second, while FlowFiles are held.
	Watch(c Cache) (keys []string, all bool)
}
