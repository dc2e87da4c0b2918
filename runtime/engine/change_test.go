package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine"
)

// remote is a destination whose property says how it behaves. The rig gets what it takes.
type remote struct {
	sink
	config  *remoteConfig
	history *history
}

type remoteConfig struct {
	Host     string        `weir:"host" default:"good"`
	Password schema.Secret `weir:"password"`
}

// history notes what is built and closed.
type history struct {
	mu      sync.Mutex
	events  []string
	release chan struct{}
}

func (h *history) note(event string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events = append(h.events, event)
}

func (h *history) take() (events []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	events, h.events = h.events, nil
	return events
}

func withRemote(r *rig) *history {
	h := &history{release: make(chan struct{})}
	spec := schema.Spec{Type: "remote", Role: schema.Destination, Takes: graph.Bytes, Relationships: successAndFailure}
	r.extra = append(r.extra, component.Define(spec, func(c *remoteConfig, setup component.Setup) (*remote, error) {
		if c.Host == "invalid" || c.Password.Value == "malformed" {
			return nil, errors.New("that cannot work")
		}
		h.note(strings.TrimSpace("open " + c.Host + " " + c.Password.Value))
		return &remote{sink{r, strings.TrimPrefix(setup.Address, "f.")}, c, h}, nil
	}))
	return h
}

func (r *remote) Close() error {
	r.history.note("close " + r.config.Host)
	if r.config.Host == "untidy" {
		return errors.New("the connection was reset")
	}
	return nil
}

func (r *remote) Check(context.Context) error {
	if r.config.Host == "down" {
		return errors.New("no answer")
	}
	return nil
}

func (r *remote) Deliver(ctx context.Context, d component.Delivery, batch []*component.FlowFile) error {
	switch r.config.Host {
	case "slow":
		<-ctx.Done()
		return ctx.Err()
	case "hanging":
		<-r.history.release
		return errors.New("it gave up")
	case "down":
		return errors.Join(d.Intend([]byte("note")), component.Unavailable(errors.New("no answer")))
	}
	return r.sink.Deliver(ctx, d, batch)
}

func feedToRemote(settings string) string {
	return strings.Replace(feedTo(settings), `"sink"`, `"remote"`, 1)
}

// tagged is a source, a step that sets an attribute, and a sink.
func tagged(source, tag, stepSettings string) string {
	return fmt.Sprintf(`processor %q "in" {}
processor "update_attribute" "tag" {
  from = [in.success]
  set  = { tag = "'%s'" }
  %s
}
processor "sink" "out" { from = [tag.success] }`, source, tag, stepSettings)
}

func TestOnlyWhatChangesIsBuiltAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		h := withRemote(r)
		const other = "\n" + `processor "remote" "other" {
  from = [in.success]
  host = %q
}`
		e := r.start(feedToRemote("") + fmt.Sprintf(other, "one"))
		h.take()
		e.apply(feedToRemote("retry { attempts = 2 }\nqueue { max_count = 3 }") + fmt.Sprintf(other, "two"))
		require.Equal(t, []string{"open two", "close one"}, h.take())
	})
}

func TestChangeLeavesOtherChainsAtWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		withRemote(r)
		r.feed("a")
		const beside = "\n" + `processor "sink" "beside" {
  from        = [in.success]
  concurrency = %d
}`
		e := r.start(feedToRemote(`host = "slow"`) + fmt.Sprintf(beside, 1))
		synctest.Wait()
		began := time.Now()
		e.apply(feedToRemote(`host = "slow"`) + fmt.Sprintf(beside, 2))
		require.Zero(t, time.Since(began), "on the test's own clock, nothing was waited for")
		require.EqualValues(t, 1, e.of("out").InFlight.Count)
	})
}

