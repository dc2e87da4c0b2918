package suggest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/suggest"
)

func TestHint(t *testing.T) {
	known := []string{"success", "csv", "bat", "bar"}
	for given, want := range map[string]string{
		"succes5": ` Did you mean "success"?`,
		"SUCCESS": ` Did you mean "success"?`,
		"cvs":     ` Did you mean "csv"?`,
		"baz":     ` Did you mean "bar"?`,
		"xml":     " Choose from: bar, bat, csv, success.",
	} {
		require.Equal(t, want, suggest.Hint(given, known), given)
	}
	require.Empty(t, suggest.Hint("other", nil))
}
