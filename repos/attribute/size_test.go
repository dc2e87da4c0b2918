package attribute

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/repos/wire"
)

func TestExceedsIsExactBeforeAndAfterStoring(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var built Set
		for range rapid.IntRange(1, 8).Draw(t, "changes") {
			name := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name")
			if length := rapid.SampledFrom([]int{-1, 0, 63, 64, 1000, 5 << 20}).Draw(t, "length"); length < 0 {
				built = built.Without(name)
			} else {
				built = built.With(name, strings.Repeat("x", length))
			}
		}
		size := 0
		for name, value := range built.All() {
			size += len(name) + len(value)
		}
		stored := new(Decoder).Read(&wire.Reader{Rest: new(Encoder).Append(nil, built)})
		for _, s := range []Set{built, stored} {
			require.False(t, s.Exceeds(size))
			require.True(t, size == 0 || s.Exceeds(size-1))
		}
	})
}
