package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine"
	"github.com/weir/weir/runtime/processors/kafka/kafkatest"
)

const (
	briskFeed  = "processor \"feed\" \"in\" { every = \"10ms\" }\n"
	briskRetry = "retry {\nattempts = 2\nbackoff = \"10ms\"\nmax_backoff = \"50ms\"\n}\n"
	// backedSplit has a queue of its own behind the backed one.
	backedSplit = briskFeed + `
		processor "split_text" "lines" {
			from             = [in.success]
			keep_line_ending = false
			queue { backend = service.bus }
		}
		processor "sink" "out" {
			from = [lines.success]
			` + briskRetry + `}`
)

func sinkWith(queue string) string {
	return briskFeed + "processor \"sink\" \"out\" {\nfrom = [in.success]\n" + briskRetry + "queue {\n" + queue + "\n}\n}\n"
}

const backed = "backend = service.bus\n"

// backedRig runs in real time, as it talks to a broker.
type backedRig struct {
	*rig
	*kafkatest.Broker
	// refusing makes the sinks unavailable.
	refusing atomic.Bool
}

func newBackedRig(t *testing.T, broker *kafkatest.Broker) *backedRig {
	r := &backedRig{rig: newRig(t), Broker: broker}
	r.answer = func(_ string, f *component.FlowFile) error {
		if strings.HasPrefix(textOf(f), "bad") {
			return errors.New("it is bad")
		} else if r.refusing.Load() {
			return component.Unavailable(errors.New("the sink is down"))
		}
		return nil
	}
	return r
}

func (r *backedRig) feedNumbers(from, to int) (texts []string) {
	for n := from; n < to; n++ {
		texts = append(texts, fmt.Sprint(n))
		r.feed(fmt.Sprint(n))
	}
	return texts
}

func (e running) until(what string, happened func() bool) {
	e.rig.t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		require.True(e.rig.t, time.Now().Before(deadline), "waited in vain for %s: %+v", what, e.Status())
	}
}

// untilBacklog waits until the processor's backend has so many unfinished messages, and this node some of them.
func (e running) untilBacklog(name string, messages, taken int64) {
	e.rig.t.Helper()
	e.until("the backlog", func() bool { b := e.of(name).Backend; return b.Messages == messages && b.Taken == taken })
}

func (e running) untilDelivered(count int) {
	e.rig.t.Helper()
	e.until("the deliveries", func() bool { return len(e.rig.got("out")) >= count })
}

// switchTo is apply in real time.
func (e running) switchTo(body string) {
	change, next := e.prepare(body)
	require.NoError(e.rig.t, errors.Join(change.Err(), change.Commit()))
	e.running.Revision, e.running.Graph = e.running.Revision+1, next
}

func (e running) topicOf(name string) string {
	return strings.TrimPrefix(e.of(name).Backend.URL, "kafka://")
}

func TestBackedQueueCarriesRecordsAndAttributesInOrder(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.New(t))
	var want []string
	for _, rows := range []int{1, 40_000, 3} { // the second is many blocks
		want = append(want, strings.Repeat(`{"n":9007199254740993,"price":1.50}`+"\n", rows))
		r.feed(want[len(want)-1], "rows", fmt.Sprint(rows))
	}
	done := r.once(r.Service("partitions = 1") + briskFeed + `
		processor "update_record" "read" {
			from   = [in.success]
			reader = "jsonl"
			remove = ["none"]
		}
		processor "sink" "out" {
			from   = [read.success]
			writer = "jsonl"
			queue { backend = service.bus }
		}`).of("out")
	require.True(t, slices.Equal(want, r.texts("out")))
	require.Equal(t, "40000", r.got("out")[1].attrs["rows"])
	require.Zero(t, done.Queued)
	require.Zero(t, done.Backend.Backlog)

	_, admin := r.Client()
	topic := strings.TrimPrefix(done.Backend.URL, "kafka://")
	starts, err := admin.ListStartOffsets(t.Context(), topic)
	require.NoError(t, err)
	require.EqualValues(t, 3, starts[topic][0].Offset, "what is finished is deleted")
}

func TestBackedPiecesThatWaitDownstreamOutliveTheDisk(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.New(t))
	flow := r.Service("partitions = 2") + backedSplit
	e := r.start(flow)
	r.feed("a\nb\n")
	e.untilDelivered(2)
	e.untilBacklog("lines", 0, 0)
	r.refusing.Store(true)
	r.feed("c\nd\n")
	e.until("the pieces", func() bool { return e.of("out").Queued.Count == 2 })
	e.stop()

	r.files = vfs.NewMem()
	r.refusing.Store(false)
	r.once(flow)
	require.Equal(t, []string{"a", "b", "c", "d"}, r.texts("out"))
}

