package cluster

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/raftstate"
)

func TestAnyNodeWritesAndErrorsKeepTheirIdentity(t *testing.T) {
	l := newLab(t)
	nodes := l.form(3)
	for i, n := range nodes {
		l.apply(n, uint64(i), n.Name())
		require.ErrorIs(t, l.insist(func(ctx context.Context) error {
			_, err := n.State().Apply(ctx, "plant", 0, raftstate.Draft{})
			return err
		}), raftstate.ErrStale)
		next := nodes[(i+1)%3]
		require.NoError(t, l.insist(next.State().Sync))
		require.True(t, runs(next, uint64(i+1), n.Name()))
	}
	coordinator, others := l.roles()
	l.kill(coordinator.Name())
	l.apply(others[0], 3, "after a failover")
}

func TestADeadVoterIsReplaced(t *testing.T) {
	l := newLab(t)
	l.form(4)
	coordinator, _ := l.roles()
	l.kill(coordinator.Name())
	l.awaitMembers(3, 3)
	l.restart(coordinator.Name())
	l.awaitMembers(4, 3)
}

func TestTwentyFiveNodesForm(t *testing.T) {
	l := newLab(t)
	l.timeout = raftstate.DefaultTimeout
	first := l.start("n0")
	var joiners sync.WaitGroup
	for i := 1; i < 25; i++ {
		joiners.Go(func() {
			_, err := l.open(l.joining(fmt.Sprint("n", i), first))
			assert.NoError(t, err)
		})
	}
	joiners.Wait()
	l.awaitMembers(25, 5)
	l.apply(l.running()[24], 0, "one")
	l.eventually("the revision everywhere", func() bool {
		return count(l.running(), func(n *Node) bool { return runs(n, 1, "one") }) == 25
	})
}

func (l *lab) remove(via *Node, name string) {
	l.Helper()
	l.eventually("a removal", func() bool {
		err := via.Remove(l.Context(), name)
		_, absent := via.State().NodeNamed(name)
		return err == nil || absent != nil || closed(via.removed)
	})
}

func TestRemovingDownToOneNode(t *testing.T) {
	l := newLab(t)
	l.serveDigests()
	l.form(3)
	coordinator, others := l.roles()
	l.remove(others[0], coordinator.Name())
	<-coordinator.Removed()
	status, _, err := l.digest(coordinator, others[0].Name(), nil)
	require.NoError(t, err)
	require.Equal(t, http.StatusGone, status)
	l.kill(coordinator.Name())
	_, err = l.open(l.options(coordinator.Name()))
	require.ErrorIs(t, err, ErrRemoved)
	l.awaitMembers(2, 1)

	voter, others := l.roles()
	l.remove(voter, voter.Name())
	l.kill(voter.Name())
	last := others[0]
	l.eventually("a cluster of one", last.State().Alone)
	require.ErrorContains(t, last.Remove(t.Context(), last.Name()), "no healthy node")
	require.ErrorIs(t, last.Remove(t.Context(), "nobody"), raftstate.ErrNoNode)
	l.kill(last.Name())
	require.NoError(t, l.runOffline(last.Name(), 0))

	last = l.start(last.Name())
	require.True(t, runs(l.mustOpen(l.joining(coordinator.Name(), last)), 1, "offline"), "a removed node can join again")
}

func TestANodeRemovedWhileAwayLearnsOfIt(t *testing.T) {
	l := newLab(t)
	nodes := l.form(2)
	l.kill("n1")
	l.remove(nodes[0], "n1")
	<-l.start("n1").Removed()
	require.Len(t, nodes[0].Members(), 1)
}

func TestASurvivorRecoversAndTheOthersJoinAgain(t *testing.T) {
	l := newLab(t)
	l.runLeases(testKeys, signOff)
	nodes := l.form(3)
	l.awaitSpread(nodes, 1, 1, 1)
	l.apply(nodes[1], 0, "one")
	_, err := raftstate.Recover(l.options("n1").Dir)
	require.ErrorIs(t, err, raftstate.ErrLocked)
	l.kill("n1")
	l.apply(nodes[0], 1, "which the survivor lacks")
	l.kill("n0")
	l.kill("n2")

	dropped, err := raftstate.Recover(l.options("n1").Dir)
	require.NoError(t, err)
	require.Equal(t, []string{"n0", "n2"}, dropped)
	survivor := l.start("n1")
	require.True(t, runs(survivor, 1, "one"))
	require.Equal(t, nodes[0].CA().PEM(), survivor.CA().PEM())
	l.awaitSpread([]*Node{survivor}, 3)
	for key, fence := range survivor.Held() {
		require.Greater(t, fence, uint64(1<<32), "the lease %q must outrank those that the survivor has not heard of", key)
	}
	require.NoError(t, survivor.State().Advance(t.Context(), "plant", 2, "admin"))

	<-l.restart("n2").Removed()
	l.kill("n2")
	for _, name := range dropped {
		require.True(t, runs(l.mustOpen(l.joining(name, survivor)), 3, "one"))
	}
	l.awaitMembers(3, 3)
}

func TestANodeThatWasAwayCatchesUpFromASnapshot(t *testing.T) {
	l := newLab(t)
	nodes := l.form(2)
	l.kill("n1")
	var writers sync.WaitGroup
	for i := range 600 {
		writers.Go(func() {
			assert.NoError(t, l.insist(func(ctx context.Context) error { return nodes[0].State().Set(ctx, strconv.Itoa(i), []byte("v")) }))
		})
	}
	writers.Wait()
	l.apply(nodes[0], 0, "one")
	l.kill("n0") // which compacts its log
	first := l.start("n0")
	l.apply(first, 1, "two")
	for range 2 {
		back := l.restart("n1")
		l.eventually("the last revision", func() bool { return runs(back, 2, "two") })
		require.Equal(t, "v", string(back.State().Get("599")))
		l.kill("n1")
	}
	snapshots, err := os.ReadDir(filepath.Join(l.options("n1").Dir, "snapshots"))
	require.NoError(t, err)
	require.NotEmpty(t, snapshots)
}

func TestRestoreReachesEveryNodeAndRenewsFences(t *testing.T) {
	l := newLab(t)
	l.runLeases([]string{"a"}, signOff)
	nodes := l.form(2)
	l.apply(nodes[1], 0, "one")
	require.NoError(t, nodes[0].State().ResetLeased(t.Context(), "a", map[string][]byte{"cursor": []byte("1")}))
	var backup bytes.Buffer
	require.NoError(t, nodes[0].State().Snapshot(&backup))
	l.apply(nodes[1], 1, "two")
	_, fence := l.holderOf("a", nodes)
	require.NoError(t, nodes[1].State().Restore(t.Context(), &backup, "admin"))
	l.eventually("the restored revision", func() bool { return !slices.ContainsFunc(nodes, func(n *Node) bool { return !runs(n, 3, "one") }) })
	_, next := l.holderOf("a", nodes)
	require.Greater(t, next, fence)
}
