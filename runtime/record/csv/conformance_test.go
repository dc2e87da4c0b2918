//go:build conformance

package csv_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record/internal/formattest"
)

func TestCSVSpectrum(t *testing.T) {
	for _, path := range formattest.Shared(t, "csv-spectrum/*.csv") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			want, err := os.ReadFile(strings.TrimSuffix(path, ".csv") + ".json")
			require.NoError(t, err)
			got := formattest.Read(format(t, ""), string(text)).Clean(t)
			require.JSONEq(t, string(want), "["+strings.Join(got, ",")+"]")
		})
	}
}
