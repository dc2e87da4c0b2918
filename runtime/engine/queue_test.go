package engine_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine"
)

var errDown = component.Unavailable(errors.New("connection refused"))

func numbers(n int) (all []string) {
	for i := range n {
		all = append(all, strconv.Itoa(i))
	}
	return all
}

func (r *rig) feedAll(texts []string) {
	for _, text := range texts {
		r.feed(text)
	}
}

// feedTo is a source and a sink with the given further settings.
func feedTo(settings string) string {
	return `processor "feed" "in" {}
processor "sink" "out" {
  from = [in.success]
  ` + settings + `
}`
}

func TestFullCycleKeepsMovingAndHoldsBackOnlyWhatEntersIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var healed atomic.Bool
		var rounds atomic.Int64
		r.answer = func(string, *component.FlowFile) error {
			if healed.Load() {
				return nil
			}
			rounds.Add(1)
			return errors.New("not yet")
		}
		r.feedAll(numbers(100))
		e := r.start(`processor "feed" "in" {}
processor "sink" "a" {
  from = [in.success, b.success]
  retry { max_backoff = "1s" }
  queue { max_count = 10 }
}
processor "update_attribute" "b" {
  from  = [a.failure]
  set   = { again = "'yes'" }
  queue { max_count = 10 }
}`)
		time.Sleep(10 * time.Second)
		synctest.Wait()
		require.Greater(t, rounds.Load(), int64(80), "the loop goes round while its queue is full")
		require.Equal(t, "the queue of f.b", e.of("in").BlockedBy)
		require.LessOrEqual(t, e.of("in").Out, int64(21))

		healed.Store(true)
		time.Sleep(time.Minute)
		require.ElementsMatch(t, numbers(100), r.texts("a"))
	})
}

func TestFailureThatIsFedBackWaitsAloneAndLongerEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var tries []time.Duration
		start := time.Now()
		r.answer = func(_ string, f *component.FlowFile) error {
			if textOf(f) != "bad" || len(tries) == 6 {
				return nil
			}
			tries = append(tries, time.Since(start)/time.Second)
			return errors.New("refused")
		}
		const flow = `processor "feed" "in" {}
processor "sink" "out" { from = [in.success, out.failure] }`
		r.feedAll([]string{"bad", "good"})
		require.EqualValues(t, 1, r.once(flow).of("out").Queued.Count, "a single run gives up after the attempts")
		require.Equal(t, []time.Duration{0, 1, 3, 7, 15}, tries)
		require.Equal(t, start, r.got("out")[0].at)

		time.Sleep(16 * time.Second)
		require.EqualValues(t, 1, r.once(flow).of("out").Queued.Count, "the next tries it once, and does not sit out its wait")
		require.Equal(t, time.Duration(31), tries[5])
		require.Equal(t, 31*time.Second, time.Since(start))

		time.Sleep(time.Minute)
		require.Zero(t, r.once(flow).of("out").Queued)
		require.Equal(t, []string{"", "6"}, r.attributes("out", "error.count"))
	})
}

func TestSingleRunEndsALoopThatForgetsItsCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.answer = func(string, *component.FlowFile) error { return errors.New("refused") }
		r.feed("bad")
		status := r.once(`processor "feed" "in" {}
processor "sink" "out" {
  from = [in.success, forget.success]
  retry { backoff = "1ms" }
}
processor "update_attribute" "forget" {
  from   = [out.failure]
  remove = ["error.count"]
}`)
		require.EqualValues(t, 5, status.of("out").Failed)
		require.EqualValues(t, 1, status.of("forget").Queued.Count)
	})
}

func TestEachLoopCountsItsOwnFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		failures := map[string]int{"a": 2, "b": 1}
		r.answer = func(sink string, _ *component.FlowFile) error {
			if failures[sink]--; failures[sink] >= 0 {
				return errors.New("refused")
			}
			return nil
		}
		r.feed("x")
		r.once(`processor "feed" "in" {}
processor "sink" "a" { from = [in.success, a.failure] }
processor "sink" "b" { from = [a.success, b.failure] }`)
		require.Equal(t, []string{"2"}, r.attributes("a", "error.count"))
		require.Equal(t, []string{"1"}, r.attributes("b", "error.count"))
	})
}

func TestWaitingFailureExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.answer = func(string, *component.FlowFile) error { return errors.New("refused") }
		r.feed("bad")
		e := r.start(`processor "feed" "in" {}
processor "sink" "out" {
  from = [in.success, out.failure]
  retry { backoff = "30s" }
  queue { expire_after = "1s" }
}`)
		time.Sleep(2 * time.Second)
		require.EqualValues(t, 1, e.of("out").Expired)
		require.Zero(t, e.of("out").Queued)
	})
}

