package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/weir/weir/raftstate"
)

// testTimeout makes the tests quick. On a busy machine it causes elections, which no test minds.
const testTimeout = 200 * time.Millisecond

func TestMain(m *testing.M) {
	// Raft never answers a future that is on its way to the state machine at a shutdown.
	goleak.VerifyTestMain(m, goleak.IgnoreTopFunction("github.com/hashicorp/raft.(*deferError).Error"))
}

// lab runs nodes on loopback, with links that can be cut.
type lab struct {
	*testing.T
	dir     string
	timeout time.Duration
	// prepare, if set, gets each node as it starts.
	prepare func(*Node)

	mu    sync.Mutex
	nodes map[string]*Node
	// addresses holds the last address of each node, and sides its side of a partition.
	addresses map[string]string
	sides     map[string]int
}

func newLab(t *testing.T) *lab {
	t.Parallel()
	l := &lab{T: t, dir: t.TempDir(), timeout: testTimeout, nodes: map[string]*Node{}, addresses: map[string]string{}, sides: map[string]int{}}
	t.Cleanup(func() {
		for _, n := range l.running() {
			l.kill(n.Name())
		}
	})
	return l
}

// options gives a node a new port at each start, so every restart is also a change of address.
func (l *lab) options(name string) Options {
	log := zerolog.Nop()
	if level, err := zerolog.ParseLevel(os.Getenv("WEIR_TEST_LOG")); err == nil && level != zerolog.NoLevel {
		log = zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, NoColor: true, TimeFormat: "05"}).Level(level).With().Timestamp().Str("at", name).Logger()
	}
	return Options{
		Dir: filepath.Join(l.dir, name), Name: name, Listen: "127.0.0.1:0", Log: log, timeout: l.timeout,
		Dial: func(ctx context.Context, address string) (net.Conn, error) { return l.dial(ctx, name, address) },
	}
}

func (l *lab) open(options Options) (*Node, error) {
	n, err := Open(l.Context(), options)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	l.nodes[n.Name()], l.addresses[n.Name()] = n, n.Address()
	l.mu.Unlock()
	if l.prepare != nil {
		l.prepare(n)
	}
	return n, nil
}

func (l *lab) mustOpen(options Options) *Node {
	l.Helper()
	n, err := l.open(options)
	require.NoError(l, err)
	return n
}

func (l *lab) start(name string) *Node { return l.mustOpen(l.options(name)) }

// restart starts a node with the address of a running one, in case all that it knew have moved.
func (l *lab) restart(name string) *Node {
	options := l.options(name)
	if running := l.running(); len(running) > 0 {
		options.Join = running[0].Address()
	}
	return l.mustOpen(options)
}

func (l *lab) joining(name string, via *Node) Options {
	options := l.options(name)
	options.Join, options.JoinToken = via.Address(), via.CA().JoinToken().String()
	return options
}

// form starts n0, n1, ..., each joining through the one before, and waits for their votes.
func (l *lab) form(size int) []*Node {
	nodes := []*Node{l.start("n0")}
	for i := 1; i < size; i++ {
		nodes = append(nodes, l.mustOpen(l.joining(fmt.Sprint("n", i), nodes[i-1])))
	}
	l.awaitMembers(size, min(maxVoters, size-1+size%2))
	return nodes
}

// awaitMembers waits until each running node sees so many healthy nodes, and healthy voters only.
func (l *lab) awaitMembers(healthy, voters int) {
	l.Helper()
	l.eventually(fmt.Sprint(healthy, " healthy nodes and ", voters, " voters"), func() bool {
		return !slices.ContainsFunc(l.running(), func(n *Node) bool {
			members := n.Members()
			return count(members, func(m Member) bool { return m.Healthy }) != healthy ||
				count(members, func(m Member) bool { return m.Voter }) != voters ||
				count(members, func(m Member) bool { return m.Voter && m.Healthy }) != voters ||
				count(members, func(m Member) bool { return m.Coordinator }) != 1
		})
	})
}

func count[T any](all []T, is func(T) bool) (n int) {
	for _, one := range all {
		if is(one) {
			n++
		}
	}
	return n
}

// kill stops a node without a word to the others.
func (l *lab) kill(name string) {
	l.mu.Lock()
	n := l.nodes[name]
	delete(l.nodes, name)
	l.mu.Unlock()
	require.NoError(l, n.Close())
}

func (l *lab) running() (nodes []*Node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, n := range l.nodes {
		nodes = append(nodes, n)
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.Name(), b.Name()) })
	return nodes
}

// roles returns the coordinator and the other running nodes.
func (l *lab) roles() (coordinator *Node, others []*Node) {
	l.Helper()
	l.eventually("a coordinator", func() bool {
		others = l.running()
		i := slices.IndexFunc(others, (*Node).Coordinating)
		if i >= 0 {
			coordinator = others[i]
			others = slices.Delete(others, i, i+1)
		}
		return i >= 0
	})
	return coordinator, others
}

func (l *lab) eventually(what string, done func() bool) {
	l.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			for _, n := range l.running() {
				l.Logf("%s sees %+v and %+v", n.Name(), n.Members(), n.State().Leases())
			}
			l.Fatal("waited in vain for ", what)
		}
	}
}

// insist repeats a write that may be repeated, while the machine is too busy for a quorum.
func (l *lab) insist(write func(context.Context) error) (err error) {
	l.Helper()
	l.eventually("a quorum", func() bool { err = write(l.Context()); return !errors.Is(err, raftstate.ErrNoQuorum) })
	return err
}

// apply makes a revision of the project "plant".
func (l *lab) apply(n *Node, base uint64, graph string) {
	l.Helper()
	err := l.insist(func(ctx context.Context) error {
		_, err := n.State().Apply(ctx, "plant", base, raftstate.Draft{Graph: []byte(graph)})
		return err
	})
	if !errors.Is(err, raftstate.ErrStale) { // which an earlier attempt may have caused
		require.NoError(l, err)
	}
	require.True(l, runs(n, base+1, graph))
}

func runs(n *Node, number uint64, graph string) bool {
	revision, _ := n.State().Revision("plant")
	got, _ := n.State().Graph("plant", number)
	return revision.Number == number && string(got) == graph
}

// partition cuts the named nodes off from the others; with no names it mends all links.
func (l *lab) partition(names ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.sides)
	for _, name := range names {
		l.sides[name] = 1
	}
}

func (l *lab) isCut(from, address string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for name, at := range l.addresses {
		if at == address {
			return l.sides[name] != l.sides[from]
		}
	}
	return false
}

func (l *lab) dial(ctx context.Context, from, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &link{Conn: conn, cut: func() bool { return l.isCut(from, address) }, closed: make(chan struct{})}, nil
}

// link holds bytes back while it is cut, as a network that drops packets does.
type link struct {
	net.Conn
	cut     func() bool
	closed  chan struct{}
	closing sync.Once
}

func (k *link) hold() {
	for k.cut() && !closed(k.closed) {
		time.Sleep(5 * time.Millisecond)
	}
}

func (k *link) Read(p []byte) (int, error) {
	n, err := k.Conn.Read(p)
	k.hold()
	return n, err
}

func (k *link) Write(p []byte) (int, error) {
	k.hold()
	return k.Conn.Write(p)
}

func (k *link) Close() error {
	err := k.Conn.Close()
	k.closing.Do(func() { close(k.closed) })
	return err
}
