package cluster

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/raftstate"
)

var (
	faultSeed   = flag.Uint64("cluster.seed", 1, "the first seed of TestFaults")
	faultSeeds  = flag.Uint64("cluster.seeds", 1, "how many seeds TestFaults tries")
	faultRounds = flag.Int("cluster.rounds", 6, "how many faults TestFaults causes for each seed")
)

// operation is a step on a register: the revision of a project, or the state under a lease.
type operation struct {
	// key is "" for the project.
	key   string
	write bool
	// version is the base of an apply, or the fence of a write.
	version uint64
	value   string
}

type register struct {
	version uint64
	value   string
}

type outcome struct {
	register
	refused, unknown bool
}

// model knows no leases, so it lets any write be fenced, but none succeed below an earlier fence.
var model = porcupine.NondeterministicModel{
	Partition: func(history []porcupine.Operation) (parts [][]porcupine.Operation) {
		byKey := map[string][]porcupine.Operation{}
		for _, op := range history {
			byKey[op.Input.(operation).key] = append(byKey[op.Input.(operation).key], op)
		}
		for _, part := range byKey {
			parts = append(parts, part)
		}
		return parts
	},
	Init: func() []any { return []any{register{}} },
	Step: func(state, input, output any) (next []any) {
		was, op, got := state.(register), input.(operation), output.(outcome)
		allowed, written := op.version >= was.version, register{op.version, op.value}
		if op.key == "" {
			allowed, written = op.version == was.version, register{op.version + 1, op.value}
		}
		if op.write && !got.refused && allowed {
			next = append(next, written)
		}
		if !op.write && got.register == was || got.unknown || got.refused && (op.key != "" || !allowed) {
			next = append(next, was)
		}
		return next
	},
}

// witness records what the clients of a lab see.
type witness struct {
	*lab
	began  time.Time
	serial atomic.Int64
	// confirmed counts the writes that succeeded.
	confirmed atomic.Int64

	historyMu sync.Mutex
	history   []porcupine.Operation
}

func (w *witness) do(n *Node, op operation) {
	ctx, cancel := context.WithTimeout(w.Context(), 5*w.timeout)
	defer cancel()
	state, got := n.State(), outcome{}
	if op.write {
		op.value = strconv.FormatInt(w.serial.Add(1), 10)
	}
	call := time.Since(w.began)
	var err error
	switch {
	case op.write && op.key == "":
		_, err = state.Apply(ctx, "plant", op.version, raftstate.Draft{By: op.value})
	case op.write:
		err = state.WriteLeased(ctx, op.key, op.version, map[string][]byte{"v": []byte(op.value)}, false)
	case state.Sync(ctx) != nil:
		return
	case op.key == "":
		revision, _ := state.Revision("plant")
		got.register = register{revision.Number, revision.By}
	default:
		entries, writer := state.ReadLeased(op.key)
		got.register = register{writer, string(entries["v"])}
	}
	end := time.Since(w.began)
	got.refused = errors.Is(err, raftstate.ErrStale) || errors.Is(err, raftstate.ErrFenced)
	if got.unknown = err != nil && !got.refused; got.unknown {
		end = math.MaxInt64
	} else if op.write && !got.refused {
		w.confirmed.Add(1)
	}
	w.historyMu.Lock()
	defer w.historyMu.Unlock()
	w.history = append(w.history, porcupine.Operation{Input: op, Output: got, Call: int64(call), Return: int64(end)})
}

// use works through random nodes, and writes under the last fence that each has held, as a frozen holder would.
func (w *witness) use(ctx context.Context, random *rand.Rand) {
	fences := map[[2]string]uint64{}
	for ; ctx.Err() == nil; time.Sleep(w.timeout / 40) {
		nodes := w.running()
		n, key := nodes[random.IntN(len(nodes))], testKeys[random.IntN(len(testKeys))]
		if fence := n.Held()[key]; fence > 0 {
			fences[[2]string{n.Name(), key}] = fence
		}
		revision, _ := n.State().Revision("plant")
		op := []operation{
			{}, {write: true, version: revision.Number},
			{key: key}, {key: key, write: true, version: fences[[2]string{n.Name(), key}]},
		}[random.IntN(4)]
		w.do(n, op)
	}
}

// watchHolders fails if a node holds a lease after one with a later fence was held anywhere.
// That is the case if two hold one lease at once, and needs no snapshot of all nodes.
func (w *witness) watchHolders(ctx context.Context) {
	latest, holders := map[string]uint64{}, map[uint64]string{}
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		for _, n := range w.running() {
			for key, fence := range n.Held() {
				if holder, seen := holders[fence]; fence < latest[key] || seen && holder != n.Name() {
					w.Errorf("%s holds %q under fence %d, but %s has held it under %d", n.Name(), key, fence, holders[latest[key]], latest[key])
					return
				}
				latest[key], holders[fence] = fence, n.Name()
			}
		}
	}
}

