package cluster

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/raftstate"
)

var testKeys = []string{"a", "b", "\xff\x00"}

func signOff(n *Node, key string, fence uint64) {
	_ = n.State().WriteLeased(n.life, key, fence, map[string][]byte{"last": []byte(n.Name())}, false)
}

// runLeases has each node want keys and, unless flush is nil, call that and release what it is asked for.
func (l *lab) runLeases(keys []string, flush func(n *Node, key string, fence uint64)) {
	var holders sync.WaitGroup
	l.Cleanup(holders.Wait)
	l.prepare = func(n *Node) {
		n.SetLeaseKeys(func() []string { return keys })
		holders.Go(func() {
			for flush != nil && n.life.Err() == nil {
				changed := n.HeldChanged()
				for key, fence := range n.Asked() {
					flush(n, key, fence)
					_ = n.Release(l.Context(), key, fence)
				}
				select {
				case <-changed:
				case <-l.Context().Done():
					return
				}
			}
		})
	}
}

// awaitSpread waits until the nodes hold so many leases each.
func (l *lab) awaitSpread(nodes []*Node, counts ...int) {
	l.Helper()
	l.eventually("the leases to spread", func() bool {
		var got []int
		for _, n := range nodes {
			got = append(got, len(n.Held())-100*len(n.Asked()))
		}
		slices.Sort(got)
		return slices.Equal(got, counts)
	})
}

func (l *lab) holderOf(key string, among []*Node) (holder *Node, fence uint64) {
	l.Helper()
	l.eventually("a holder", func() bool {
		return slices.ContainsFunc(among, func(n *Node) bool { holder, fence = n, n.Held()[key]; return fence > 0 })
	})
	return holder, fence
}

func without(nodes []*Node, n *Node) []*Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(other *Node) bool { return other == n })
}

func TestAClusterOfOneKeepsItsLeasesAndFences(t *testing.T) {
	l := newLab(t)
	l.runLeases(testKeys, signOff)
	options := l.options("n0")
	options.Listen = ""
	n := l.mustOpen(options)
	l.awaitSpread([]*Node{n}, 3)
	held := n.Held()
	require.ElementsMatch(t, testKeys, slices.Collect(maps.Keys(held)))
	require.NoError(t, n.Leave(t.Context()))
	l.kill("n0")
	require.Empty(t, n.Held())

	n = l.start("n0")
	require.Equal(t, held, n.Held())
	require.True(t, n.Holds("a", held["a"]))
	require.False(t, n.Holds("a", held["b"]))
	n.SetLeaseKeys(func() []string { return []string{"b"} })
	l.awaitSpread([]*Node{n}, 1)
	require.Equal(t, map[string]uint64{"b": held["b"]}, n.Held())
	state, writer := n.State().ReadLeased("a")
	require.Equal(t, map[string][]byte{"last": []byte("n0")}, state, "state outlives its lease")
	require.Equal(t, held["a"], writer)
}

func TestAHolderThatIsCutOffIsReplacedAndFenced(t *testing.T) {
	l := newLab(t)
	l.runLeases(testKeys, signOff)
	nodes := l.form(3)
	l.awaitSpread(nodes, 1, 1, 1)
	var old *Node
	var key string
	var fence uint64
	l.eventually("the coordinator to write under a lease", func() bool {
		old, _ = l.roles()
		for key, fence = range old.Held() {
			return old.State().WriteLeased(t.Context(), key, fence, map[string][]byte{"cursor": []byte("7")}, true) == nil
		}
		return false
	})
	changed := old.HeldChanged()
	l.partition(old.Name())
	heir, next := l.holderOf(key, without(nodes, old))
	require.Empty(t, old.Held())
	<-changed
	require.Greater(t, next, fence)
	state, writer := heir.State().ReadLeased(key)
	require.Equal(t, "7", string(state["cursor"]))
	require.Equal(t, fence, writer)

	l.partition()
	require.ErrorIs(t, l.insist(func(ctx context.Context) error {
		return old.State().WriteLeased(ctx, key, fence, map[string][]byte{"cursor": []byte("8")}, false)
	}), raftstate.ErrFenced)
	require.False(t, old.Holds(key, fence))
}

