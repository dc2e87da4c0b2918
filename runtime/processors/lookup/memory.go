package lookup

import (
	"context"
	"io"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weir/weir/lang/value"
)

// entryOverhead is about what a remembered value takes beside its text.
const entryOverhead = 200

// memory is a source that reuses the answers of another.
type memory struct {
	source
	lifetime time.Duration
	maxSize  int

	mu      sync.Mutex
	entries *simplelru.LRU[string, remembered]
	size    int
}

type remembered struct {
	found any
	until time.Time
	size  int
}

func remembering(c *config, from source) source {
	m := &memory{source: from, lifetime: c.RememberFor, maxSize: int(c.RememberSize)}
	m.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ string, r remembered) { m.size -= r.size }) // which fails only without a size
	return m
}

func (m *memory) answer(ctx context.Context, questions []*question) error {
	asked := time.Now()
	open := m.recall(questions, asked)
	if len(open) == 0 {
		return nil
	}
	err := m.source.answer(ctx, open)
	m.remember(open, asked.Add(m.lifetime)) // also after an error, so that another attempt asks less
	return err
}

func (m *memory) recall(questions []*question, now time.Time) (open []*question) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, q := range questions {
		if r, has := m.entries.Get(q.key); has && now.Before(r.until) {
			q.found = r.found
		} else {
			open = append(open, q)
		}
	}
	return open
}

func (m *memory) remember(questions []*question, until time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, q := range questions {
		if m.entries.Remove(q.key); q.found == nil || q.err != nil {
			continue
		}
		size := entryOverhead + len(q.key) + sizeOf(q.found)
		m.entries.Add(q.key, remembered{q.found, until, size})
		for m.size += size; m.size > m.maxSize; {
			m.entries.RemoveOldest()
		}
	}
}

func sizeOf(v any) int {
	const word = 16
	size := 2 * word
	switch v := v.(type) {
	case string:
		size += len(v)
	case []byte:
		size += len(v)
	case []any:
		for _, item := range v {
			size += sizeOf(item)
		}
	case *value.Object:
		for i, key := range v.Keys {
			size += word + len(key) + sizeOf(v.Values[i])
		}
	}
	return size
}

func (m *memory) Close() error {
	if closer, ok := m.source.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
