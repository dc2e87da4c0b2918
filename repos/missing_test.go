package repos_test

import (
	"path"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos"
)

func (n *node) requireRefusal(file string) {
	n.t.Helper()
	before := n.disk.Sizes(dataDir)
	err := n.open()
	requireDamage(n.t, err, file)
	require.ErrorContains(n.t, err, "restore the data directory")
	require.Equal(n.t, before, n.disk.Sizes(dataDir))
}

func TestMissingLogIsRefused(t *testing.T) {
	for name, end := range map[string]func(*node){
		"after a calm stop": (*node).stop,
		"after a kill":      (*node).kill,
		"after a restart":   func(n *node) { n.restart(); n.fill(2, 1, 100); n.kill() },
		"after many logs": func(n *node) {
			for range 300 {
				require.NoError(n.t, n.putInline(2))
			}
			n.kill()
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := start(t, 0, repos.Options{})
			names := n.fill(1, 3, 100)
			end(n)
			log := n.lastFile("flowfile", "*.log")
			data := n.readFile(log)
			require.NoError(t, n.disk.Remove(log))
			n.requireRefusal(log + ", which holds the latest commits of the queues, is missing")

			n.writeFile(log, data)
			require.NoError(t, n.open())
			require.Equal(t, names, n.read(1))
		})
	}
}

func TestShortenedLogIsRefusedUntilItsMarkIsRemoved(t *testing.T) {
	n := start(t, 0, repos.Options{})
	older := n.fill(1, 3, 100)
	n.restart()
	n.fill(1, 3, 100)
	n.stop()
	log, mark := n.lastFile("flowfile", "*.log"), n.lastFile("flowfile", "weir-log-*")
	data := n.readFile(log)
	for length := len(data) - 1; length >= 0; length-- {
		n.writeFile(log, data[:length])
		n.requireRefusal(log)
	}
	n.requireRefusal("remove " + mark)
	require.NoError(t, n.disk.Remove(mark))
	require.NoError(t, n.open())
	require.Equal(t, older, n.read(1))
}

func TestZeroedLogOfACalmStopIsReported(t *testing.T) {
	n := start(t, 0, repos.Options{})
	n.fill(1, 3, 100)
	n.stop()
	log := n.lastFile("flowfile", "*.log")
	n.writeFile(log, make([]byte, len(n.readFile(log))))
	require.NoError(t, n.open())
	require.Contains(t, n.log.String(), log+" is damaged at offset 0")
	n.restart()
}

func TestMarksOfLogsDoNotPileUp(t *testing.T) {
	n := start(t, 0, repos.Options{})
	for range 10 {
		n.fill(1, 1, 0)
		n.restart()
	}
	marks, _ := n.files("flowfile", "weir-log-*")
	require.LessOrEqual(t, len(marks), 3)
}

func TestNoNewQueuesAreMadeBesideOldData(t *testing.T) {
	for repository, use := range map[string]func(*node) error{
		"content":    func(n *node) error { return n.put("page", 100, 1) },
		"provenance": func(n *node) error { return n.record(0, 1) },
	} {
		n := start(t, 0, repos.Options{})
		require.NoError(t, use(n))
		n.stop()
		require.NoError(t, n.disk.RemoveAll(path.Join(dataDir, "flowfile")))
		n.requireRefusal(path.Join(dataDir, repository))
	}
}

func TestCrashInTheFirstOpenOrACloseStartsUnaided(t *testing.T) {
	for _, percentKept := range []int{0, 50, 100} {
		for operations, finished := 0, false; !finished; operations++ {
			n := newNode(t, 0, repos.Options{})
			n.stopAfter(operations)
			stored := n.open() == nil && n.put("page", 100, 1) == nil
			if n.Store != nil {
				finished, n.Store = n.Close() == nil && stored, nil
			}
			n.cutPower(percentKept, uint64(operations))
			if stored {
				require.Equal(t, []string{"page"}, n.read(1))
			}
			require.NotContains(t, n.log.String(), "damaged")
			n.kill()
		}
	}
}

func TestDamagedOptionsOfPebbleStopNothing(t *testing.T) {
	n := start(t, 0, repos.Options{})
	names := n.fill(1, 3, 100)
	n.stop()
	n.writeFile(n.lastFile("flowfile", "OPTIONS-*"), []byte("\x01 not options\n"))
	require.NoError(t, n.open())
	require.Equal(t, names, n.read(1))
}

func TestShortenedTableIsRefused(t *testing.T) {
	n := start(t, 0, repos.Options{})
	n.fill(1, 3, 100)
	n.restart()
	n.stop()
	table := n.lastFile("flowfile", "*.sst")
	n.writeFile(table, n.readFile(table)[:100])
	n.requireRefusal(table)
}
