package repos_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/disktest"
	"github.com/weir/weir/repos/flowfile"
)

const (
	smallDisk = 4 << 20
	reserve   = 256 << 10
)

func startOnSmallDisk(t *testing.T) *node {
	n := start(t, smallDisk, repos.Options{ReserveBytes: reserve})
	require.NoError(t, n.Tidy()) // makes the ballast
	return n
}

func (n *node) await(what string, condition func() bool) {
	n.t.Helper()
	require.Eventually(n.t, condition, eventually, time.Millisecond, what)
}

func TestFillingDiskPausesIntakeDrainsAndResumes(t *testing.T) {
	n := startOnSmallDisk(t)
	var changes atomic.Int64
	n.WatchSpace(func() { changes.Add(1) })
	var names []string
	put := func() error {
		name := fmt.Sprint("page", len(names))
		err := n.put(name, 20_000, 1)
		if err == nil {
			names = append(names, name)
		}
		return err
	}
	for !n.IntakePaused() {
		require.NoError(t, put())
	}
	require.Greater(t, len(names), smallDisk*3/4/20_000)
	var refusal error
	for refusal == nil {
		refusal = put()
	}
	require.ErrorIs(t, refusal, repos.ErrNoSpace, "the reserve is left")
	require.Equal(t, names, n.read(1))

	require.NoError(t, n.drain(1))
	n.await("intake resumes", func() bool { return changes.Load() == 2 })
	require.False(t, n.IntakePaused())
	require.NoError(t, put())
}

func TestDrainingGoesOnWhenAnotherProgramTakesTheLastByte(t *testing.T) {
	n := startOnSmallDisk(t)
	names := n.fill(1, 3, 1000)
	n.fill(2, 3, 1000)
	n.disk.Fill(500)
	require.ErrorIs(t, n.put("half written", 1000, 1), syscall.ENOSPC)
	require.True(t, n.IntakePaused())
	require.NoError(t, n.drain(2), "the ballast makes room")
	require.Equal(t, names, n.read(1))

	n.disk.Unfill()
	n.await("intake resumes", func() bool { return !n.IntakePaused() })
	n.await("the ballast is back", func() bool { files, _ := n.files("", "ballast"); return len(files) == 1 })
	require.NoError(t, n.put("next", 1000, 1))
	n.cutPower(0, 0)
	require.Equal(t, append(names, "next"), n.read(1))
}

// blockCommit takes the last byte twice, so that a commit finds no ballast and waits.
func (n *node) blockCommit() <-chan error {
	n.fill(1, 1, 0)
	n.fill(2, 1, 0)
	n.disk.Fill(0)
	require.NoError(n.t, n.drain(1))
	n.disk.Fill(5)
	result := make(chan error, 1)
	go func() { result <- n.drain(2) }()
	n.await("the wait is reported", func() bool { return strings.Contains(n.log.String(), "waiting for room") })
	require.Empty(n.t, result)
	return result
}

func TestCommitWaitsForRoomAndIsWhole(t *testing.T) {
	n := startOnSmallDisk(t)
	result := n.blockCommit()
	n.disk.Unfill()
	require.NoError(t, <-result)
	n.await("intake resumes", func() bool { return !n.IntakePaused() })
	n.cutPower(0, 0)
	require.Empty(t, n.read(2))
	require.NotContains(t, n.log.String(), "damaged")
}

func TestNodeCanStopWhileItWaitsForRoom(t *testing.T) {
	n := startOnSmallDisk(t)
	result := n.blockCommit()
	n.StopWaitingForRoom()
	require.ErrorIs(t, <-result, syscall.ENOSPC)
	n.cutPower(100, 0)
	require.Len(t, n.read(2), 1)
}

func TestNodeStartsOnAFullDisk(t *testing.T) {
	n := startOnSmallDisk(t)
	names := n.fill(1, 3, 1000)
	n.kill()
	n.disk.Fill(0)
	require.NoError(t, n.open())
	require.True(t, n.IntakePaused())
	require.Equal(t, names, n.read(1))
	require.NoError(t, n.drain(1))
}

func TestOnlyAStepThatGrowsDataIsRefusedTheReserve(t *testing.T) {
	n := startOnSmallDisk(t)
	n.fill(1, 1, 10_000)
	n.disk.Fill(reserve / 2)
	require.NoError(t, n.Tidy())
	pages, err := n.take(1)
	require.NoError(t, err)
	rewrite := func(size int) (*repos.Tx, error) {
		tx := n.Begin()
		tx.Remove(pages[0])
		return tx, tx.Add(n.queue(2), nil, flowfile.Page{Count: 1, Body: blockOf("x", size)})
	}
	tx, err := rewrite(20_000)
	require.ErrorIs(t, err, repos.ErrNoSpace)
	tx.Abort()
	tx, err = rewrite(10_000)
	require.NoError(t, errors.Join(err, tx.Commit()))
}

