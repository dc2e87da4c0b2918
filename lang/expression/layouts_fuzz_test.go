package expression

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FuzzLayout wants a layout to be refused, or else to write a bounded text and to cope with any.
func FuzzLayout(f *testing.F) {
	f.Add("%Y-%m-%d %H:%M:%S.%f %z", "2027-01-31 12:00:00.5 +0530")
	f.Add("%-d %b %y%%", "1 Jan 27%")
	f.Fuzz(func(t *testing.T, source, text string) {
		if out, err := outputLayout(source); err == nil {
			require.LessOrEqual(t, len(out.(*layout).format(time.Unix(1800000000, 0).UTC())), 64*maxLayoutBytes)
		}
		if in, err := inputLayout(source); err == nil {
			require.NotPanics(t, func() { _, _ = in.(*layout).parse(text) })
		}
	})
}
