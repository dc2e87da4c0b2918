package engine

import (
	"encoding/binary"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/component"
)

// The reader stands for the next processor, which gets the FlowFiles of a commit before its writer goes on.
func TestShelfReaderWaitsForACommit(t *testing.T) {
	for committed, want := range map[bool]string{true: "value", false: ""} {
		synctest.Test(t, func(t *testing.T) {
			s, limits := newShelf(&Engine{}, 0, "", zerolog.Nop()), component.CacheLimits{TTL: time.Hour, MaxSize: 1 << 20}
			s.index = map[uint64]spot{}
			changes, err := s.begin(t.Context(), limits, time.Now(), 1)
			require.NoError(t, err)
			changes.addChunk(appendEntry(binary.BigEndian.AppendUint64(nil, uint64(time.Now().UnixNano())), "key", []byte("value")))
			changes.holdReaders()

			found := make(chan string, 1)
			go func() {
				values, err := s.get([]string{"key"}, limits)
				assert.NoError(t, err)
				found <- string(values[0])
			}()
			synctest.Wait()
			changes.end(committed, nil)
			assert.Equal(t, want, <-found)
		})
	}
}
