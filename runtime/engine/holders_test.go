package engine_test

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/kafka/kafkatest"
)

func TestBinsOfAnySizeComeBackWholeUnderANewDefinition(t *testing.T) {
	r := newRig(t)
	var want []string
	for n := range 24 { // more than a transaction keeps inline, and then pages that never were
		want = append(want, strings.Repeat(string(rune('a'+n)), 60_000+n/20*40_000))
		r.feed(want[n], "fragment.identifier", fmt.Sprintf("%02d", n), "fragment.index", "1")
	}
	require.EqualValues(t, 24, r.once(between("merge_content", "defragment = true")).of("p").Held.Count)
	r.once(between("merge_content"))
	require.True(t, strings.Join(want, "") == strings.Join(r.texts("out"), "|"))
}

func TestDamagedPartFailsAloneAndTheRestIsMerged(t *testing.T) {
	r := newRig(t)
	r.feed("before")
	r.feed(strings.Repeat("large", 200_000))
	r.feed("after")
	r.once(between("merge_content", "enabled = false"))

	names, err := r.files.List("data/content")
	require.NoError(t, err)
	for _, name := range names {
		if path.Ext(name) != ".content" {
			continue
		}
		file, err := r.files.OpenReadWrite("data/content/"+name, vfs.WriteCategoryUnspecified)
		require.NoError(t, err)
		data, err := io.ReadAll(file)
		require.NoError(t, err)
		if at := bytes.LastIndex(data, []byte("large")); at >= 0 {
			_, err = file.WriteAt([]byte("L"), int64(at))
			require.NoError(t, err)
		}
		require.NoError(t, file.Close())
	}
	status := r.once(between("merge_content", `separator = "+"`)).of("p")
	require.Equal(t, []string{"before+after"}, r.texts("out"))
	require.EqualValues(t, 1, status.DeadLetters.Count)
}

func TestDrainedNodeGivesItsBinsToOneOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, between("merge_content", `max_age = "1h"`), "a", "b", "c")
		f.rigs["a"].feedAll([]string{"1", "2", "3", "4"})
		pass(time.Minute)
		require.EqualValues(t, 4, f.engines["a"].Remainders()[0].Count)
		f.peer("a").Draining = true
		f.place("a", "b", "c")
		pass(time.Minute)
		require.Empty(t, f.engines["a"].Remainders())
		pass(time.Hour)
		require.Equal(t, []string{"1234"}, f.texts())
	})
}

func TestMergedFlowFileKeepsAllItsMessagesInTheBackend(t *testing.T) {
	t.Parallel()
	r := newBackedRig(t, kafkatest.New(t))
	flow := r.Service("partitions = 1") + briskFeed + `
		processor "merge_content" "pairs" {
			from      = [in.success]
			max_count = 2
			queue { backend = service.bus }
		}
		processor "merge_content" "p" {
			from      = [pairs.success]
			max_count = 2
		}
		processor "sink" "out" {
			from = [p.success]
			` + briskRetry + `}`
	r.refusing.Store(true)
	e := r.start(flow)
	for n := range 4 { // so that each has a hold of its own
		r.feedNumbers(n, n+1)
		e.until("the fetch", func() bool { return e.of("pairs").In > int64(n) })
	}
	e.until("the merge", func() bool { return e.of("out").Queued.Count == 1 })
	e.stop()

	r.files = vfs.NewMem()
	r.refusing.Store(false)
	require.Zero(t, r.once(flow).of("pairs").Backend.Messages)
	require.Equal(t, []string{"0123"}, r.texts("out"))
}

func TestMessageThatIsFetchedAgainIsNoDuplicateOfItself(t *testing.T) {
	t.Parallel()
	r, shared := newBackedRig(t, kafkatest.New(t)), &forgetful{values: map[string][]byte{}}
	r.replaced = []component.Definition{component.Define(schema.Spec{Type: "cache", Role: schema.Resource},
		func(*struct{}, component.Setup) (component.Cache, error) { return shared, nil })}
	flow := r.Service("partitions = 1") + briskFeed + `
		service "cache" "c" {}
		processor "detect_duplicate" "p" {
			from  = [in.success]
			cache = service.c
			drop  = ["duplicate"]
			queue { backend = service.bus }
			` + briskRetry + `}
		processor "sink" "out" {
			from = [p.success]
			` + briskRetry + `}`
	r.refusing.Store(true)
	r.feedAll([]string{"a", "a", "b"})
	e := r.start(flow)
	e.until("the verdicts", func() bool { return e.of("p").In == 3 })
	e.stop()

	r.files = vfs.NewMem()
	r.refusing.Store(false)
	r.once(flow)
	require.Equal(t, []string{"a", "b"}, r.texts("out"))
}
