package repos_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/wire"
)

func requireDamage(t *testing.T, err error, file string) {
	t.Helper()
	require.ErrorIs(t, err, wire.ErrDamaged)
	require.ErrorContains(t, err, file)
}

func TestTornTailsStartUnaided(t *testing.T) {
	for name, tear := range map[string]func(log []byte, last int) []byte{
		"half a record": func(log []byte, last int) []byte { return log[:last] },
		"zeros":         func(log []byte, last int) []byte { return append(log[:last], make([]byte, 5000)...) },
		"old bytes":     func(log []byte, last int) []byte { return append(log[:last], blockOf("old", 5000)...) },
	} {
		t.Run(name, func(t *testing.T) {
			n := start(t, 0, repos.Options{})
			names := n.fill(1, 10, 100)
			n.kill()
			log := n.lastFile("flowfile", "*.log")
			data := n.readFile(log)
			n.writeFile(log, tear(data, bytes.Index(data, []byte(names[9]))))
			n.writeFile(dataDir+"/content/0000000007.content", nil)
			n.writeFile(dataDir+"/provenance/0000000001.events", nil)

			require.NoError(t, n.open())
			require.NoError(t, errors.Join(n.put("next", 100, 1), n.record(0, 2)))
			require.Equal(t, append(names[:9], "next"), n.read(1))
			ids, err := n.recorded()
			require.NoError(t, err)
			require.Equal(t, numbers(0, 2), ids)
			require.NotContains(t, n.log.String(), "damaged")
		})
	}
}

func TestDamagedCommitIsSetAsideAndTheOthersAreKept(t *testing.T) {
	for name, c := range map[string]struct {
		pages, damaged int
		end            func(*node)
	}{
		"in a short log":              {10, 4, (*node).kill},
		"in a log of several blocks":  {600, 100, (*node).kill},
		"the first":                   {10, 0, (*node).kill},
		"the last before a calm stop": {10, 9, (*node).stop},
	} {
		t.Run(name, func(t *testing.T) {
			n := start(t, 0, repos.Options{})
			names := n.fill(1, c.pages, 100)
			c.end(n)
			log := n.lastFile("flowfile", "*.log")
			n.flipBit(log, bytes.Index(n.readFile(log), []byte(names[c.damaged])))
			damaged := n.readFile(log)

			require.NoError(t, n.open())
			require.Contains(t, n.log.String(), log+" is damaged at offset")
			require.Equal(t, damaged, n.readFile(log+".damaged"))
			require.NoError(t, n.put("next", 100, 1))
			require.Equal(t, append(slices.Delete(names, c.damaged, c.damaged+1), "next"), n.read(1))
			require.NoError(t, n.drain(1))
			n.restart()
			require.Empty(t, n.Live())
		})
	}
}

func TestNoByteOfALogIsLostInSilence(t *testing.T) {
	n := start(t, 0, repos.Options{})
	names := n.fill(1, 2, 0)
	n.stop()
	log, whole := n.lastFile("flowfile", "*.log"), n.disk
	for offset := range n.readFile(log) {
		m := &node{t: t, disk: whole.AfterPowerCut(0, nil)}
		m.flipBit(log, offset)
		require.NoError(t, m.open())
		if found := m.read(1); !slices.Equal(names, found) {
			require.Len(t, found, 1, "offset %d", offset)
			require.Contains(t, m.log.String(), log+" is damaged", "offset %d", offset)
		}
		m.kill()
	}
}

func TestSalvageSurvivesAPowerCut(t *testing.T) {
	var names []string
	for operations, finished := 0, false; !finished; operations++ {
		n := start(t, 0, repos.Options{})
		names = n.fill(1, 3, 100)
		n.kill()
		log := n.lastFile("flowfile", "*.log")
		n.flipBit(log, bytes.Index(n.readFile(log), []byte(names[1])))
		n.stopAfter(operations)
		finished = n.open() == nil
		n.cutPower(50, uint64(operations))
		require.Equal(t, []string{names[0], names[2]}, n.read(1))
		require.Contains(t, n.log.String(), log+" is damaged", "cut after %d operations", operations)
		n.kill()
	}
}

