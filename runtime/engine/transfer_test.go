package engine_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/disktest"
	"github.com/weir/weir/repos/provenance"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine"
)

// fleet is engines that reach each other through a transport which loses, cuts and repeats.
type fleet struct {
	t     *testing.T
	graph *graph.Graph
	rigs  map[string]*rig
	disks map[string]*slowDisk

	mu      sync.Mutex
	random  *rand.Rand // nil for a sound transport
	engines map[string]*engine.Engine
	stores  map[string]*repos.Store
	peers   []engine.Peer
	// lease is that of the processor "in", if it has one.
	lease *leaseTable
}

func newFleet(t *testing.T, body string, names ...string) *fleet {
	f := &fleet{
		t: t, rigs: map[string]*rig{}, disks: map[string]*slowDisk{}, engines: map[string]*engine.Engine{}, stores: map[string]*repos.Store{},
	}
	for _, name := range names {
		f.rigs[name], f.peers = newRig(t), append(f.peers, engine.Peer{Name: name, Healthy: true})
		f.disks[name] = &slowDisk{Disk: disktest.New(1 << 30)}
		f.rigs[name].files, f.rigs[name].extra = f.disks[name], []component.Definition{counterDefinition()}
	}
	f.graph = f.rigs[names[0]].compile(body)
	for _, name := range names {
		f.start(name)
		t.Cleanup(func() { f.stop(name) })
	}
	return f
}

func (f *fleet) start(name string) {
	store := f.rigs[name].openStore()
	e := engine.Open(store, "default", engine.Options{Definitions: f.rigs[name].definitions(), Log: zerolog.Nop(), Transport: f})
	f.mu.Lock()
	f.engines[name], f.stores[name] = e, store
	f.mu.Unlock()
	f.place(name)
}

func (f *fleet) stop(name string) {
	f.mu.Lock()
	e := f.engines[name]
	delete(f.engines, name)
	f.mu.Unlock()
	if e != nil {
		require.NoError(f.t, errors.Join(e.Close(), f.stores[name].Close()))
	}
}

func (f *fleet) peer(name string) *engine.Peer {
	return &f.peers[slices.IndexFunc(f.peers, func(p engine.Peer) bool { return p.Name == name })]
}

// place tells engines what the peers are like now.
func (f *fleet) place(names ...string) {
	for _, name := range names {
		at := &engine.Placement{Self: name, Draining: f.peer(name).Draining, Nodes: slices.Clone(f.peers)}
		if f.lease != nil {
			f.lease.show(at, f.graph.Processors[0].ID())
		}
		change, err := f.engines[name].Prepare(engine.Target{Graph: f.graph, Placement: at})
		require.NoError(f.t, err)
		require.NoError(f.t, change.Commit())
	}
}

var errNetwork = errors.New("the network failed")

func (f *fleet) dial(node string) (e *engine.Engine, mishap int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.random != nil {
		return f.engines[node], f.random.IntN(6)
	}
	return f.engines[node], -1
}

func (f *fleet) Ask(ctx context.Context, node string, c engine.Consignment) (engine.Welcome, error) {
	if e, mishap := f.dial(node); e != nil && mishap != 0 {
		return e.Ask(ctx, c)
	}
	return engine.Welcome{}, errNetwork
}

func (f *fleet) Send(_ context.Context, node string, c engine.Consignment, write func(io.Writer) error) error {
	var body bytes.Buffer
	e, mishap := f.dial(node)
	if err := write(&body); err != nil || e == nil {
		return errors.Join(err, errNetwork)
	}
	receive := func(length int) error { return e.Receive(c, bytes.NewReader(body.Bytes()[:length]), func() {}) }
	switch mishap {
	case 0: // cut short
		return errors.Join(receive(body.Len()-1), errNetwork)
	case 1: // the answer is lost
		return errors.Join(receive(body.Len()), errNetwork)
	case 2: // it arrives after the sender has given up, and perhaps sent it again
		time.AfterFunc(30*time.Millisecond, func() { _ = receive(body.Len()) })
		return errNetwork
	}
	return receive(body.Len())
}

