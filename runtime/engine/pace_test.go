package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRateHoldsInEveryPeriodAndThroughRestarts(t *testing.T) {
	for seed := range uint64(4) {
		synctest.Test(t, func(t *testing.T) {
			random, r, began := rand.New(rand.NewPCG(seed, 0)), newRig(t), time.Now()
			flow := between("control_rate", "max_count = 10", `per = "1m"`, `cost = "attr.cost"`, `key = "attr.k"`)
			e, sent, costs := r.start(flow), map[string][]string{}, map[string]int{}
			for n := range 80 {
				key, cost := []string{"a", "a", "b"}[random.IntN(3)], random.IntN(5)
				r.feed(strconv.Itoa(n), "k", key, "cost", strconv.Itoa(cost))
				sent[key], costs[key] = append(sent[key], strconv.Itoa(n)), costs[key]+cost
				if pass(time.Duration(random.IntN(8000)) * time.Millisecond); random.IntN(20) == 0 {
					e.stop()
					e = r.start(flow)
				}
			}
			pass(time.Hour)
			for key, texts := range sent {
				got := slices.DeleteFunc(r.got("out"), func(d delivered) bool { return d.attrs["k"] != key })
				require.Len(t, got, len(texts))
				for i, first := range got {
					require.Equal(t, texts[i], first.text)
					sum := 0
					for _, d := range got[i:] {
						if cost, _ := strconv.Atoi(d.attrs["cost"]); d.at.Sub(first.at) < time.Minute {
							sum += cost
						}
					}
					require.LessOrEqual(t, sum, 10)
				}
				// A period that has no room for the dearest FlowFile has let 7 pass.
				require.Less(t, got[len(got)-1].at.Sub(began), max(8*time.Minute, time.Duration(costs[key]/7+2)*time.Minute))
			}
		})
	}
}

func TestSingleRunWaitsForItsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := newRig(t), time.Now()
		for _, size := range []int{60, 40, 300, 1, 100} {
			r.feed(strings.Repeat("x", size))
		}
		require.Zero(t, r.once(between("control_rate", `max_size = "100B"`)).of("p").Queued)
		var seconds []float64
		for _, d := range r.got("out") {
			seconds = append(seconds, d.at.Sub(began).Seconds())
		}
		require.Equal(t, []float64{0, 0, 1, 4, 5}, seconds)
	})
}

func TestLowerRateDoesNotChargeAnewForWhatHasPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.feed(strings.Repeat("x", 1000))
		r.once(between("control_rate", `max_size = "1KB"`))
		r.feed("x")
		r.once(between("control_rate", `max_size = "1B"`))
		require.Equal(t, time.Second, r.got("out")[1].at.Sub(r.got("out")[0].at))
	})
}

func TestRateHoldsItsSourceBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for range 50 {
			r.feed("x")
		}
		e := r.start(between("control_rate", "max_count = 1", `per = "1h"`, "queue { max_count = 3 }"))
		pass(time.Minute)
		require.Len(t, r.got("out"), 1)
		require.LessOrEqual(t, e.of("p").Queued.Count, int64(6))
		require.Equal(t, "the queue of f.p", e.of("in").BlockedBy)
	})
}

func TestSilenceIsReportedOnceAndNotForARestartOrAnApply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		flow := between("monitor_activity", `after = "10m"`) + sinkOf("down", "p.inactive") + sinkOf("up", "p.restored")
		alarms := func() []int { return []int{len(r.got("down")), len(r.got("up"))} }
		r.feed("1")
		r.once(flow)
		time.Sleep(time.Hour)
		e := r.start(flow)
		pass(9 * time.Minute)
		e.apply(flow, "f.p")
		pass(time.Hour)
		e.apply(flow)
		pass(9 * time.Minute)
		r.feed("2")
		pass(9 * time.Minute)
		require.Equal(t, []int{0, 0}, alarms())
		pass(time.Hour)
		require.Equal(t, []int{1, 0}, alarms())
		e.stop()
		r.start(flow)
		pass(time.Hour)
		require.Equal(t, []int{1, 0}, alarms())
		r.feed("3")
		pass(time.Minute)
		require.Equal(t, []int{1, 1}, alarms())
		require.Equal(t, r.attribute("down", "inactive.since"), r.attribute("up", "inactive.since"))
		pass(10 * time.Minute)
		require.Equal(t, []int{2, 1}, alarms())
		require.Equal(t, []string{"1", "2", "3"}, r.texts("out"))
	})
}

func TestLoadIsDealtByWeightAndKeysStayPut(t *testing.T) {
	deal := func(weights, key string) map[string]string {
		r, ways := newRig(t), map[string]string{}
		r.feed(lines(0, 3000))
		r.once(fmt.Sprintf(`processor "feed" "in" {}
processor "split_text" "cut" { from = [in.success] }
processor "distribute_load" "p" {
  from    = [cut.success]
  weights = %s
  %s
}
`, weights, key) + sinkOf("a", "p.a") + sinkOf("b", "p.b") + sinkOf("c", "p.c"))
		for _, way := range []string{"a", "b", "c"} {
			for _, text := range r.texts(way) {
				ways[text] = way
			}
		}
		return ways
	}
	shares := func(ways map[string]string) map[string]int {
		counts := map[string]int{}
		for _, way := range ways {
			counts[way]++
		}
		return counts
	}
	require.Equal(t, map[string]int{"a": 2000, "b": 1000}, shares(deal("{ a = 2, b = 1, c = 0 }", "")))
	const key = `key = "attr['fragment.index']"`
	before, after := deal("{ a = 2, b = 1, c = 0 }", key), deal("{ a = 2, b = 1, c = 3 }", key)
	require.InDeltaMapValues(t, map[string]int{"a": 1000, "b": 500, "c": 1500}, shares(after), 100)
	for text, way := range after {
		require.Contains(t, []string{before[text], "c"}, way)
	}
}