func TestDataOfALostNameGoesToNoOtherProcessor(t *testing.T) {
	n := start(t, 0, repos.Options{})
	before, err := n.Owners("the-first")
	require.NoError(t, err)
	n.fill(int(before["the-first"]), 2, 0)
	n.kill()
	log := n.lastFile("flowfile", "*.log")
	n.flipBit(log, bytes.Index(n.readFile(log), []byte("the-first")))
	require.NoError(t, n.open())
	after, err := n.Owners("another")
	require.NoError(t, err)
	require.Equal(t, map[string]flowfile.Owner{"lost/1": 1, "another": 2}, after)
}

func TestDamagedContentIsNeverPassedOn(t *testing.T) {
	for name, c := range map[string]struct {
		damage  func(n *node, file string)
		message string
	}{
		"short":   {func(n *node, file string) { n.writeFile(file, n.readFile(file)[:1000]) }, "holds 1000 of the 4096 bytes"},
		"changed": {func(n *node, file string) { n.flipBit(file, 2000) }, "checksum"},
		"missing": {func(n *node, file string) { require.NoError(t, n.disk.Remove(file)) }, "is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			n := start(t, 0, repos.Options{SegmentBytes: 4096})
			whole := n.fill(2, 1, 4096)
			n.fill(1, 1, 4096)
			n.stop()
			file := n.lastFile("content", "*.content")
			c.damage(n, file)

			require.NoError(t, n.open())
			require.NoError(t, errors.Join(n.put("next", 4096, 2), n.Tidy()))
			pages, err := n.take(1)
			require.NoError(t, err)
			_, err = n.ReadBlock(pages[0].Extents[0], nil)
			requireDamage(t, err, file)
			require.ErrorContains(t, err, c.message)
			require.Equal(t, append(whole, "next"), n.read(2))
		})
	}
}

func TestDamagedPageHeaderDoesNotBlockItsQueue(t *testing.T) {
	n := start(t, 0, repos.Options{})
	tx := n.Begin()
	require.NoError(t, tx.Add(n.queue(1), nil, flowfile.Page{Count: 7, Size: -1, Body: []byte("unreadable")}))
	require.NoError(t, tx.Commit())
	names := n.fill(1, 2, 0)

	pages, err := n.take(1)
	require.NoError(t, err)
	require.Len(t, pages, 3)
	_, err = n.ReadPage(pages[0])
	require.ErrorIs(t, err, wire.ErrDamaged)
	require.Contains(t, string(pages[0].Body), "unreadable", "all of it can be set aside")
	require.Equal(t, names, []string{string(pages[1].Body), string(pages[2].Body)})
	for _, page := range pages {
		page.Release()
	}
	require.NoError(t, n.drain(1))
	require.Empty(t, n.read(1))
}

func TestDamagedEventsAreReportedAndHideNoOthers(t *testing.T) {
	options := repos.Options{}
	options.Provenance.Bytes = 8 * 400
	for name, segment := range map[string]func(all []string) string{
		"an older segment": func(all []string) string { return all[0] },
		"the last segment": func(all []string) string { return all[len(all)-1] },
	} {
		t.Run(name, func(t *testing.T) {
			n := start(t, 0, options)
			require.NoError(t, n.record(0, 28))
			n.stop()
			all, _ := n.files("provenance", "*.events")
			require.Greater(t, len(all), 2)
			n.flipBit(segment(all), len(n.readFile(segment(all)))/2)

			require.NoError(t, n.open())
			require.NoError(t, n.record(28, 2))
			ids, err := n.recorded()
			requireDamage(t, err, segment(all))
			require.Len(t, ids, 29)
			require.IsIncreasing(t, ids)
		})
	}
}
