package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// phone is a Caller whose outside is a function. It notes each call.
type phone struct {
	answer func(ctx context.Context, text string, nth int) error

	mu            sync.Mutex
	calls         []string
	open, busiest int
}

func (p *phone) Call(ctx context.Context, s component.CallSession, f *component.FlowFile) error {
	text := textOf(f)
	p.mu.Lock()
	nth := strings.Count(" "+strings.Join(p.calls, "  ")+" ", " "+text+" ")
	p.calls, p.open = append(p.calls, text), p.open+1
	p.busiest = max(p.busiest, p.open)
	p.mu.Unlock()
	s.Replace(schema.Success, f.Attrs, component.Bytes([]byte(text+"!")))
	err := p.answer(ctx, text, nth)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open--
	return err
}

func rigWithPhone(t *testing.T, answer func(ctx context.Context, text string, nth int) error) (*rig, *phone) {
	r, p := newRig(t), &phone{answer: answer}
	r.extra = []component.Definition{component.Define(
		schema.Spec{Type: "phone", Role: schema.Transform, Takes: graph.Bytes, Relationships: successAndFailure},
		func(*struct{}, component.Setup) (component.Caller, error) { return p, nil })}
	return r, p
}

// phoneFlow gives the phone the lines of one FlowFile, which share a page.
func phoneFlow(settings string) string {
	return `processor "feed" "in" {}
processor "split_text" "lines" {
  from = [in.success]
  keep_line_ending = false
}
processor "phone" "ask" {
  from = [lines.success]
  ` + settings + `
}
processor "sink" "out" { from = [ask.success] }
processor "sink" "failed" { from = [ask.failure] }`
}

func TestCallsAreRetriedWithoutRepeatingTheirNeighbours(t *testing.T) {
	type plan struct {
		faults int
		mark   func(error) error
	}
	rapid.Check(t, func(rt *rapid.T) {
		const attempts = 3
		concurrency := rapid.SampledFrom([]int{0, 3}).Draw(rt, "concurrency")
		plans := make([]plan, rapid.IntRange(1, 8).Draw(rt, "FlowFiles"))
		var lines, wantCalls, wantOut, wantFailed []string
		for i := range plans {
			text, faults := strconv.Itoa(i), rapid.IntRange(0, 4).Draw(rt, "faults")
			calls, fails := faults+1, false
			switch rapid.IntRange(0, 2).Draw(rt, "class") {
			case 0:
				plans[i], calls, fails = plan{faults, func(err error) error { return err }}, 1, faults > 0
			case 1:
				plans[i], calls, fails = plan{faults, component.Transient}, min(calls, attempts), faults >= attempts
			default:
				plans[i] = plan{faults, component.Unavailable}
			}
			lines, wantCalls = append(lines, text), append(wantCalls, slices.Repeat([]string{text}, calls)...)
			if fails {
				wantFailed = append(wantFailed, text)
			} else {
				wantOut = append(wantOut, text+"!")
			}
		}
		settings := fmt.Sprintf("retry { attempts = %d }\n", attempts)
		if concurrency > 0 {
			settings += fmt.Sprintf("concurrency = %d", concurrency)
		}
		var calls, out, failed []string
		var counted int64
		synctest.Test(t, func(t *testing.T) {
			r, p := rigWithPhone(t, func(_ context.Context, text string, nth int) error {
				i, _ := strconv.Atoi(text)
				if time.Sleep(40 * time.Millisecond); nth < plans[i].faults {
					return plans[i].mark(errors.New("no answer"))
				}
				return nil
			})
			r.feed(strings.Join(lines, "\n"))
			e := r.start(phoneFlow(settings))
			time.Sleep(20 * time.Minute)
			counted = e.stop().of("ask").In
			calls, out, failed = p.calls, r.texts("out"), r.texts("failed")
		})
		if concurrency > 0 {
			slices.Sort(calls)
			slices.Sort(out)
			slices.Sort(failed)
		}
		require.Equal(rt, wantCalls, calls)
		require.Equal(rt, wantOut, out)
		require.Equal(rt, wantFailed, failed)
		require.EqualValues(rt, len(plans), counted)
	})
}

func TestConcurrencySpreadsCallsOverTheFlowFilesOfAPage(t *testing.T) {
	for settings, want := range map[string]int{"": 1, "concurrency = 4": 4, "concurrency = 4\nqueue { order = \"oldest\" }": 4} {
		synctest.Test(t, func(t *testing.T) {
			r, p := rigWithPhone(t, func(context.Context, string, int) error { time.Sleep(time.Second); return nil })
			r.feed(strings.Repeat("x\n", 12))
			started := time.Now()
			r.once(phoneFlow(settings))
			assert.Len(t, r.texts("out"), 12)
			assert.Equal(t, want, p.busiest, settings)
			assert.Equal(t, 12/want, int(time.Since(started).Seconds()), "on the test's own clock: %s", settings)
		})
	}
}

func TestAStopEndsAHungCallAndKeepsItsFlowFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, p := rigWithPhone(t, func(ctx context.Context, text string, nth int) error {
			if text == "b" && nth == 0 {
				<-ctx.Done()
				return ctx.Err()
			}
			return nil
		})
		r.feed("a\nb\nc")
		e := r.start(phoneFlow(""))
		time.Sleep(time.Minute)
		assert.EqualValues(t, 2, e.stop().of("ask").Queued.Count)
		r.once(phoneFlow(""))
		assert.Equal(t, []string{"a", "b", "b", "c"}, p.calls)
		assert.Equal(t, []string{"a!", "b!", "c!"}, r.texts("out"))
		assert.Empty(t, r.texts("failed"))
	})
}