func TestSetbackInADeepBacklogKeepsTheOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		calls := 0
		r.answer = func(string, *component.FlowFile) error {
			if calls++; calls%9001 == 0 {
				return errDown
			}
			return nil
		}
		r.feed(strings.Join(numbers(50_000), "\n"))
		r.once(`processor "feed" "in" {}
processor "split_text" "lines" {
  from             = [in.success]
  keep_line_ending = false
}
processor "sink" "out" { from = [lines.success] }`)
		require.Equal(t, numbers(50_000), r.texts("out"))
	})
}

func TestPoisonItemsDoNotHoldUpTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var tries []time.Duration
		start := time.Now()
		r.answer = func(_ string, f *component.FlowFile) error {
			switch textOf(f) {
			case "rejected":
				return errors.New("400 Bad Request")
			case "slow":
				tries = append(tries, time.Since(start))
				return component.Transient(errors.New("timed out"))
			}
			return nil
		}
		r.feedAll(append([]string{"rejected", "slow"}, numbers(1000)...))
		out := r.once(feedTo("")).of("out")

		require.Equal(t, numbers(1000), r.texts("out"))
		require.Equal(t, []time.Duration{0, time.Second, 3 * time.Second, 7 * time.Second, 15 * time.Second}, tries)
		require.EqualValues(t, 2, out.DeadLetters.Count)
		require.Equal(t, []engine.Reason{{Message: "400 Bad Request", Count: 1}, {Message: "timed out", Count: 1}}, out.Reasons)
		require.Empty(t, out.Problem)
	})
}

func TestOutageHoldsDataAndNamesTheBlockingBranch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		end := time.Now().Add(time.Hour)
		r.answer = func(sink string, _ *component.FlowFile) error {
			if sink == "c" && time.Now().Before(end) {
				return errDown
			}
			return nil
		}
		r.feedAll(numbers(50))
		e := r.start(`processor "feed" "in" {}
processor "sink" "a" { from = [in.success] }
processor "sink" "b" { from = [in.success] }
processor "sink" "c" {
  from = [in.success]
  queue { max_count = 20 }
}`)
		time.Sleep(59 * time.Minute)
		synctest.Wait()
		require.Equal(t, numbers(20), r.texts("a"))
		require.Equal(t, "the queue of f.c", e.of("in").BlockedBy)
		require.Equal(t, "connection refused", e.of("c").Problem)
		require.Zero(t, e.of("c").Failed)
		require.Equal(t, "connection refused", e.Status().Bulletins[0].Message)

		time.Sleep(3 * time.Minute)
		for _, sink := range []string{"a", "b", "c"} {
			require.Equal(t, numbers(50), r.texts(sink))
		}
		require.Empty(t, e.of("c").Problem)
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		start := time.Now()
		r.answer = func(string, *component.FlowFile) error {
			if time.Since(start) == 0 {
				return component.UnavailableFor(errors.New("429"), 10*time.Minute)
			}
			return nil
		}
		r.feed("a")
		r.once(feedTo(""))
		require.Equal(t, 10*time.Minute, r.got("out")[0].at.Sub(start))
	})
}

func TestSingleRunLeavesDataForADestinationThatStaysDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.answer = func(string, *component.FlowFile) error { return errDown }
		r.feedAll(numbers(30))
		flow := feedTo("queue { max_count = 10 }")
		first := r.once(flow)
		require.Equal(t, engine.Amount{Count: 10, Size: 10}, first.of("out").Queued)
		require.True(t, first.of("in").Unfinished)

		r.answer = nil
		require.Zero(t, r.once(flow).of("out").Queued)
		require.Equal(t, numbers(30), r.texts("out"))
	})
}

// With a fake clock that stands still, only a wake-up can get a lone event delivered.
func TestLoneEventNeedsNoSecondOneNorATimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.noFusion = true
		seen := make(chan string)
		r.answer = func(_ string, f *component.FlowFile) error { seen <- textOf(f); return nil }
		r.start(`processor "door" "in" {}
processor "update_attribute" "tag" {
  from = [in.success]
  set  = { a = "'b'" }
}
processor "sink" "out" { from = [tag.success] }`)
		in, start := <-r.inbox, time.Now()
		for _, text := range numbers(500) {
			require.NoError(t, knock(in, text))
			require.Equal(t, text, <-seen)
		}
		require.Zero(t, time.Since(start))
	})
}

func TestTakenItemsAreVisibleAndNeverLostToAnErrorPath(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		leave := make(chan error)
		r.answer = func(string, *component.FlowFile) error { return <-leave }
		r.feed("abc")
		e := r.start(feedTo(""))
		one := engine.Amount{Count: 1, Size: 3}
		synctest.Wait()
		require.Equal(t, one, e.of("out").Queued)
		require.Equal(t, one, e.of("out").InFlight)

		leave <- errDown
		synctest.Wait()
		require.Equal(t, one, e.of("out").Queued)
		require.Zero(t, e.of("out").InFlight)

		leave <- nil
		synctest.Wait()
		require.Zero(t, e.of("out").Queued)
		require.Equal(t, []string{"abc"}, r.texts("out"))
	})
}

