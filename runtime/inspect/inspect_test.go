package inspect

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/provenance"
	"github.com/weir/weir/runtime/engine/stored"
	"github.com/weir/weir/runtime/processors/processortest"
)

const queuedFiles = 40

// dataDir queues small FlowFiles, each in a commit of its own. They are in Pebble's log
// until the directory is opened again, and in a table from then on.
func dataDir(t *testing.T, reopen bool) string {
	dir := t.TempDir()
	store, err := repos.Open(repos.Options{Dir: dir})
	require.NoError(t, err)
	owners, err := store.Owners("p/f.out")
	require.NoError(t, err)
	random, content := rand.NewChaCha8([32]byte{}), make([]byte, 10_000)
	for i := range queuedFiles {
		_, _ = random.Read(content)
		var page stored.PageBuilder
		var events provenance.Builder
		f := processortest.File(fmt.Sprint("file", i), string(content))
		page.Add(f)
		events.Add(&provenance.Event{Type: provenance.Create, Attrs: f.Attrs})
		tx := store.Begin()
		require.NoError(t, tx.Add(store.Queue(flowfile.QueueID{Owner: owners["p/f.out"]}), nil, page.Seal()))
		require.NoError(t, tx.Record(events.Seal(nil, f.CreatedAt())))
		require.NoError(t, tx.Commit())
	}
	require.NoError(t, store.Close())
	if reopen {
		store, err = repos.Open(repos.Options{Dir: dir})
		require.NoError(t, err)
		require.NoError(t, store.Close())
	}
	return dir
}

// damageMiddle changes one bit of the largest file that matches, and returns its name.
func damageMiddle(t *testing.T, pattern string) (path string) {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	var largest []byte
	for _, candidate := range paths {
		if data, _ := os.ReadFile(candidate); len(data) > len(largest) {
			path, largest = candidate, data
		}
	}
	largest[len(largest)/2] ^= 1
	require.NoError(t, os.WriteFile(path, largest, 0o600))
	return path
}

func TestDamageIsNamedAndTheRestExported(t *testing.T) {
	for _, c := range []struct {
		files         string
		reopen        bool
		leastExported int64
	}{
		{"flowfile/*.log", false, queuedFiles - 4},
		{"flowfile/*.sst", true, queuedFiles - 2},
		{"flowfile/MANIFEST-*", true, 0},
		{"provenance/*.events", true, queuedFiles},
	} {
		t.Run(c.files, func(t *testing.T) {
			dir := dataDir(t, c.reopen)
			report, err := Check(dir, "")
			require.NoError(t, err)
			require.Empty(t, report.Damage)
			require.EqualValues(t, queuedFiles, report.Events)

			path := damageMiddle(t, filepath.Join(dir, c.files))
			for range 2 { // the first check mends nothing
				report, err = Check(dir, t.TempDir())
				require.NoError(t, err)
				require.Len(t, report.Damage, 1)
				require.Contains(t, report.Damage[0].Message, filepath.Base(path))
				require.GreaterOrEqual(t, report.Exported, c.leastExported)
			}
		})
	}
}

func TestAnyTextMakesOneSafeStepOfAPath(t *testing.T) {
	for text, want := range map[string]string{
		"..": "", "../../etc/x": "_.._etc_x", `C:\a b`: "C_a_b", "-rf": "rf", "a\x00\n\xff.": "a_",
		strings.Repeat("n", 300) + ".csv": strings.Repeat("n", maxNameBytes-4) + ".csv",
	} {
		require.Equal(t, want, safeName(text))
	}
}