func TestStuckFlowFilesDoNotPinTheDisk(t *testing.T) {
	const segment, replay = 50_000, 100_000
	n := start(t, 0, repos.Options{SegmentBytes: segment, ReplayBytes: replay})
	var stuck []string
	for i := range 100 {
		stuck = append(stuck, fmt.Sprint("stuck", i))
		require.NoError(t, errors.Join(n.put(stuck[i], 10, 1), n.put("passing", segment, 2), n.drain(2)))
	}
	require.NoError(t, n.Tidy())
	_, used := n.files("content", "*")
	require.Less(t, used, int64(replay+3*segment))
	require.Equal(t, stuck, n.read(1))
	n.cutPower(0, 0)
	require.Equal(t, stuck, n.read(1))
}

func TestClonesDoNotPinTheDisk(t *testing.T) {
	const segment = 50_000
	n := start(t, 0, repos.Options{SegmentBytes: segment, ReplayBytes: 1})
	for range 20 {
		require.NoError(t, errors.Join(n.put("cloned", segment/10, 1, 2, 3, 4, 5, 6, 7, 8), n.put("passing", segment, 9), n.drain(9)))
	}
	require.NoError(t, n.Tidy())
	_, used := n.files("content", "*")
	require.Less(t, used, int64(20*segment/10+4*segment))
	require.Len(t, n.read(8), 20)
}

func TestSharedContentStaysUntilItsLastReaderIsDone(t *testing.T) {
	n := start(t, 0, repos.Options{SegmentBytes: 1000, ReplayBytes: 1})
	for range 5 {
		require.NoError(t, errors.Join(n.put("cloned", 100, 1, 2), n.put("passing", 1000, 1)))
	}
	require.NoError(t, errors.Join(n.drain(1), n.Tidy()))
	packed, _ := n.files("content", "*.packed")
	require.NotEmpty(t, packed)
	require.Len(t, n.read(2), 5)
	n.cutPower(0, 0)
	require.NoError(t, n.Tidy())
	require.Len(t, n.read(2), 5)
	require.NoError(t, errors.Join(n.drain(2), n.Tidy()))
	_, used := n.files("content", "*")
	require.Zero(t, used)
}

func TestReplayKeepsTheNewestWithinItsBudgetAndGoesFirst(t *testing.T) {
	n := start(t, smallDisk, repos.Options{SegmentBytes: 1000, ReplayBytes: 3500, ReserveBytes: reserve})
	for i := range 10 {
		require.NoError(t, errors.Join(n.put(fmt.Sprint("page", i), 1000, 1), n.drain(1)))
	}
	scratch := n.Begin()
	_, err := scratch.WriteBlock(blockOf("never published", 1000))
	require.NoError(t, err)
	scratch.Abort()
	n.restart()
	kept, _ := n.files("content", "0*")
	require.Len(t, kept, 3)
	for i, file := range kept {
		require.Equal(t, blockOf(fmt.Sprint("page", 7+i), 1000), n.readFile(file))
	}
	require.NoError(t, n.Tidy())
	n.disk.Fill(3 * reserve)
	require.NoError(t, n.Tidy())
	kept, _ = n.files("content", "0*")
	require.Empty(t, kept)
	require.False(t, n.IntakePaused())
}

func TestFileThatCannotBeDeletedIsTriedAgain(t *testing.T) {
	n := start(t, 0, repos.Options{SegmentBytes: 1000, ReplayBytes: 1})
	n.fill(1, 2, 1000)
	n.disk.SetHook(func(op disktest.Op) error {
		if op.Kind == disktest.Remove {
			return syscall.EIO
		}
		return nil
	})
	require.NoError(t, n.drain(1))
	require.ErrorIs(t, n.Tidy(), syscall.EIO)
	n.disk.SetHook(nil)
	n.stop()
	_, used := n.files("content", "*")
	require.Zero(t, used)
}

func TestProvenanceThatLagsDoesNotHoldDataUp(t *testing.T) {
	n := start(t, 0, repos.Options{})
	n.disk.SetHook(func(op disktest.Op) error {
		if strings.HasSuffix(op.Path, ".events") {
			return syscall.EIO
		}
		return nil
	})
	require.NoError(t, n.record(0, 500))
	require.ErrorIs(t, n.Tidy(), syscall.EIO)
	require.Len(t, n.fill(1, 10, 100), len(n.read(1)))
	lag, _ := n.queue(0).Totals()
	require.EqualValues(t, 500, lag.Pages)

	n.disk.SetHook(nil)
	ids, err := n.recorded()
	require.NoError(t, err)
	require.Equal(t, numbers(0, 500), ids)
}
