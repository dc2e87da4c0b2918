package pagecache

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAHugeStreamIsDroppedAndOnceAStride(t *testing.T) {
	var s Stream
	var dropsAt []int
	for megabytes := 1; megabytes <= 330; megabytes++ {
		if s.Passed(1 << 20) {
			dropsAt = append(dropsAt, megabytes)
		}
	}
	require.Equal(t, []int{288, 320}, dropsAt)
}