// fill leaves a node so little room that its sources pause.
func (f *fleet) fill(name string) {
	f.disks[name].Fill(100 << 20)
	require.NoError(f.t, f.stores[name].Tidy())
	require.True(f.t, f.stores[name].IntakePaused())
}

func (f *fleet) texts() (all []string) {
	for _, r := range f.rigs {
		all = append(all, r.texts("out")...)
	}
	return all
}

func TestTransfersAreExactlyOnceThroughAnyMishap(t *testing.T) {
	for seed := range uint64(8) {
		synctest.Test(t, func(t *testing.T) {
			names, random := []string{"a", "b", "c"}, rand.New(rand.NewPCG(seed, 0))
			f := newFleet(t, feedTo(`queue { balance = "round_robin" }`), names...)
			f.mu.Lock()
			f.random = rand.New(rand.NewPCG(seed, 1))
			f.mu.Unlock()
			var want []string
			for range 30 {
				for range random.IntN(8) {
					want = append(want, fmt.Sprint(len(want), strings.Repeat("x", []int{0, 10, 70_000, 600_000}[random.IntN(4)])))
					f.rigs[names[random.IntN(3)]].feed(want[len(want)-1])
				}
				time.Sleep(time.Duration(random.IntN(1100)) * time.Millisecond)
				switch name := names[random.IntN(3)]; random.IntN(3) {
				case 0:
					f.stop(name)
					f.start(name)
				case 1:
					f.peer(name).Healthy = !f.peer(name).Healthy
					f.place(names...)
				}
			}
			time.Sleep(time.Minute)
			slices.Sort(want)
			require.True(t, slices.Equal(want, slices.Sorted(slices.Values(f.texts()))), "seed %d: %d of %d arrived", seed, len(f.texts()), len(want))
		})
	}
}

func TestWhatWasNeverSentGoesToAnotherNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, feedTo(`queue { balance = "round_robin" }`), "a", "b")
		f.stop("b")
		f.rigs["a"].feedAll(numbers(10))
		time.Sleep(time.Minute)
		require.Len(t, f.texts(), 5)
		require.Contains(t, report{f.engines["a"].Status()}.of("out").Problem, "wait for the node b")
		f.peer("b").Healthy = false
		f.place("a")
		synctest.Wait()
		require.ElementsMatch(t, numbers(10), f.texts())
		require.Empty(t, report{f.engines["a"].Status()}.of("out").Problem)
	})
}

func TestRecordsAttributesAndLineageCrossNodes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, `processor "feed" "in" {}
processor "update_record" "typed" {
  from   = [in.success]
  reader = "jsonl"
  set    = { m = "record.n * 2" }
}
processor "sink" "out" {
  from   = [typed.success]
  writer = "jsonl"
  queue { balance = "round_robin" }
}`, "a", "b")
		for _, rows := range []int{1, 1, 50_000, 50_000} {
			f.rigs["a"].feed(strings.Repeat(`{"n":1.50}`+"\n", rows), "site", "north")
		}
		time.Sleep(time.Minute)
		crossed := f.rigs["b"].got("out")
		require.Len(t, crossed, 2)
		require.Equal(t, f.rigs["a"].texts("out"), f.rigs["b"].texts("out"))
		require.Equal(t, "north", crossed[1].attrs["site"])

		f.stop("a")
		f.stop("b")
		var sent, received []uint64
		for _, e := range f.rigs["a"].events() {
			if e.Type == provenance.Send && e.Detail == "weir-node://b" && e.Processor == "f.out" {
				sent = append(sent, e.FlowFile)
			}
		}
		for _, e := range f.rigs["b"].events() {
			if e.Type == provenance.Transfer && strings.HasPrefix(e.Detail, "weir-node://a/") {
				received = append(received, e.Parent)
			}
		}
		require.Len(t, sent, 2)
		require.Equal(t, sent, received)
	})
}

