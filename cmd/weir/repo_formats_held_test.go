package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The archives in testdata/formats/held have what the first format lacked: moved and parked
// queues, a history, bins, waiting FlowFiles and a node's cache.
func TestStoredFormatsKeepWhatIsHeld(t *testing.T) {
	forEachFixture(t, "testdata/formats/held", makeHeldFixture, func(t *testing.T, dir string) {
		require.Equal(t, 2, strings.Count(weirIn(t, dir, "history"), "weir run"))
		require.Contains(t, weirIn(t, dir, "queue", "list"), "f.deleted")
		require.Contains(t, weirIn(t, dir, "queue", "purge", "f.deleted", "--queued", "--auto-approve"), "1 ")
		weirIn(t, dir, "run", "--once", "--param", "deliver=true")
		for _, name := range []string{"merged", "duplicate", "released", "moved"} {
			require.Equal(t, "a\nb\n", readText(t, dir, "out", name), name)
		}
	})
}

// weirIn returns what a command prints, whatever its status.
func weirIn(t *testing.T, dir string, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "weir", args...)
	cmd.Dir = dir
	output, _ := cmd.CombinedOutput()
	t.Logf("weir %s:\n%s", strings.Join(args, " "), output)
	return string(output)
}

func makeHeldFixture(t *testing.T) (dir string) {
	last := readText(t, "testdata/formats/held/main.hcl")
	first := strings.NewReplacer("false # after the first run", "true", "renamed", "old", "  # A key that", `processor "log" "deleted" {
  from    = [in.success]
  enabled = false
}
# A key that`).Replace(last)
	dir = projectOf(t, map[string]string{"main.hcl": first})
	weirIn(t, dir, "run", "--once")
	moved := "\nmoved {\n  from = \"f.old\"\n  to   = \"f.renamed\"\n}\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(last+moved), 0o666))
	weirIn(t, dir, "run", "--once")
	require.NoDirExists(t, filepath.Join(dir, "out"))
	return dir
}