func TestBackedQueueFetchesWithinItsLimitAndRestartsWithoutRepeats(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.New(t))
	flow := r.Service("partitions = 3") + sinkWith(backed+"max_count = 5")
	r.refusing.Store(true)
	want := r.feedNumbers(0, 40)
	e := r.start(flow)
	e.untilBacklog("out", 40, 5)
	e.until("the count", func() bool { return e.of("out").Queued.Count == 40 })
	require.EqualValues(t, 35, e.Holdings()["f.out"].Backlog.Waiting())
	e.stop()

	require.EqualValues(t, 40, r.once(flow).of("out").Queued.Count, "a single run ends although the sink is down")
	r.refusing.Store(false)
	require.Zero(t, r.once(flow).of("out").Queued.Count)
	require.ElementsMatch(t, want, r.texts("out"))
}

func TestBackedDeadLetterFreesItsOffsetAndOutlivesTheDisk(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.New(t))
	r.feed("good\nbad one\n", "filename", "x")
	done := r.once(r.Service("partitions = 1") + backedSplit)
	require.EqualValues(t, 1, done.of("out").DeadLetters.Count)
	require.Zero(t, done.of("lines").Backend.Messages)

	r.files = vfs.NewMem()
	e := r.start(r.Service("partitions = 1", "restore_dead_letters = true") + backedSplit)
	e.until("the dead letter", func() bool { return e.of("lines").DeadLetters.Count > 0 })
	letters, err := e.FlowFiles(engine.Selection{Address: "f.lines"}, 10)
	require.NoError(t, err)
	require.Len(t, letters, 1)
	require.Subset(t, letters[0].Attributes, map[string]string{"filename": "x", "error.message": "it is bad", "error.processor": "f.out"})
	require.EqualValues(t, len("bad one"), letters[0].Size)
	require.Equal(t, []string{"good"}, r.texts("out"))
}

func TestBackedQueueSetsAsideWhatCannotBeAMessage(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.New(t))
	e := r.start(r.Service("partitions = 1", `max_message_size = "300kB"`) + sinkWith(backed))
	noise := make([]byte, 300_000) // which does not compress
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	r.feed(string(noise) + ".")
	r.feed(string(noise[:299_950]))
	e.untilDelivered(1)
	client, _ := r.Client()
	require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: e.topicOf("out"), Value: []byte("a stranger")}, &kgo.Record{Topic: e.topicOf("out")}).FirstErr())
	r.feed("last")
	e.untilDelivered(2)
	e.untilBacklog("out", 0, 0)

	letters, err := e.FlowFiles(engine.Selection{Address: "f.out"}, 10)
	require.NoError(t, err)
	require.Len(t, letters, 3)
	require.Regexp(t, "a message may have 300000 at .*raise max_message_size of f.service.bus", letters[0].Attributes["error.message"])
	require.Regexp(t, "not written by weir.* offset 1 ", letters[1].Attributes["error.message"])
}

func TestBackedQueueTakesADownBrokerAsBackPressure(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(*backedRig, running){
		"it comes back":          func(r *backedRig, _ running) { r.Down.Store(false) },
		"the backend is removed": func(_ *backedRig, e running) { e.switchTo(sinkWith("")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newBackedRig(t, kafkatest.NewFake(t))
			r.Down.Store(true)
			flow, want := r.Service()+sinkWith(backed+"max_count = 5"), r.feedNumbers(0, 20)
			e := r.start(flow)
			e.until("back pressure", func() bool { return e.of("in").BlockedBy == "the queue of f.out" && e.of("out").Problem != "" })
			require.Contains(t, e.of("out").Problem, "kafka://test.default.f.out-")
			require.Empty(t, r.got("out"))
			mend(r, e)
			e.untilDelivered(len(want))
			require.ElementsMatch(t, want, r.texts("out"))
		})
	}
}

func TestBackedSingleRunGivesUpAndKeepsTheData(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.NewFake(t))
	r.Down.Store(true)
	r.feed("kept")
	left := r.once(r.Service() + sinkWith(backed)).of("out")
	require.NotEmpty(t, left.Problem)
	require.EqualValues(t, 1, left.Queued.Count)
	r.Down.Store(false)
	r.once(r.Service() + sinkWith(backed))
	require.Equal(t, []string{"kept"}, r.texts("out"))
}

func TestBackedSingleRunGivesUpOnAGroupThatRefusesIt(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.NewFake(t, kfake.GroupMinSessionTimeout(time.Minute)))
	require.Contains(t, r.once(r.Service()+sinkWith(backed)).of("out").Problem, "INVALID_SESSION_TIMEOUT")
}

