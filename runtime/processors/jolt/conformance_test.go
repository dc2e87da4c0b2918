//go:build conformance

package jolt_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/processors/internal/steptest"
	"github.com/weir/weir/runtime/processors/jolt"
)

// A case may be refused at validation, but never answered wrongly.
func TestJoltSuite(t *testing.T) {
	shared := cmp.Or(os.Getenv("WEIR_SHARED"), "../shared")
	if !filepath.IsAbs(shared) {
		shared = filepath.Join("../../..", shared)
	}
	paths, err := filepath.Glob(filepath.Join(shared, "formats", "jolt", "*.jsonl"))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "%s has no Jolt cases; set WEIR_SHARED to the folder above formats", shared)
	total, passed := 0, 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for line := range bytes.Lines(text) {
			var c struct {
				ID, Op                     string
				Input, Spec, Want, Context json.RawMessage
			}
			require.NoError(t, json.Unmarshal(line, &c))
			total++
			t.Run(c.ID, func(t *testing.T) {
				step, err := steptest.Build(t, jolt.Definition(), with{"operation": c.Op, "spec": string(c.Spec), "context": "from_json(attr.context)"})
				if err != nil {
					t.Skipf("refused: %v", err)
				}
				require.JSONEq(t, string(c.Want), step.One(string(c.Input), "context", cmp.Or(string(c.Context), "{}")).Text)
				passed++
			})
		}
	}
	t.Logf("%d of %d cases pass", passed, total)
	require.GreaterOrEqual(t, passed*100, total*95)
}
