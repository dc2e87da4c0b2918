package modules_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/modules"
	"github.com/weir/weir/runtime/builtin"
	"github.com/weir/weir/runtime/flowtest"
)

func TestEveryModulePassesItsTestsAndIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../docs/modules.md")
	require.NoError(t, err)
	entries, err := modules.Files.ReadDir(".")
	require.NoError(t, err)
	require.NotEmpty(t, entries)
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) {
			report := flowtest.Run(t.Context(), entry.Name(), flowtest.Options{Definitions: builtin.Definitions()})
			text, err := json.MarshalIndent(report, "", "  ")
			require.NoError(t, err)
			require.True(t, report.Passed, "%s", text)
			require.Empty(t, report.Diagnostics)
			require.Contains(t, string(manual), "### std/"+entry.Name()+"\n")
		})
	}
}
