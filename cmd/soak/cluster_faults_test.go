//go:build unix

package soak

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/runtime/builtin"
	"github.com/weir/weir/runtime/control"
)

var faults = flag.Int("faults", 6, "how many faults to put a cluster through")

// storm is a cluster under load, whose revisions and state clients keep changing.
type storm struct {
	*cluster
	random    *rand.Rand
	clusterID string
	statuses  [senders][]int
	draining  *member

	recording sync.Mutex
	history   []porcupine.Operation
	// settled counts the operations whose outcome is known, by kind.
	settled map[string]int
}

func stormFlow(version int) string {
	balances := []string{"round_robin", "attr.filename", "one"}
	return door + fmt.Sprintf(`
processor "update_attribute" "tag" {
  from = [in.success]
  set  = { version = "%d" }
  queue { balance = %q }
}
processor "put_file" "out" {
  from        = [tag.success]
  path        = "out"
  on_conflict = "append"
  queue { balance = %q }
}
processor "get_file" "cursor" {
  directory = "none"
  enabled   = false
  drop      = ["success"]
}`, version, balances[version%3], balances[version/3%3])
}

func TestClusterUnderFaultsLosesNothingAndStaysLinearizable(t *testing.T) {
	s := &storm{cluster: newCluster(t, 3), random: rand.New(rand.NewPCG(*seed, 2)), settled: map[string]int{}}
	s.apply(s.members[0], stormFlow(0))
	s.clusterID = ask[plan.Plan](s.members[0].server, "plan", s.files.dir).Cluster
	for _, m := range s.members {
		m.findDoor()
	}
	ctx, stopLoad := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stopLoad()
	for client := range senders {
		load.Go(func() { s.send(ctx, client) })
		load.Go(func() { s.operate(ctx, client) })
	}

	kinds, done := []string{"kill", "freeze", "cut", "join", "drain", "restart"}, map[string]int{}
	for n := range *faults {
		if n%len(kinds) == 0 {
			s.random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		}
		done[s.strike(kinds[n%len(kinds)])]++
		s.removeIfDrained(done)
	}
	for s.draining != nil {
		s.removeIfDrained(done)
	}
	stopLoad()
	load.Wait()
	s.awaitHealth()
	via := s.members[0]
	via.await("the queues to drain", func() bool {
		status := via.status()
		return len(status.Processors) > 0 && !slices.ContainsFunc(status.Nodes, func(n control.NodeStatus) bool { return !n.Answered }) &&
			via.statusOf("tag").Queued.Count+via.statusOf("out").Queued.Count == 0 && len(s.lines()) >= countAcknowledged(s.statuses)
	})
	acknowledged := requireEachPostOnce(t, s.statuses, s.lines())
	require.Equal(t, porcupine.Ok, porcupine.CheckOperationsTimeout(registers, s.history, *patience))
	for _, kind := range []string{"apply", "history", "set", "show"} {
		require.Positive(t, s.settled[kind], kind)
	}
	t.Logf("seed %d: %v; %d acknowledged posts; %d operations, settled: %v", *seed, done, acknowledged, len(s.history), s.settled)
}

// strike hits one node, half of the time the coordinator, for anything from a moment to longer than a lease.
func (s *storm) strike(kind string) string {
	victim := s.members[s.random.IntN(len(s.members))]
	if coordinator := s.coordinator(victim); s.random.IntN(2) == 0 && coordinator != nil {
		victim = coordinator
	}
	pause := time.Duration(100 * math.Pow(60, s.random.Float64()) * float64(time.Millisecond))
	switch {
	case kind == "freeze":
		require.NoError(s.t, victim.cmd.Process.Signal(syscall.SIGSTOP))
		time.Sleep(pause)
		require.NoError(s.t, victim.cmd.Process.Signal(syscall.SIGCONT))
	case kind == "cut":
		s.network.cut(victim)
		time.Sleep(pause)
		s.network.cut(nil)
	case kind == "join" && len(s.members) < 5 || kind == "drain" && len(s.members) < 3:
		s.awaitHealth()
		s.join().findDoor()
		return "join"
	case kind == "drain" && s.draining == nil:
		victim.await("the drain to begin", func() bool { return victim.api.SetDraining(s.t.Context(), victim.name, true) == nil })
		s.draining = victim
	default:
		if kind == "restart" {
			victim.stop()
		} else {
			kind = "kill"
			victim.kill()
		}
		time.Sleep(pause)
		if victim.start(); victim != s.draining {
			victim.findDoor()
		}
	}
	return kind
}

func (s *storm) removeIfDrained(done map[string]int) {
	if s.draining == nil {
		return
	}
	via, gone := s.without(s.draining)[0], s.draining
	if drain, err := via.api.Drain(s.t.Context(), gone.name); err != nil || !drain.AllowsRemoval() {
		time.Sleep(20 * time.Millisecond)
		return
	}
	via.await("the removal", func() bool {
		_, err := via.api.Remove(s.t.Context(), gone.name, false)
		return err == nil || control.KindOf(err) == control.NotFound
	})
	gone.awaitExit()
	s.forget(gone)
	s.draining = nil
	done["remove"]++
}

