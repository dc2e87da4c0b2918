package cluster

import (
	"context"
	"net"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/raftstate"
	"github.com/weir/weir/runtime/auth/ca"
)

// runOffline opens a directory as `weir run` does.
func (l *lab) runOffline(name string, base uint64) error {
	member, err := raftstate.Open(l.Context(), raftstate.Options{Dir: l.options(name).Dir})
	if err != nil {
		return err
	}
	_, err = member.Apply(l.Context(), "plant", base, raftstate.Draft{Graph: []byte("offline")})
	require.NoError(l, err)
	return member.Close()
}

func TestTheDirectoryOfARunGrowsIntoACluster(t *testing.T) {
	l := newLab(t)
	require.NoError(t, l.runOffline("n0", 0))
	l.start("n0")
	l.kill("n0")
	require.NoError(t, l.runOffline("n0", 1))
	nodes := l.form(2)
	require.True(t, runs(nodes[1], 2, "offline"))
	require.Equal(t, nodes[0].CA().PEM(), nodes[1].CA().PEM())
	for _, name := range []string{"n0", "n1"} {
		l.kill(name)
		require.ErrorIs(t, l.runOffline(name, 2), raftstate.ErrClustered)
	}
}

func TestJoiningRefusesClearly(t *testing.T) {
	l := newLab(t)
	nodes, other := l.form(2), l.start("other")
	refused := func(want string, options Options) {
		t.Helper()
		_, err := l.open(options)
		require.ErrorContains(t, err, want)
	}
	changed := func(change func(*Options)) Options {
		options := l.joining("new", nodes[1])
		change(&options)
		return options
	}
	wrong := ca.JoinToken{Fingerprint: nodes[0].CA().JoinToken().Fingerprint, Secret: "guess"}
	api := httptest.NewServer(nil)
	defer api.Close()
	refused("the join token is wrong", changed(func(o *Options) { o.JoinToken = wrong.String() }))
	refused("another cluster than the join token", changed(func(o *Options) { o.JoinToken = other.CA().JoinToken().String() }))
	refused("not a join token", changed(func(o *Options) { o.JoinToken = "weir_123" }))
	refused("needs WEIR_JOIN_TOKEN", changed(func(o *Options) { o.JoinToken = "" }))
	refused("HOST:PORT", changed(func(o *Options) { o.Join = "n0" }))
	refused("not a cluster port", changed(func(o *Options) { o.Join = api.Listener.Addr().String() }))
	refused("cannot be a node's name", changed(func(o *Options) { o.Name = "a/b" }))
	refused(`"n0" has another data directory`, changed(func(o *Options) { o.Name = "n0" }))
	refused(`that of node "n0", or a copy`, changed(func(o *Options) { o.StoreID = nodes[0].contact.StoreID }))
	require.NoError(t, l.runOffline("busy", 0))
	refused(`projects of its own, ["plant"]`, l.joining("busy", nodes[0]))
	require.NoError(t, l.runOffline("busy", 1), "a refused directory is unharmed")

	l.kill("n1")
	refused("belongs to another cluster", l.joining("n1", other))
	renamed := l.options("n1")
	renamed.Name = "n7"
	refused(`that of node "n1", not "n7"`, renamed)
	require.Len(t, nodes[0].Members(), 2)

	l.kill("other") // a single server without projects may still join
	require.Len(t, l.mustOpen(l.joining("other", nodes[0])).Members(), 3)
}

// hangUp is a connection that ends a join when the admission arrives.
type hangUp struct {
	net.Conn
	admitted func() bool
	cancel   func()
}

func (h hangUp) Read(p []byte) (int, error) {
	n, err := h.Conn.Read(p)
	if h.admitted() {
		h.cancel()
		return 0, net.ErrClosed
	}
	return n, err
}

func TestAnInterruptedJoinIsCompletedByARestart(t *testing.T) {
	l := newLab(t)
	first := l.start("n0")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := l.joining("n1", first)
	options.Dial = func(ctx context.Context, address string) (net.Conn, error) {
		conn, err := l.dial(ctx, "n1", address)
		return hangUp{conn, func() bool { return len(first.Members()) == 2 }, cancel}, err
	}
	_, err := Open(ctx, options)
	require.Error(t, err)
	require.Len(t, first.Members(), 2)

	l.start("n1")
	l.awaitMembers(2, 1)
	require.Len(t, first.Members(), 2)
	l.eventually("the first attempt to be forgotten", func() bool { return len(first.State().Servers()) == 2 })
}

func TestANodeThatOthersCannotReachIsNotAdmitted(t *testing.T) {
	l := newLab(t)
	options := l.options("n0")
	options.Dial = func(context.Context, string) (net.Conn, error) { return nil, os.ErrDeadlineExceeded }
	first := l.mustOpen(options)
	_, err := first.admit(t.Context(), peer{}, application{first.CA().JoinToken().Secret, raftstate.Contact{Name: "n1", StoreID: "s", Address: "127.0.0.1:1"}})
	require.ErrorContains(t, err, "cannot reach this node at 127.0.0.1:1")
	require.Len(t, first.Members(), 1)
}

func TestAVoterThatLostItsLogJoinsAsANewOne(t *testing.T) {
	l := newLab(t)
	nodes := l.form(3)
	l.apply(nodes[0], 0, "one")
	l.kill("n2")
	options := l.joining("n2", nodes[0])
	options.StoreID = nodes[2].contact.StoreID
	require.NoError(t, os.RemoveAll(options.Dir))
	again := l.mustOpen(options)
	require.NotEqual(t, nodes[2].State().ID(), again.State().ID())
	l.awaitMembers(3, 3)
	require.True(t, runs(again, 1, "one"))
}

func TestAClusterComesBackOnNewAddresses(t *testing.T) {
	l := newLab(t)
	nodes := l.form(3)
	l.apply(nodes[2], 0, "one")
	require.NoError(t, l.insist(func(ctx context.Context) error {
		return nodes[2].State().CreateToken(ctx, raftstate.Token{Name: "ci", Hash: "aa"})
	}))
	for _, n := range nodes {
		l.kill(n.Name())
	}

	lone := l.start("n2")
	require.True(t, runs(lone, 1, "one"), "a node knows without a quorum what it knew before")
	require.Len(t, lone.State().Tokens(), 1)
	require.Equal(t, 1, count(lone.Members(), func(m Member) bool { return m.Healthy }))
	require.ErrorIs(t, lone.State().Sync(t.Context()), raftstate.ErrNoQuorum)

	l.restart("n1")
	l.restart("n0")
	l.awaitMembers(3, 3)
	l.apply(lone, 1, "two")
	l.eventually("the new addresses", func() bool {
		running := l.running()
		for i, member := range lone.Members() {
			if member.Address != running[i].Address() {
				return false
			}
		}
		return true
	})
}