func TestOrderHoldsAtDepthAndAcrossRestarts(t *testing.T) {
	const depth = 30_000
	flow := func(settings string) string {
		return `processor "feed" "in" {}
processor "split_text" "lines" {
  from             = [in.success]
  keep_line_ending = false
}
processor "sink" "out" {
  from = [lines.success]
  ` + settings + `
}`
	}
	backlog := numbers(depth)
	for order, want := range map[string][]string{
		"fifo":     append(append([]string{}, backlog...), "none", "text", "urgent", "ten"),
		"oldest":   append(append([]string{}, backlog...), "none", "text", "urgent", "ten"),
		"newest":   append([]string{"ten", "urgent", "text", "none"}, backlog...),
		"priority": append(append([]string{"urgent"}, backlog...), "ten", "text", "none"),
	} {
		t.Run(order, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t)
				queue := fmt.Sprintf("queue {\n order = %q\n max_size = \"1GB\"\n}", order)
				r.answer = func(string, *component.FlowFile) error { return errDown }
				for _, late := range [][2]string{{strings.Join(backlog, "\n"), "5"}, {"none", ""}, {"text", "a"}, {"urgent", "-1.5"}, {"ten", "10"}} {
					r.feed(late[0], "priority", late[1])
					r.once(flow(queue))
				}
				r.answer = nil
				r.once(flow(queue))
				require.Equal(t, want, r.texts("out"))
			})
		})
	}
}

func TestChangedOrderAppliesToWhatIsQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.answer = func(string, *component.FlowFile) error { return errDown }
		for _, priority := range []string{"2", "1", "3"} {
			r.feed(priority, "priority", priority)
			r.once(feedTo(`queue { order = "newest" }`))
		}
		r.answer = nil
		r.once(feedTo(`queue { order = "priority" }`))
		require.Equal(t, []string{"1", "2", "3"}, r.texts("out"))
	})
}

func TestFullQueueRefusesACallerVisibly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		e := r.start(`processor "door" "in" {}
processor "sink" "out" {
  from    = [in.success]
  enabled = false
  queue { max_size = "6B" }
}`)
		in := <-r.inbox
		require.NoError(t, knock(in, "abc"))
		require.NoError(t, knock(in, "def"))
		require.ErrorIs(t, knock(in, "ghi"), component.ErrBackPressure)
		require.EqualValues(t, 2, e.of("out").Queued.Count)
	})
}

func TestExpiryDropsOnlyTheOldAndMakesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		const queue = "queue {\n expire_after = \"1m\"\n max_count = 2\n}"
		r.feedAll([]string{"old", "older", "new"})
		e := r.start(feedTo("enabled = false\n" + queue))
		time.Sleep(80 * time.Second)
		require.EqualValues(t, 2, e.stop().of("out").Expired)

		r.once(feedTo(queue))
		require.Equal(t, []string{"new"}, r.texts("out"))

		r.feed("stale")
		r.once(feedTo("enabled = false\n" + queue))
		time.Sleep(time.Hour)
		require.EqualValues(t, 1, r.once(feedTo(queue)).of("out").Expired)
		require.Equal(t, []string{"new"}, r.texts("out"))
	})
}

func TestFullDeadLetterQueueHoldsTheChainBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.feedAll([]string{"aaa", "bbb", "ccc"})
		status := r.once(`processor "feed" "in" {}
processor "update_attribute" "bad" {
  from = [in.success]
  set  = { n = "number(attr.missing) + 1" }
  drop = ["success"]
  queue { dead_letter_size = "5B" }
}`)
		require.EqualValues(t, 2, status.of("bad").DeadLetters.Count)
		require.Equal(t, "the dead letters of f.bad", status.of("in").BlockedBy)
	})
}

func TestDataOfARemovedProcessorIsParked(t *testing.T) {
	r := newRig(t)
	r.feed("a")
	r.once(feedTo("enabled = false"))
	status := r.once(`processor "feed" "in" { drop = ["success"] }`)
	require.Equal(t, []engine.Parked{{Project: "default", Address: "f.out", Queued: engine.Amount{Count: 1, Size: 1}}}, status.Parked)
	r.once(feedTo(""))
	require.Equal(t, []string{"a"}, r.texts("out"))
}

func TestBacklogIsNotOvertakenThroughFusion(t *testing.T) {
	r := newRig(t)
	flow := func(enabled bool) string {
		return fmt.Sprintf(`processor "feed" "in" {}
processor "update_attribute" "tag" {
  from    = [in.success]
  set     = { a = "'b'" }
  enabled = %v
}
processor "sink" "out" { from = [tag.success] }`, enabled)
	}
	r.feedAll(numbers(200)[:100])
	r.once(flow(false))
	r.feedAll(numbers(200)[100:])
	r.once(flow(true))
	require.Equal(t, numbers(200), r.texts("out"))
}
