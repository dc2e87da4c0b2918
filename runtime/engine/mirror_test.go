package engine_test

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine"
)

// leaseTable is what a cluster keeps of one lease.
type leaseTable struct {
	mu            sync.Mutex
	holder        string
	fence, writer uint64
	copied        map[string][]byte
	// cutOff fails all writes.
	cutOff bool
}

func (l *leaseTable) show(at *engine.Placement, id graph.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at.Holders = (map[graph.ID]string{id: l.holder}); l.holder == at.Self {
		at.Leases = map[graph.ID]engine.Lease{id: heldLease{l, l.fence}}
	}
}

func (l *leaseTable) cut(off bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cutOff = off
}

type heldLease struct {
	table *leaseTable
	fence uint64
}

func (h heldLease) Fence() uint64 { return h.fence }

func (h heldLease) Valid() bool {
	h.table.mu.Lock()
	defer h.table.mu.Unlock()
	return h.fence == h.table.fence
}

func (h heldLease) Read() (map[string][]byte, uint64) {
	h.table.mu.Lock()
	defer h.table.mu.Unlock()
	return maps.Clone(h.table.copied), h.table.writer
}

func (h heldLease) Write(_ context.Context, changes map[string][]byte) error {
	l := h.table
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cutOff || h.fence != l.fence {
		return errors.New("refused")
	}
	maps.Copy(l.copied, changes)
	maps.DeleteFunc(l.copied, func(_ string, value []byte) bool { return value == nil })
	l.writer = h.fence
	return nil
}

// give moves the lease, and tells the named nodes.
func (f *fleet) give(holder string, told ...string) {
	if f.lease == nil {
		f.lease = &leaseTable{copied: map[string][]byte{}}
	}
	f.lease.mu.Lock()
	f.lease.holder, f.lease.fence = holder, f.lease.fence+1
	f.lease.mu.Unlock()
	f.place(told...)
	synctest.Wait()
}

func (f *fleet) mirror(name string) error {
	id := f.graph.Processors[0].ID()
	return f.engines[name].Mirror(f.t.Context(), id, f.engines[name].Target().Placement.Leases[id])
}

// counter makes the next number at each poll, from its cursor.
type counter struct{}

func counterDefinition() component.Definition {
	return component.Define(schema.Spec{Type: "counter", Role: schema.Source, RunOnOne: true, Every: time.Hour, Relationships: successAndFailure[:1]},
		func(*struct{}, component.Setup) (component.Poller, error) { return counter{}, nil })
}

func (counter) Poll(ctx context.Context, in component.Intake) error {
	cursor, err := in.State().Get("next")
	if err != nil {
		return err
	}
	next, _ := strconv.Atoi(string(cursor))
	return <-in.Submit(ctx, func(s component.SourceSession) error {
		s.SetState("next", []byte(strconv.Itoa(next+1)))
		return s.Receive(arrival(strconv.Itoa(next)))
	})
}

func countTo(schedule string) string {
	return "processor \"counter\" \"in\" {\n" + schedule + "\n}\nprocessor \"sink\" \"out\" { from = [in.success] }"
}

func TestCursorOfASingleServerFollowsItsLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, countTo(""), "a", "b")
		change, err := f.engines["a"].Prepare(engine.Target{Graph: f.graph})
		require.NoError(t, err)
		require.NoError(t, change.Commit())
		time.Sleep(90 * time.Minute)
		for _, holder := range []string{"a", "b", "a", "b"} { // so that each comes back with an old cursor
			f.give(holder, "a", "b")
			time.Sleep(time.Second)
		}
		require.Equal(t, []string{"0", "1", "2", "4"}, f.rigs["a"].texts("out"))
		require.Equal(t, []string{"3", "5"}, f.rigs["b"].texts("out"))
	})
}

func TestRestartGoesOnFromACursorThatIsAheadOfTheCopy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, countTo(""), "a", "b")
		f.give("a", "a", "b")
		f.lease.cut(true)
		time.Sleep(90 * time.Minute)
		f.stop("a")
		f.start("a")
		time.Sleep(time.Second)
		f.lease.cut(false)
		time.Sleep(time.Second)
		f.give("b", "a", "b")
		require.ElementsMatch(t, numbers(4), f.texts())
	})
}

func TestHolderThatHasNotHeardOfAMoveCommitsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, countTo(""), "a", "b")
		f.give("a", "a", "b")
		f.give("b", "b")
		time.Sleep(150 * time.Minute)
		require.Equal(t, []string{"0"}, f.rigs["a"].texts("out"))
		require.Equal(t, []string{"1", "2", "3"}, f.rigs["b"].texts("out"))
		require.Error(t, f.mirror("a"))
	})
}

func TestResetOutlastsTheCursorOfAnEarlierHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, countTo(`cron = "0 * * * *"`), "a", "b")
		f.give("a", "a", "b")
		time.Sleep(150 * time.Minute)
		f.give("b", "a", "b")
		_, err := f.engines["b"].ResetState("f.in", nil)
		require.NoError(t, errors.Join(err, f.mirror("b")))
		f.give("a", "a", "b")
		time.Sleep(time.Hour)
		require.Equal(t, []string{"0", "1", "0"}, f.texts())
	})
}

func TestTickReachesTheCopyWithoutAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, countTo(`cron = "0 * * * *"`), "a", "b")
		time.Sleep(time.Hour - time.Millisecond)
		f.give("a", "a", "b") // which writes to the copy, and begins a pause
		time.Sleep(2 * time.Millisecond)
		f.give("b", "b")
		time.Sleep(time.Minute)
		require.Equal(t, []string{"0"}, f.texts())
	})
}

func TestNodeWithAFullDiskHandsItsCursorOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, countTo(""), "a", "b")
		f.give("a", "a", "b")
		f.fill("a")
		require.NoError(t, f.mirror("a"))
		f.give("b", "a", "b")
		require.ElementsMatch(t, numbers(2), f.texts())
	})
}