func TestDestinationThatIsStuckCannotBlockItsFix(t *testing.T) {
	for _, host := range []string{"down", "slow", "hanging"} {
		t.Run(host, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t)
				h := withRemote(r)
				r.feedAll(numbers(5))
				e := r.start(feedToRemote(fmt.Sprintf("host = %q", host)))
				time.Sleep(time.Hour)
				e.apply(feedToRemote(""))
				if host == "hanging" {
					require.Contains(t, e.of("out").Problem, "hangs in a call")
					require.NotContains(t, h.take(), "close hanging")
					close(h.release)
					synctest.Wait()
				}
				require.Equal(t, numbers(5), r.texts("out"))
				require.Contains(t, h.take(), "close "+host)
				require.Empty(t, e.of("out").Problem)
			})
		})
	}
}

func TestAbortedChangeLeavesTheOldGraphRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		h := withRemote(r)
		e := r.start(feedToRemote(""))
		h.take()
		change, _ := e.prepare(feedToRemote(`host = "new"`) + `
processor "remote" "bad" {
  from = [in.success]
  host = "invalid"
}`)
		require.EqualError(t, change.Err(), "f.bad: that cannot work")
		change.Abort()
		require.Equal(t, []string{"open new", "close new"}, h.take())
		r.feed("a")
		time.Sleep(2 * time.Second)
		require.Equal(t, []string{"a"}, r.texts("out"))
	})
}

func TestDestinationThatIsDownIsOnlyAWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		withRemote(r)
		e := r.start(feedToRemote(""))
		e.apply(feedToRemote(`host = "down"`))
		require.Equal(t, engine.Checked{Troubles: []engine.Failure{{Address: "f.out", Reason: "no answer"}}}, e.Check(t.Context(), []graph.Address{"f.out"}))
		require.Zero(t, e.Check(t.Context(), []graph.Address{"f.in"}))
	})
}

func TestListenerTakesEveryCallInOrderWhileItsChainIsReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		e := r.start(tagged("door", "0", ""))
		inbox := <-r.inbox
		var calling sync.WaitGroup
		calling.Go(func() {
			for _, text := range numbers(400) {
				assert.NoError(t, knock(inbox, text))
				time.Sleep(time.Millisecond)
			}
		})
		for i := range 60 { // fused, with a backlog, with a queue, and fused again
			time.Sleep(5 * time.Millisecond)
			e.apply(tagged("door", fmt.Sprint(i), []string{"", "enabled = false", "", "queue { max_count = 500 }", ""}[i%5]))
		}
		calling.Wait()
		synctest.Wait()
		require.Equal(t, numbers(400), r.texts("out"))
		require.Equal(t, "59", r.got("out")[399].attrs["tag"])
		require.Empty(t, r.inbox, "the listener was started again")
		require.EqualValues(t, 400, e.of("tag").In)
	})
}

func TestStoppedStepQueuesAndGoesOnWhenStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		e := r.start(tagged("feed", "x", ""))
		e.apply(tagged("feed", "x", ""), "f.tag")
		r.feedAll(numbers(3))
		time.Sleep(2 * time.Second)
		require.True(t, e.of("tag").Stopped)
		require.EqualValues(t, 3, e.of("tag").Queued.Count)
		e.apply(tagged("feed", "x", ""))
		require.Equal(t, numbers(3), r.texts("out"))
	})
}

func TestRaisedLimitFreesItsProducer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.feedAll(numbers(5))
		e := r.start(feedTo("enabled = false\nqueue { max_count = 2 }"))
		synctest.Wait()
		require.Equal(t, "the queue of f.out", e.of("in").BlockedBy)
		e.apply(feedTo("enabled = false\nqueue { max_count = 9 }"))
		require.EqualValues(t, 5, e.of("out").Queued.Count)
	})
}

func TestScheduleKeepsItsPaceThroughChangesDownstream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		hourly := func(tag string) string {
			return strings.Replace(tagged("generate", tag, ""), `"in" {}`, `"in" { every = "1h" }`, 1)
		}
		e := r.start(hourly("a"))
		for _, tag := range []string{"b", "c", "d", "e"} {
			time.Sleep(20*time.Minute + time.Second)
			e.apply(hourly(tag))
		}
		got := r.got("out")
		require.Len(t, got, 2)
		require.Equal(t, time.Hour, got[1].at.Sub(got[0].at))
	})
}