func TestNodeWithAFullDiskIsPassedOverOrNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, feedTo(`queue { balance = "round_robin" }`), "a", "b")
		f.fill("b")
		f.rigs["a"].feedAll(numbers(10))
		time.Sleep(time.Minute)
		require.ElementsMatch(t, numbers(10), f.rigs["a"].texts("out"))
	})
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, feedTo("enabled = false"), "a", "b", "c")
		f.rigs["a"].feedAll(numbers(10))
		time.Sleep(time.Minute)
		f.fill("b")
		f.fill("c")
		f.peer("a").Draining = true
		f.place("a", "b", "c")
		time.Sleep(time.Minute)
		require.Contains(t, f.engines["a"].Remainders()[0].Problem, "its disk is nearly full")
		f.disks["c"].Unfill()
		require.NoError(t, f.stores["c"].Tidy())
		time.Sleep(time.Minute)
		require.Empty(t, f.engines["a"].Remainders())
		require.EqualValues(t, 10, report{f.engines["c"].Status()}.of("out").Queued.Count)
	})
}

func TestDrainKeepsFragmentsTogetherWithThoseStillOnTheirWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, `processor "feed" "in" {}
processor "update_attribute" "slow" {
  from = [in.success]
  set  = { seen = "'yes'" }
  cron = "0 * * * *"
}
processor "merge_content" "p" {
  from       = [slow.success]
  defragment = true
  max_age    = "1d"
}
`+sinkOf("out", "p.success"), "a", "b", "c")
		for index := 1; index <= 4; index++ {
			if f.rigs["a"].feedFragment("s", index, 4); index == 2 {
				pass(time.Hour + time.Minute)
			}
		}
		pass(time.Minute)
		f.peer("a").Draining = true
		f.place("a", "b", "c")
		pass(time.Hour)
		require.Empty(t, f.engines["a"].Remainders())
		require.Equal(t, []string{"s1s2s3s4"}, f.texts())
	})
}

func TestBinsOutlastDrainsThatAreCalledOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, between("merge_content", "defragment = true", `max_age = "1d"`, `queue { balance = "attr['fragment.identifier']" }`), "a", "b")
		var want []string
		for _, set := range numbers(300) {
			f.rigs["a"].feedFragment(set+"-", 1, 2)
			want = append(want, set+"-1"+set+"-2")
		}
		pass(time.Minute)
		for range 20 {
			f.peer("a").Draining = !f.peer("a").Draining
			f.place("a", "b")
		}
		f.peer("a").Draining = true
		f.place("a", "b")
		for _, set := range numbers(300) {
			f.rigs["b"].feedFragment(set+"-", 2, 2)
		}
		pass(time.Minute)
		require.ElementsMatch(t, want, f.texts())
	})
}

// doubter is a destination that never delivers. Its intent stands until it is certain of that.
type doubter struct{ certain *atomic.Bool }

func (o doubter) Deliver(_ context.Context, d component.Delivery, batch []*component.FlowFile) error {
	if o.certain.Load() {
		d.Fail(batch[0], component.Unavailable(errNetwork))
		return nil
	}
	return cmp.Or(d.Intend([]byte("sent")), component.Unavailable(errNetwork))
}

func TestDrainMovesABatchOnceItIsNoLongerInDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, certain := newFleet(t, feedTo(""), "a", "b"), new(atomic.Bool)
		f.stop("a")
		f.rigs["a"].extra = append(f.rigs["a"].extra, component.Define(schema.Spec{Type: "doubter", Role: schema.Destination, Relationships: successAndFailure},
			func(*struct{}, component.Setup) (component.Destination, error) { return doubter{certain}, nil }))
		f.graph = f.rigs["a"].compile(strings.Replace(feedTo(""), "sink", "doubter", 1))
		f.start("a")
		f.rigs["a"].feed("one")
		pass(time.Minute)
		f.peer("a").Draining = true
		f.place("a")
		pass(time.Hour)
		require.Len(t, f.engines["a"].Remainders(), 1)
		certain.Store(true)
		pass(time.Hour)
		require.Equal(t, []string{"one"}, f.rigs["b"].texts("out"))
	})
}
