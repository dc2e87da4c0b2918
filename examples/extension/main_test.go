package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The example is built as a module of its own, where Go refuses weir's internal packages.
func TestTheExampleBuildsElsewhereAndRuns(t *testing.T) {
	const weir = "github.com/weir/weir"
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	dir := t.TempDir()
	for _, name := range []string{"main.go", "mask_cards.go", "../../go.mod", "../../go.sum", "project/main.hcl", "project/main.test.hcl", "project/data/payments.csv"} {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		copied := filepath.Join(dir, strings.TrimPrefix(name, "../../"))
		require.NoError(t, os.MkdirAll(filepath.Dir(copied), 0o700))
		require.NoError(t, os.WriteFile(copied, text, 0o600))
	}
	run := func(program string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	run("go", "mod", "edit", "-module", "example.com/own", "-require", weir+"@v0.0.0", "-replace", weir+"="+root)
	own := filepath.Join(dir, "own.exe")
	run("go", "build", "-buildvcs=false", "-o", own, ".")

	require.Contains(t, run(own, "describe", "mask_cards"), "How many characters stay readable.")
	run(own, "validate", "project")
	require.Contains(t, run(own, "test", "project"), "1 passed")
	run(own, "run", "project", "--once")
	masked, err := os.ReadFile(filepath.Join(dir, "project", "out", "payments.csv"))
	require.NoError(t, err)
	require.Equal(t, "name,card\nAda,************1111\n", string(masked))
}