func TestBackedQueueHoldsItsOffsetsForAMerge(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.New(t))
	flow := r.Service("partitions = 1") + briskFeed + `
		processor "merge_content" "pairs" {
			from      = [in.success]
			max_count = 2
			max_age   = "1h"
			queue { backend = service.bus }
		}
		processor "sink" "out" {
			from = [pairs.success]
			` + briskRetry + `}`
	r.refusing.Store(true)
	e := r.start(flow)
	r.feed("a")
	e.until("the bin", func() bool { return e.of("pairs").Held.Count == 1 })
	r.feed("b")
	e.until("the merge", func() bool { return e.of("out").Queued.Count == 1 })
	e.stop()

	r.files = vfs.NewMem()
	r.refusing.Store(false)
	require.Zero(t, r.once(flow).of("pairs").Backend.Messages)
	require.Equal(t, []string{"ab"}, r.texts("out"))
}

func TestBackedQueueIsStrandedByNoChange(t *testing.T) {
	t.Parallel()
	const old = "processor \"sink\" \"old\" {\nfrom = [in.success]\nenabled = false\nqueue {\nmax_count = 3\n" + backed + "}\n}\n"
	removed := func(fate string) string { return fmt.Sprintf("removed {\nfrom = \"old\"\nqueue = %q\n}\n", fate) }
	const moved = "moved {\nfrom = \"old\"\nto = \"out\"\n}\n"
	for name, c := range map[string]struct{ next, sink string }{ // a sink that is moved keeps its first name
		"a move":       {sinkWith(backed) + moved, "old"},
		"no backend":   {sinkWith("") + moved, "old"},
		"a drain":      {sinkWith("") + removed("drain"), "old"},
		"a hand-over":  {sinkWith(backed) + removed("out"), "out"},
		"a discarding": {sinkWith("") + removed("discard"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newBackedRig(t, kafkatest.New(t))
			service, want := r.Service("partitions = 2"), r.feedNumbers(0, 20)
			e := r.start(service + briskFeed + old)
			e.untilBacklog("old", 20, 3)
			e.until("the count", func() bool { return e.of("old").Queued.Count == 20 })
			e.running.Holdings = e.Holdings()
			refused, _ := plan.Make(r.catalog(), *e.running, plan.Proposal{Graph: r.compile(sinkWith(""))})
			require.Contains(t, refused.Errors[0].Message, "holds 20 queued FlowFiles")

			e.switchTo(service + c.next)
			e.until("an empty queue", func() bool {
				held := e.Holdings()["f.old"]
				return held.Queued.Count+held.Backlog.Messages == 0 && (name == "a move" || held.Backlog.Former == plan.Empty)
			})
			if c.sink == "" {
				want = nil
			}
			e.until("the deliveries", func() bool { return len(r.got(c.sink)) >= len(want) })
			require.ElementsMatch(t, want, slices.Concat(r.texts("out"), r.texts("old")))
			e.switchTo(service + c.next)
			require.Empty(t, e.running.Graph.Former)
		})
	}
}

func TestBackedQueueIsCountedWhileParked(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.New(t))
	r.refusing.Store(true)
	flow, want := r.Service("partitions = 2")+sinkWith(backed+"max_count = 2"), r.feedNumbers(0, 9)
	e := r.start(flow)
	e.untilBacklog("out", 9, 2)
	e.switchTo("")
	e.until("the parked queue", func() bool { parked := e.Status().Parked; return len(parked) == 1 && parked[0].Queued.Count == 9 })
	r.refusing.Store(false)
	e.switchTo(flow)
	e.untilDelivered(len(want))
	e.untilBacklog("out", 0, 0)
	require.ElementsMatch(t, want, r.texts("out"))
}

func TestBackedQueueReportsWhatKafkaDeletes(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.New(t))
	r.refusing.Store(true)
	flow := r.Service("partitions = 1") + sinkWith(backed+"max_count = 2")
	r.feedNumbers(0, 10)
	e := r.start(flow)
	e.untilBacklog("out", 10, 2)
	var offsets kadm.Offsets
	offsets.AddOffset(e.topicOf("out"), 0, 7, -1)
	e.stop()
	_, admin := r.Client()
	deleted, err := admin.DeleteRecords(t.Context(), offsets)
	require.NoError(t, errors.Join(err, deleted.Error()))

	r.refusing.Store(false)
	require.Regexp(t, "DATA LOST .* 5 messages were deleted", r.once(flow).of("out").Problem)
	require.Equal(t, []string{"0", "1", "7", "8", "9"}, r.texts("out"))
	require.Empty(t, r.once(flow).of("out").Problem)
}