// disturb causes one fault, lets it last, and mends it.
func (w *witness) disturb(random *rand.Rand, round int) {
	coordinator, others := w.roles()
	victim := others[random.IntN(len(others))]
	if random.IntN(2) == 0 {
		victim = coordinator
	}
	name, second := victim.Name(), others[random.IntN(len(others))].Name()
	lasts := time.Duration(random.Int64N(int64(8 * w.timeout)))
	kind := []string{"kill", "stop", "isolate", "split", "drain", "join"}[(round+random.IntN(2))%6]
	w.Logf("%s %s for %s", kind, name, lasts)
	ctx, cancel := context.WithTimeout(w.Context(), 10*w.timeout)
	defer cancel()
	switch kind {
	case "stop":
		_ = victim.Leave(ctx)
		fallthrough
	case "kill":
		w.kill(name)
		time.Sleep(lasts)
		w.restart(name)
	case "isolate":
		w.partition(name)
		time.Sleep(lasts)
	case "split":
		w.partition(name, second)
		time.Sleep(lasts)
	case "drain":
		_ = victim.SetDraining(ctx, name, true)
		time.Sleep(lasts)
		require.NoError(w, w.insist(func(ctx context.Context) error { return victim.SetDraining(ctx, name, false) }))
	case "join":
		if len(others) > 4 {
			w.remove(without(w.running(), victim)[0], name)
			w.kill(name)
		} else {
			w.mustOpen(w.joining(fmt.Sprint("late", round), victim))
		}
	}
	w.partition()
}

// TestFaults is seeded in what it does; when things happen is up to the machine.
func TestFaults(t *testing.T) {
	t.Parallel()
	for seed := *faultSeed; seed < *faultSeed+*faultSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &witness{lab: newLab(t), began: time.Now()}
			w.runLeases(testKeys, func(*Node, string, uint64) {})
			w.form(3 + int(seed%3))
			ctx, stop := context.WithCancel(t.Context())
			var clients sync.WaitGroup
			defer clients.Wait()
			defer stop()
			clients.Go(func() { w.watchHolders(ctx) })
			for client := range uint64(4) {
				clients.Go(func() { w.use(ctx, rand.New(rand.NewPCG(seed, client+1))) })
			}
			random := rand.New(rand.NewPCG(seed, 0))
			for round := range *faultRounds {
				w.disturb(random, round)
			}

			size, before := len(w.running()), w.confirmed.Load()
			w.awaitMembers(size, min(maxVoters, size-1+size%2))
			for _, key := range testKeys {
				w.holderOf(key, w.running())
			}
			w.eventually("writes to succeed again", func() bool { return w.confirmed.Load() > before+10 })
			stop()
			clients.Wait()
			require.NoError(t, w.insist(w.running()[0].State().Sync))
			revisions := w.running()[0].State().History("plant")
			t.Logf("%d operations, %d confirmed writes", len(w.history), w.confirmed.Load())
			assert.Equal(t, porcupine.Ok, porcupine.CheckOperationsTimeout(model.ToModel(), withoutLostWrites(w.history, revisions), time.Minute))
		})
	}
}

// withoutLostWrites drops the writes of unknown outcome that may as well never have happened,
// since each would double the checker's work: those whose value no read and no history has.
func withoutLostWrites(history []porcupine.Operation, revisions []raftstate.Revision) (kept []porcupine.Operation) {
	read := map[string]bool{}
	for _, revision := range revisions {
		read[revision.By] = true
	}
	for _, op := range history {
		read[op.Output.(outcome).value] = true
	}
	for _, op := range history {
		if !op.Output.(outcome).unknown || read[op.Input.(operation).value] {
			kept = append(kept, op)
		}
	}
	return kept
}

func TestTheModelRejectsWhatIsNotLinearizable(t *testing.T) {
	inOrder := func(steps ...any) bool {
		var history []porcupine.Operation
		for i := 0; i < len(steps); i += 2 {
			history = append(history, porcupine.Operation{Input: steps[i], Output: steps[i+1], Call: int64(i), Return: int64(i + 1)})
		}
		return porcupine.CheckOperations(model.ToModel(), history)
	}
	apply, write := operation{write: true, value: "x"}, operation{key: "a", write: true, version: 2, value: "x"}
	require.True(t, inOrder(apply, outcome{}, apply, outcome{refused: true}, operation{}, outcome{register: register{1, "x"}}))
	require.False(t, inOrder(apply, outcome{}, apply, outcome{}), "two applies on one base")
	require.False(t, inOrder(apply, outcome{refused: true}), "an apply that is refused by its own retry")
	require.False(t, inOrder(write, outcome{}, operation{key: "a"}, outcome{}), "a stale read")
	require.False(t, inOrder(write, outcome{}, operation{key: "a", write: true, version: 1}, outcome{}), "a stale holder")
}
