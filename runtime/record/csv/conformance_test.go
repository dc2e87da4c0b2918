//go:build conformance

package csv_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record/internal/formattest"
)

func TestCSVSpectrum(t *testing.T) {
	shared := cmp.Or(os.Getenv("WEIR_SHARED"), "../shared")
	if !filepath.IsAbs(shared) {
		shared = filepath.Join("../../..", shared)
	}
	folder := filepath.Join(shared, "formats", "csv-spectrum")
	paths, err := filepath.Glob(filepath.Join(folder, "*.csv"))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "%s has no CSV files; set WEIR_SHARED to the folder above formats", folder)
	for _, path := range paths {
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
