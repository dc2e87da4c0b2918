package graph_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
)

func FuzzAddressSteps(f *testing.F) {
	f.Add(`a.b["c\`)
	f.Fuzz(func(t *testing.T, key string) {
		instance := graph.Address("feed").Instance(key)
		require.Equal(t, []string{"f", string(instance), "out"}, graph.Address("f").Child(string(instance)).Child("out").Steps())
	})
}

func FuzzCronMovesOn(f *testing.F) {
	f.Add("30 2 * * *", uint32(1806192000))
	f.Add("*/7 0 1-3 L * MON", uint32(0))
	f.Fuzz(func(t *testing.T, cron string, seconds uint32) {
		after := time.Unix(int64(seconds), 0)
		if next, err := (graph.Schedule{Cron: cron, Timezone: "Europe/Berlin"}).Next(after); err == nil {
			require.True(t, next.After(after), next)
		}
	})
}