func (s *storm) anyMember(random *rand.Rand) *member {
	members := s.now()
	return members[random.IntN(len(members))]
}

func (s *storm) send(ctx context.Context, sender int) {
	random := rand.New(rand.NewPCG(*seed, uint64(10+sender)))
	impatient := &http.Client{Timeout: time.Second}
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if url := s.anyMember(random).door.Load(); url != nil {
			s.statuses[sender] = append(s.statuses[sender], postWith(impatient, *url, postBody(sender, len(s.statuses[sender]))))
		}
	}
}

// operation is a call on one of two registers: the project's revision, or a key of a leased processor's state.
type operation struct {
	kind string
	// base is the revision that an apply starts from. Value is unique to each write.
	base  uint64
	value int
}

type register struct {
	revision uint64
	value    int
}

type outcome struct {
	unknown, stale bool
	read           register
}

var registers = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		ofState := func(o porcupine.Operation) bool {
			return slices.Contains([]string{"set", "show"}, o.Input.(operation).kind)
		}
		return [][]porcupine.Operation{
			slices.DeleteFunc(slices.Clone(history), ofState),
			slices.DeleteFunc(slices.Clone(history), func(o porcupine.Operation) bool { return !ofState(o) }),
		}
	},
	Init: func() any { return register{revision: 1} },
	Step: func(state, input, output any) (bool, any) {
		now, op, out := state.(register), input.(operation), output.(outcome)
		switch {
		case op.kind == "history" || op.kind == "show":
			return out.read == now, now
		case op.kind == "set":
			return true, register{1, op.value}
		case op.base != now.revision:
			return out.stale || out.unknown, now
		}
		return !out.stale, register{now.revision + 1, op.value}
	},
}

func (s *storm) operate(ctx context.Context, client int) {
	random, base := rand.New(rand.NewPCG(*seed, uint64(20+client))), uint64(1)
	files := project{s.t, s.t.TempDir()}
	for n := 1; ctx.Err() == nil; n++ {
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		op := operation{kind: []string{"apply", "history", "history", "set", "show", "show"}[random.IntN(6)], base: base, value: n*senders + client}
		called := time.Now().UnixNano()
		out, err := s.call(s.anyMember(random), files, op)
		returned := time.Now().UnixNano()
		out.stale = control.KindOf(err) == control.Stale
		if out.unknown = err != nil && !out.stale; out.unknown {
			returned = math.MaxInt64 // it may take effect at any time
		}
		if op.kind == "history" && err == nil {
			base = out.read.revision
		}
		s.recording.Lock()
		if err == nil {
			s.settled[op.kind]++
		}
		if isRead := op.kind == "history" || op.kind == "show"; err == nil || !isRead && !wasRefusedAtOnce(err) {
			s.history = append(s.history, porcupine.Operation{ClientId: client, Input: op, Call: called, Output: out, Return: returned})
		}
		s.recording.Unlock()
	}
}

// wasRefusedAtOnce spares the checker the writes that never reached a node.
func wasRefusedAtOnce(err error) bool { return strings.Contains(err.Error(), "nothing listens") }

func (s *storm) call(m *member, files project, op operation) (out outcome, err error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 3*time.Second)
	defer cancel()
	switch op.kind {
	case "apply":
		files.write("main.hcl", []byte("flow \"f\" {\n"+stormFlow(op.value)+"\n}\n"))
		compiled, diags := config.Load(files.dir, builtin.Catalog(), config.Options{})
		assert.Empty(s.t, diags)
		encoded, _ := graph.Encode(compiled.Graph)
		proposal := control.Proposal{Graph: encoded, Source: plan.Source{Subject: fmt.Sprint(op.value)}}
		_, err = m.api.Apply(ctx, "default", control.Application{Proposal: proposal, Cluster: s.clusterID, Base: op.base})
	case "history":
		var history []control.Revision
		if history, err = m.api.History(ctx, "default"); err == nil {
			out.read.revision = history[0].Number
			_, _ = fmt.Sscan(history[0].Source.Subject, &out.read.value) // the first has none
		}
	case "set":
		err = m.api.SetState(ctx, "default", "f.cursor", control.StateEntry{Key: "key", Value: fmt.Sprintf(`{"size":%d}`, op.value)})
	case "show":
		var entries []control.StateEntry
		out.read.revision = 1
		if entries, err = m.api.State(ctx, "default", "f.cursor", "", 1); len(entries) > 0 {
			_, err = fmt.Sscanf(entries[0].Value, `{"size":%d`, &out.read.value)
		}
	}
	return out, err
}