func TestFatesOfARemovedProcessor(t *testing.T) {
	const rest = `processor "feed" "in" {}
processor "sink" "out" { from = [in.success] }
processor "sink" "spare" { from = [out.success] }
`
	for queue, want := range map[string]struct {
		out, spare []string
		parkedDead int64
	}{
		"drain":   {out: []string{"0 old", "1 old"}, spare: []string{"0 old", "1 old"}, parkedDead: 1},
		"discard": {},
		"spare":   {spare: []string{"0 ", "1 "}},
	} {
		t.Run(queue, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t)
				flow := func(settings string) string {
					return strings.Replace(tagged("feed", "old", settings), `set  = {`, `set = { n = "number(attr.n)",`, 1) +
						"\n" + `processor "sink" "spare" { from = [out.success] }`
				}
				r.feed("bad", "n", "ten")
				e := r.start(flow(""))
				synctest.Wait()
				e.apply(flow("enabled = false"))
				r.feed("0", "n", "0")
				r.feed("1", "n", "1")
				time.Sleep(2 * time.Second)
				e.apply(rest + fmt.Sprintf("removed {\n from = \"tag\"\n queue = %q\n}", queue))

				for name, texts := range map[string][]string{"out": want.out, "spare": want.spare} {
					var got []string
					for _, d := range r.got(name) {
						got = append(got, d.text+" "+d.attrs["tag"])
					}
					require.Equal(t, texts, got, name)
				}
				status := e.Status()
				require.Len(t, status.Processors, 3, "an empty one is no longer listed")
				require.Len(t, status.Parked, int(want.parkedDead))
				require.Equal(t, queue == "spare", e.of("spare").DeadLetters.Count == 1)
			})
		})
	}
}

func TestMoveCarriesTheQueueAndKeepsTheComponent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		h := withRemote(r)
		r.feedAll(numbers(3))
		e := r.start(feedToRemote(`host = "down"`))
		synctest.Wait()
		h.take()
		renamed := func(settings string) string {
			return strings.Replace(feedToRemote(settings), `"out"`, `"store"`, 1) + "\nmoved {\n from = \"out\"\n to = \"store\"\n}"
		}
		e.apply(renamed(`host = "down"`))
		require.Empty(t, h.take())
		require.EqualValues(t, 3, e.of("store").Queued.Count)
		e.apply(renamed(""))
		require.Equal(t, numbers(3), r.texts("store"))
		require.Empty(t, e.Status().Parked)
	})
}

func TestSecretsAreFollowedWithoutAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		h := withRemote(r)
		var password atomic.Value
		r.secret = func(string) (string, error) {
			if text, _ := password.Load().(string); text != "" {
				return text, nil
			}
			return "", errors.New("it is not set")
		}
		after := func(value string) []string {
			password.Store(value)
			time.Sleep(time.Minute)
			return h.take()
		}
		e := r.start(feedTo(""))
		change, _ := e.prepare(feedToRemote(`password = secret("env:P")`))
		require.ErrorContains(t, change.Err(), "it is not set")
		require.NoError(t, change.Commit()) // as a node that starts does
		r.feed("a")
		require.Empty(t, after(""))
		require.Contains(t, e.of("out").Problem, "cannot start")

		require.Equal(t, []string{"open good first"}, after("first"))
		require.Equal(t, []string{"a"}, r.texts("out"))
		require.Empty(t, e.of("out").Problem)
		require.Empty(t, after(""), "one that cannot be read just now stays as it was")
		require.Empty(t, after("malformed"))
		require.True(t, slices.ContainsFunc(e.Status().Bulletins, func(b engine.Bulletin) bool {
			return strings.Contains(b.Message, "the old value stays in use") && b.Count == 1
		}))
		require.Equal(t, []string{"open good second", "close good"}, after("second"))
	})
}

func TestComponentThatClosesBadlyDoesNotFailTheChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		h := withRemote(r)
		const flow = `
			processor "door" "in" {}
			processor "remote" "out" {
				from = [in.success]
				host = %q
			}`
		r.start(fmt.Sprintf(flow, "untidy")).apply(fmt.Sprintf(flow, "good"))
		require.Equal(t, []string{"open untidy", "open good", "close untidy"}, h.take())
	})
}