func TestADrainedLeaseMovesOnlyAfterItsRelease(t *testing.T) {
	l := newLab(t)
	l.timeout = raftstate.DefaultTimeout // so that no lease lapses on a busy machine
	l.runLeases([]string{"a"}, nil)
	nodes := l.form(3)
	old, fence := l.holderOf("a", nodes)
	others := without(nodes, old)
	require.ErrorIs(t, l.insist(func(ctx context.Context) error { return others[0].SetDraining(ctx, "nobody", true) }), raftstate.ErrNoNode)
	require.NoError(t, l.insist(func(ctx context.Context) error { return others[0].SetDraining(ctx, old.Name(), true) }))
	l.eventually("the request", func() bool { return old.Asked()["a"] == fence })
	l.eventually("another coordinator", func() bool { return others[0].Coordinating() || others[1].Coordinating() })

	receipts := map[string][]byte{}
	for i := range 100_000 {
		receipts["inbox/"+strconv.Itoa(i)] = []byte{byte(i)}
	}
	require.NoError(t, l.insist(func(ctx context.Context) error { return old.State().WriteLeased(ctx, "a", fence, receipts, true) }))
	require.Equal(t, fence, others[0].State().Lease("a").Fence)
	require.NoError(t, l.insist(func(ctx context.Context) error { return old.Release(ctx, "a", fence) }))
	heir, _ := l.holderOf("a", others)
	state, _ := heir.State().ReadLeased("a")
	require.True(t, maps.EqualFunc(receipts, state, slices.Equal))
	require.Empty(t, old.Held())
}

func TestAFailedReleaseIsRepeated(t *testing.T) {
	l := newLab(t)
	l.runLeases([]string{"a"}, nil)
	n := l.start("n0")
	_, fence := l.holderOf("a", []*Node{n})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.Error(t, n.Release(ended, "a", fence))
	require.False(t, n.Holds("a", fence))
	_, next := l.holderOf("a", []*Node{n})
	require.Greater(t, next, fence)
}

func TestRollingRestartHandsEverythingOver(t *testing.T) {
	for _, size := range []int{2, 3} {
		t.Run(strconv.Itoa(size), func(t *testing.T) {
			l := newLab(t)
			l.runLeases(testKeys, signOff)
			l.form(size)
			for round := range uint64(3) {
				leaver, others := l.roles()
				// On a busy machine the others may not count as healthy yet, and then nothing moves.
				l.eventually("the handover", func() bool {
					require.NoError(t, leaver.Leave(t.Context()))
					return !leaver.Coordinating() && len(leaver.Held()) == 0 && (size > 2 || !leaver.State().Servers()[leaver.State().ID()])
				})
				l.kill(leaver.Name())
				l.apply(others[0], round, "while one is away")
				for _, key := range testKeys {
					l.holderOf(key, others)
				}
				l.restart(leaver.Name())
				l.awaitMembers(size, size-1+size%2)
			}
		})
	}
}

func TestLeavingDoesNotWaitForNodesThatHaveJustGone(t *testing.T) {
	l := newLab(t)
	l.runLeases(testKeys, nil)
	l.form(2)
	last, others := l.roles()
	require.True(t, last.mayStay(t.Context(), others[0].Name()))
	l.kill(others[0].Name())
	last.mu.Lock() // so that its view shows the other as healthy for as long as the test lasts
	last.office.presences[others[0].State().ID()].current = time.Now().Add(time.Hour)
	last.mu.Unlock()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, last.Leave(ctx))
}

func TestASingleNodeTakesItsLeasesBeforeAnotherJoins(t *testing.T) {
	l := newLab(t)
	options := l.options("n1")
	options.AwaitLeases = true
	single := l.mustOpen(options)
	_, err := single.admit(t.Context(), peer{}, application{single.CA().JoinToken().Secret, raftstate.Contact{Name: "n0", StoreID: "new", Address: single.Address()}})
	require.ErrorContains(t, err, "still starting")
	single.SetLeaseKeys(func() []string { return []string{"a"} })
	l.mustOpen(l.joining("n0", single))
	require.Equal(t, single.State().ID(), single.State().Lease("a").Holder)
}