func TestBackedTopicThatIsMadeAgainIsReadFromItsStart(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.New(t))
	r.refusing.Store(true)
	flow, want := r.Service("partitions = 1")+sinkWith(backed), r.feedNumbers(0, 3)
	e := r.start(flow)
	e.untilBacklog("out", 3, 3)
	topic := e.topicOf("out")
	e.stop()
	_, admin := r.Client()
	_, err := admin.DeleteTopic(t.Context(), topic)
	require.NoError(t, err)

	want = append(want, r.feedNumbers(3, 8)...)
	r.refusing.Store(false)
	e = r.start(flow)
	e.untilDelivered(len(want))
	require.Equal(t, want, r.texts("out"))
	e.until("the report", func() bool { return strings.Contains(e.of("out").Problem, "DATA LOST") })
}

func TestBackedQueueShowsAnEvictionAndRejoins(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.NewFake(t))
	evicted := r.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.UnknownMemberID, Count: -1})
	want := r.feedNumbers(0, 10)
	e := r.start(r.Service("partitions = 2") + sinkWith(backed))
	e.until("the problem", func() bool { return strings.Contains(e.of("out").Problem, "offsets cannot be committed") })
	evicted.Remove()
	want = append(want, r.feedNumbers(10, 20)...)
	e.untilDelivered(len(want))
	e.untilBacklog("out", 0, 0)
	e.until("health", func() bool { return e.of("out").Problem == "" })
	require.ElementsMatch(t, want, r.texts("out"))
}

// Two nodes share a queue, behind which FlowFiles are split, sorted, and go round a loop. Nodes
// come and go, with or without their disks, while the sink is down now and then.
func TestBackedQueueLosesNothingAtRandom(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, broker := rand.New(rand.NewPCG(seed, 0)), kafkatest.New(t)
			flow := broker.Service("partitions = 4") + strings.Replace(backedSplit, "from = [lines.success]", "from = [lines.success, again.success]\nqueue { order = \"newest\" }", 1) + `
				processor "update_attribute" "again" {
					from = [out.failure]
					set  = { round = "'2'" }
				}`
			var rigs [2]*backedRig
			var nodes [2]running
			for i := range rigs {
				rigs[i] = newBackedRig(t, broker)
				answer := rigs[i].answer
				rigs[i].answer = func(sink string, f *component.FlowFile) error {
					if _, isBack := f.Attrs.Get("round"); !isBack && strings.HasSuffix(textOf(f), "b") {
						return errors.New("once more")
					}
					return answer(sink, f)
				}
				nodes[i] = rigs[i].start(flow)
			}
			var want []string
			for round := range 5 {
				i := random.IntN(len(rigs))
				r, fed := rigs[i], nodes[i].of("in").Out+int64(1+random.IntN(30))
				r.refusing.Store(random.IntN(3) > 0)
				for n := nodes[i].of("in").Out; n < fed; n++ {
					want = append(want, fmt.Sprintf("%d.%da", round, n), fmt.Sprintf("%d.%db", round, n))
					r.feed(strings.Join(want[len(want)-2:], "\n"))
				}
				nodes[i].until("the intake", func() bool { return nodes[i].of("in").Out == fed })
				time.Sleep(time.Duration(random.IntN(1200)) * time.Millisecond)
				nodes[i].stop() // which publishes what is left
				if random.IntN(3) > 0 {
					r.files = vfs.NewMem()
				}
				nodes[i] = r.start(flow)
			}
			for _, r := range rigs {
				r.refusing.Store(false)
			}
			nodes[0].until("every FlowFile", func() bool {
				got := slices.Concat(rigs[0].texts("out"), rigs[1].texts("out"))
				return !slices.ContainsFunc(want, func(text string) bool { return !slices.Contains(got, text) })
			})
			nodes[0].untilBacklog("lines", 0, 0)
		})
	}
}

func TestBackedStatusOfNodesCountsEachWaitingMessageOnce(t *testing.T) {
	var sum engine.Status
	for _, taken := range []int64{10, 30} {
		backend := &engine.BackendStatus{Backlog: engine.Backlog{Messages: 100, Taken: taken}}
		sum.Add("n", engine.Status{Processors: []engine.ProcessorStatus{{Address: "f.out", Queued: engine.Amount{Count: 1 + 100}, Backend: backend}}})
	}
	require.EqualValues(t, 2+100, sum.Processors[0].Queued.Count, "each node has one FlowFile to publish")
}
