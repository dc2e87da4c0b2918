package engine

import (
	"encoding/hex"
	"hash/maphash"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/weir/weir/runtime/component"
)

// People see a processor's own cache as keys of its state, and not as the chunks that hold them.

// ownShelf reads the processor's own cache as it is on disk.
func (h handler) ownShelf() (*shelf, error) {
	s := newShelf(h.engine, h.stage.owner, stateOwn, h.stage.log)
	return s, s.load()
}

// list returns up to limit entries, oldest first, each with the time at which it was written.
func (s *shelf) list(prefix string, limit int) (listed []StateEntry) {
	for i, c := range s.chunks {
		for offset, e := range c.entries() {
			if len(listed) >= limit {
				return listed
			}
			if key := string(e.key); strings.HasPrefix(key, prefix) && s.isLive(i, offset, maphash.Bytes(s.seed, e.key)) {
				text := string(e.value)
				if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
					text = hex.EncodeToString(e.value)
				}
				written := time.Unix(0, c.written()).UTC().Format(time.RFC3339)
				listed = append(listed, StateEntry{Key: quote(s.engine.redact(key)), Value: written + " " + s.engine.redact(text)})
			}
		}
	}
	return listed
}

// resetState is deleteState for a processor that may have a cache.
func (h handler) resetState(keys []string) (deleted int, err error) {
	s, err := h.ownShelf()
	switch {
	case err != nil:
		return 0, err
	case len(s.chunks) == 0:
		return h.deleteState(keys)
	case len(keys) == 0:
		deleted, err = h.deleteState(nil)
		return deleted - len(s.chunks) + len(s.index), err
	}
	changes, err := s.begin(h.patience, component.CacheLimits{MaxSize: math.MaxInt64}, h.engine.clock(), len(keys))
	for i := 0; i < len(keys) && err == nil; i++ {
		changes.update(unquote(keys[i]), func(old []byte) ([]byte, bool) {
			if old == nil {
				err = notFound("the state of %s has no key %s", h.stage.Address, keys[i])
			}
			return nil, true
		})
	}
	if err != nil {
		return 0, err
	}
	t := h.begin()
	changes.store(t)
	return len(keys), t.commit(nil)
}
