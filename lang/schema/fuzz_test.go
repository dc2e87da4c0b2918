package schema_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
)

func FuzzSizeReadsBack(f *testing.F) {
	for _, seed := range []string{"1.5GB", "512 MiB", "0", "9223372036854775807B", "9007199254740993"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if size, err := schema.ParseSize(text); err == nil {
			again, err := schema.ParseSize(size.String())
			require.NoError(t, err)
			require.Equal(t, size, again)
		}
	})
}

func FuzzDurationReadsBack(f *testing.F) {
	for _, seed := range []string{"30s", "1h30m", "1.5d", "-7d12h", "106751d23h47m16s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if duration, err := value.ParseDuration(text); err == nil && duration >= 0 { // a property is never negative
			again, err := value.ParseDuration(schema.FormatDuration(duration))
			require.NoError(t, err)
			require.Equal(t, duration, again)
		}
	})
}
