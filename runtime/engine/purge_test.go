package engine_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos/provenance"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine"
)

var (
	queuedAtOut = engine.Selection{Address: "f.out", Holding: engine.Queued}
	deadAtOut   = engine.Selection{Address: "f.out", Holding: engine.DeadLetters}
)

func (e running) list(s engine.Selection) []engine.Listed {
	listed, err := e.FlowFiles(s, 100_000)
	require.NoError(e.rig.t, err)
	return listed
}

func TestCountListingAndPurgeAgreeOnWhatIsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		withRemote(r)
		r.feedAll(numbers(20))
		e := r.start(feedToRemote(`host = "slow"`))
		synctest.Wait()
		listed, status := e.list(queuedAtOut), e.of("out")
		require.Len(t, listed, 20)
		require.EqualValues(t, 20, status.Queued.Count)
		for i, f := range listed {
			require.Equal(t, int64(i) < status.InFlight.Count, f.InFlight)
		}
		require.True(t, listed[0].InFlight)

		var content strings.Builder
		require.NoError(t, e.Content(engine.Selection{Address: "f.out", IDs: []string{listed[7].ID}}, &content))
		require.Equal(t, "7", content.String())
		purged, err := e.Purge(queuedAtOut, "ada")
		require.NoError(t, err)
		require.Equal(t, status.Queued, purged.Amount)
		require.Empty(t, e.list(queuedAtOut))
		require.Zero(t, e.stop().of("out").Queued)

		drops := 0
		for _, event := range r.events() {
			if event.Type == provenance.Drop && event.Detail == "purged by ada" {
				drops++
			}
		}
		require.Equal(t, 20, drops)
	})
}

func TestBatchInDoubtGoesOnlyAsAWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		withRemote(r)
		r.feed("first", "k", "v")
		e := r.start(feedToRemote(`host = "down"`))
		synctest.Wait()
		r.feed("second", "k", "v")
		time.Sleep(2 * time.Second)
		some := queuedAtOut
		some.Attributes = map[string]string{"k": "v"}
		_, err := e.Purge(some, "")
		require.ErrorIs(t, err, engine.ErrRefused)
		require.ErrorContains(t, err, "1 of the FlowFiles were taken out, and 1 stay")
		_, err = e.Purge(queuedAtOut, "")
		require.NoError(t, err)
		r.feed("third")
		e.apply(feedToRemote(""))
		time.Sleep(2 * time.Second)
		require.Equal(t, []string{"third"}, r.texts("out"))
	})
}

func TestRetriedDeadLettersGoOnceAndWithoutTheirError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var healed atomic.Bool
		r.answer = func(string, *component.FlowFile) error {
			if healed.Load() {
				return nil
			}
			return errors.New("refused")
		}
		r.feedAll(numbers(3))
		e := r.start(feedTo(`queue { expire_after = "1m" }`))
		time.Sleep(time.Hour)
		retried, err := e.Retry(deadAtOut, "", "")
		require.NoError(t, err)
		require.EqualValues(t, 3, retried.Count, "those that fail again are not taken again")
		synctest.Wait()

		healed.Store(true)
		one := deadAtOut
		one.IDs = []string{e.list(deadAtOut)[1].ID}
		_, err = e.Retry(one, "", "")
		require.NoError(t, err)
		synctest.Wait()
		require.Equal(t, []string{"1"}, r.texts("out"))
		require.Empty(t, r.got("out")[0].attrs)
		require.Len(t, e.list(deadAtOut), 2)
	})
}

func TestRetryGivesAFusedStepItsQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.feed("a")
		e := r.start(tagged("feed", "' + attr.missing + '", ""))
		synctest.Wait()
		require.EqualValues(t, 1, e.of("tag").DeadLetters.Count)
		e.apply(tagged("feed", "mended", ""))
		_, err := e.Retry(engine.Selection{Address: "f.tag", Holding: engine.DeadLetters}, "", "")
		require.NoError(t, err)
		synctest.Wait()
		require.Equal(t, []string{"a"}, r.texts("out"))
	})
}

func TestParkedDataCanBeGivenToAnotherProcessor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.feedAll(numbers(3))
		e := r.start(feedTo("enabled = false"))
		synctest.Wait()
		e.apply(strings.Replace(feedTo(""), `"out"`, `"other"`, 1))
		_, err := e.Retry(queuedAtOut, "", "")
		require.ErrorContains(t, err, "f.out is no longer defined")
		_, err = e.Retry(queuedAtOut, "f.in", "")
		require.ErrorContains(t, err, "f.in is a source")
		_, err = e.Retry(queuedAtOut, "f.othr", "")
		require.ErrorIs(t, err, engine.ErrNotFound)
		_, err = e.Retry(queuedAtOut, "f.other", "")
		require.NoError(t, err)
		synctest.Wait()
		require.Equal(t, numbers(3), r.texts("other"))
		require.Empty(t, e.Status().Parked)
	})
}

func TestRecordOfABinaryFormatCanBeRetried(t *testing.T) {
	for _, format := range []string{"avro", "parquet", "xlsx", "xml", "jsonl"} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			flow := func(set string) string {
				return `processor "feed" "in" {}
processor "convert_record" "rows" {
  from   = [in.success]
  reader = "jsonl"
  writer = "` + format + `"
}
processor "update_record" "change" {
  from   = [rows.success]
  reader = "` + format + `"
  set    = { m = "` + set + `" }
}
processor "sink" "out" {
  from   = [change.success]
  writer = "jsonl"
}`
			}
			r.feed(`{"n":"ten"}`)
			e := r.start(flow("number(record.n)"))
			synctest.Wait()
			require.EqualValues(t, 1, e.of("change").DeadLetters.Count, format)
			e.apply(flow("10"))
			_, err := e.Retry(engine.Selection{Address: "f.change", Holding: engine.DeadLetters}, "", "")
			require.NoError(t, err)
			synctest.Wait()
			require.Equal(t, []string{`{"n":"ten","m":10}` + "\n"}, r.texts("out"), format)
		})
	}
}
