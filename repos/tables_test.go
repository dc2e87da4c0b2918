package repos_test

import (
	"errors"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos"
)

func TestDamagedManifestIsRefusedAndNothingIsDeleted(t *testing.T) {
	n := start(t, 0, repos.Options{})
	n.fill(1, 3, 100)
	n.restart()
	n.stop()
	manifest, whole := n.lastFile("flowfile", "MANIFEST*"), n.disk
	for offset := range n.readFile(manifest) {
		m := &node{t: t, disk: whole.AfterPowerCut(0, nil)}
		m.flipBit(manifest, offset)
		before := m.disk.Sizes(dataDir)
		requireDamage(t, m.open(), manifest)
		require.Equal(t, before, m.disk.Sizes(dataDir))
	}
}

func TestMissingFilesOfPebbleAreRefused(t *testing.T) {
	for _, pattern := range []string{"marker.manifest*", "MANIFEST*", "*.sst"} {
		n := start(t, 0, repos.Options{})
		n.fill(1, 3, 100)
		n.restart()
		n.stop()
		file := n.lastFile("flowfile", pattern)
		require.NoError(t, n.disk.Remove(file))
		require.ErrorContains(t, n.open(), path.Base(file)[:6])
		if pattern == "*.sst" {
			n.requireRefusal(file + ", a table of the queues, is missing")
		}
	}
}

// damageTable damages pages of the first queue, and returns those of the second.
func (n *node) damageTable() (table string, others []string) {
	n.fill(1, 1500, 0)
	others = n.fill(2, 500, 0)
	n.restart()
	n.stop()
	table = n.lastFile("flowfile", "*.sst")
	n.flipBit(table, len(n.readFile(table))/3)
	return table, others
}

func TestDamagedTableStopsTheNodeRatherThanHangIt(t *testing.T) {
	n := start(t, 0, repos.Options{})
	table, _ := n.damageTable()
	require.NoError(t, n.open())
	var err error
	for i := 0; i < 5000 && err == nil; i++ {
		err = n.putInline(2)
	}
	requireDamage(t, err, table)
	require.Equal(t, 1, strings.Count(n.log.String(), "\n"), "one report")
}

func TestDamagedTableHoldsUpOnlyItsOwnQueueUntilARestart(t *testing.T) {
	n := start(t, 0, repos.Options{})
	table, others := n.damageTable()
	require.NoError(t, n.open())
	_, err := n.take(1)
	requireDamage(t, err, table)
	require.Contains(t, n.log.String(), table)
	require.NoError(t, n.put("next", 0, 2))
	require.Equal(t, append(others, "next"), n.read(2))
	require.NoError(t, n.Err())

	n.restart()
	require.Contains(t, n.log.String(), table+".damaged")
	saved := n.read(1)
	require.Greater(t, len(saved), 1300)
	require.Less(t, len(saved), 1500)
	require.IsIncreasing(t, saved)
	require.Equal(t, append(others, "next"), n.read(2))
	for range 8 { // enough new tables for Pebble to compact the mended one
		require.NoError(t, n.put("more", 0, 2))
		n.restart()
	}
	require.Equal(t, saved, n.read(1))
}

func TestNoByteOfATableIsLostInSilenceOrBlocksForGood(t *testing.T) {
	n := start(t, 0, repos.Options{})
	names := n.fill(1, 300, 10)
	n.restart()
	n.stop()
	table, whole := n.lastFile("flowfile", "*.sst"), n.disk
	size := len(n.readFile(table))
	for offset := size - 1; offset >= 0; offset -= 1 + (size-offset)/14 {
		m := &node{t: t, disk: whole.AfterPowerCut(0, nil)}
		m.flipBit(table, offset)
		require.NoError(t, m.open(), "offset %d of %d", offset, size)
		if _, err := m.take(1); err != nil {
			requireDamage(t, err, table)
		}
		m.restart()
		if found := m.read(1); !slices.Equal(names, found) {
			require.Subset(t, names, found)
			require.Contains(t, m.log.String(), table+" is damaged", "offset %d of %d", offset, size)
		}
		require.NoError(t, errors.Join(m.put("next", 10, 1), m.drain(1)))
		m.kill()
	}
}
