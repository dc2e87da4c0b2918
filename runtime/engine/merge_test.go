package engine_test

import (
	"archive/tar"
	"archive/zip"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos/provenance"
	"github.com/weir/weir/runtime/engine"
)

// between is a flow in which a processor "p" stands between a feed and one sink, "out".
func between(kind string, settings ...string) string {
	return fmt.Sprintf("processor \"feed\" \"in\" {}\nprocessor %q \"p\" {\nfrom = [in.success]\n%s\n}\n%s", kind, strings.Join(settings, "\n"), sinkOf("out", "p.success"))
}

func sinkOf(name, from string) string {
	return fmt.Sprintf("processor \"sink\" %q { from = [%s] }\n", name, from)
}

// pass lets time go by in a bubble, and waits until nothing moves.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) attribute(sink, name string) (values []string) {
	for _, d := range r.got(sink) {
		values = append(values, d.attrs[name])
	}
	return values
}

func (r *rig) feedFragment(set string, index, count int) {
	attrs := []string{"fragment.identifier", set, "fragment.index", strconv.Itoa(index)}
	if index == count {
		attrs = append(attrs, "fragment.count", strconv.Itoa(count))
	}
	r.feed(fmt.Sprint(set, index), attrs...)
}

func TestMergeClosesABinAtEachOfItsLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for _, text := range []string{"a1", "a2", "a3", "b-large", "b-more", "c-beyond-the-limit", "a4"} {
			r.feed(text, "k", text[:1], "same", "yes", "own", text)
		}
		r.feed("no key")
		e := r.start(between("merge_content", `key = "attr.k"`, "max_count = 3", `max_size = "10B"`, `max_age = "1h"`, `separator = "+"`, "queue { max_count = 1 }"))
		pass(59 * time.Minute)
		require.Equal(t, []string{"a1+a2+a3", "b-large", "c-beyond-the-limit"}, r.texts("out"))
		require.Equal(t, engine.Amount{Count: 2, Size: 8}, e.of("p").Held)
		require.Equal(t, e.of("p").Held, e.of("p").Queued)
		require.Contains(t, e.of("p").Reasons[0].Message, "attr.k is nil")

		first := r.got("out")[0].attrs
		require.Equal(t, map[string]string{"k": "a", "same": "yes", "merge.count": "3", "merge.reason": "count", "filename": first["filename"]}, first)

		e.stop()
		r.start(between("merge_content", `key = "attr.k"`, "max_count = 3", `max_size = "10B"`, `max_age = "1h"`, `separator = "+"`))
		pass(time.Minute + time.Second)
		require.Equal(t, []string{"b-more", "a4"}, r.texts("out")[3:], "the age counts through a restart")
		require.Equal(t, []string{"count", "size", "size", "age", "age"}, r.attribute("out", "merge.reason"))
	})
}

func TestMoreKeysThanBinsEvictTheOldest(t *testing.T) {
	r := newRig(t)
	for _, text := range []string{"a1", "b1", "a2", "c1", "a3"} {
		r.feed(text, "k", text[:1])
	}
	r.once(between("merge_content", `key = "attr.k"`, "max_bins = 2"))
	require.Equal(t, []string{"a1a2", "b1", "c1", "a3"}, r.texts("out"))
	require.Equal(t, []string{"evicted", "evicted", "flushed", "flushed"}, r.attribute("out", "merge.reason"))
}

func TestSingleRunFlushesMergesInTheOrderOfTheFlow(t *testing.T) {
	r := newRig(t)
	for _, text := range []string{"1", "2", "3"} {
		r.feed(text)
	}
	r.once(`processor "feed" "in" {}
processor "merge_content" "pairs" {
  from      = [in.success]
  max_count = 2
}
processor "merge_content" "all" {
  from      = [pairs.success]
  separator = "|"
}
` + sinkOf("out", "all.success") + sinkOf("parts", "pairs.original"))
	require.Equal(t, []string{"12|3"}, r.texts("out"))
	require.Equal(t, []string{"1", "2", "3"}, r.texts("parts"))

	parents := map[uint64][]uint64{}
	var received []uint64
	var last uint64
	for _, e := range r.events() {
		switch e.Type {
		case provenance.Receive:
			received = append(received, e.FlowFile)
		case provenance.Join:
			parents[e.FlowFile], last = append(parents[e.FlowFile], e.Parent), e.FlowFile
		}
	}
	require.Len(t, parents[last], 2)
	require.Equal(t, received, slices.Concat(parents[parents[last][0]], parents[parents[last][1]]))
}

func TestMergedFlowFileIsAsOldAsItsOldestPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := newRig(t), time.Now()
		r.feedFragment("s", 2, 2)
		e := r.start(strings.Replace(between("merge_content", "defragment = true"), "{ from = [p.success] }", "{\nfrom = [p.success]\nenabled = false\n}", 1))
		pass(time.Minute)
		r.feedFragment("s", 1, 2)
		pass(time.Minute)
		listed, err := e.FlowFiles(engine.Selection{Address: "f.out"}, 10)
		require.NoError(t, err)
		require.Len(t, listed, 1)
		require.True(t, began.Equal(listed[0].Created))
	})
}

func TestFragmentsInAnyOrderAndOverSeveralRunsComeTogether(t *testing.T) {
	for seed := range uint64(8) {
		random, r := rand.New(rand.NewPCG(seed, 0)), newRig(t)
		var feeds []func()
		var want []string
		for _, set := range []string{"a", "b", "c"} {
			count, whole := 1+random.IntN(15), ""
			for index := 1; index <= count; index++ {
				feeds, whole = append(feeds, func() { r.feedFragment(set, index, count) }), whole+fmt.Sprint(set, index)
			}
			want = append(want, whole)
		}
		random.Shuffle(len(feeds), func(i, j int) { feeds[i], feeds[j] = feeds[j], feeds[i] })
		for some := range slices.Chunk(feeds, 1+len(feeds)/3) {
			for _, feed := range some {
				feed()
			}
			require.Zero(t, r.once(between("merge_content", "defragment = true")).of("p").Failed)
		}
		require.ElementsMatch(t, want, r.texts("out"))
		require.Equal(t, []string{"", "", ""}, r.attribute("out", "fragment.identifier"))
	}
}

func TestSplitLargerThanTheQueueComesBackWhole(t *testing.T) {
	var text strings.Builder
	text.WriteString("n\n")
	for n := range 30_000 {
		fmt.Fprintln(&text, n)
	}
	for split, merge := range map[string][]string{"split_text": {"merge_content", "", ""}, "split_record": {"merge_record", `reader = "csv"`, `writer = "csv"`}} {
		r := newRig(t)
		r.feed(text.String(), "filename", "a.csv")
		r.once(fmt.Sprintf(`processor "feed" "in" {}
processor %q "cut" {
  from = [in.success]
  %s
}
processor %q "p" {
  from       = [cut.success]
  defragment = true
  queue { max_count = 10 }
}
processor "sink" "out" {
  from = [p.success]
  %s
}`, split, merge[1], merge[0], merge[2]))
		require.Equal(t, []string{text.String()}, r.texts("out"))
		require.Equal(t, []string{"a.csv"}, r.attribute("out", "filename"))
	}
}

func TestSetsThatCannotBeCompletedFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.feed("stray")
		r.feedFragment("twice", 1, 2)
		r.feedFragment("twice", 1, 2)
		r.feedFragment("twice", 2, 2)
		r.feedFragment("evicted", 2, 2)
		r.feedFragment("late", 1, 3)
		r.feedFragment("late", 2, 3)
		r.feedFragment("saved", 1, 2)
		flow := between("merge_content", "defragment = true", "max_bins = 2") + sinkOf("failed", "p.failure")
		require.EqualValues(t, 3, r.once(flow).of("p").Held.Count)
		require.Equal(t, []string{"stray", "twice1", "twice1", "twice2", "evicted2"}, r.texts("failed"))

		time.Sleep(24 * time.Hour)
		e := r.start(flow)
		pass(time.Second)
		r.feedFragment("saved", 2, 2)
		pass(2 * time.Minute)
		require.Equal(t, []string{"saved1saved2"}, r.texts("out"), "a piece that waited for the node to start is in time")
		require.Zero(t, e.of("p").Queued)
		for i, reason := range []string{"no piece of a split", "piece 1 twice", "twice", "twice", "max_bins", "incomplete after 1h", "it has 2 of its pieces"} {
			require.Contains(t, r.attribute("failed", "error.message")[i], reason)
		}
	})
}

func TestArchivesHaveSafeAndDistinctNames(t *testing.T) {
	for _, format := range []string{"tar", "zip"} {
		r := newRig(t)
		large := strings.Repeat("x", 600_000)
		for _, name := range []string{"a.txt", "a-2.txt", "a.txt", "./dir//é.txt", "../up", "/abs", `a\..\b`, "C:x", "d/../../e", ""} {
			r.feed(name, "filename", name)
		}
		r.feed(large, "filename", "large")
		status := r.once(between("merge_content", fmt.Sprintf("format = %q", format))).of("p")
		require.EqualValues(t, 6, status.DeadLetters.Count)
		require.True(t, strings.HasSuffix(r.attribute("out", "filename")[0], "."+format))

		entries, archive := map[string]string{}, strings.NewReader(r.texts("out")[0])
		read := func(name string, from io.Reader, err error) {
			require.NoError(t, err)
			data, err := io.ReadAll(from)
			require.NoError(t, err)
			entries[name] = string(data)
		}
		if format == "zip" {
			z, err := zip.NewReader(archive, archive.Size())
			require.NoError(t, err)
			for _, f := range z.File {
				from, err := f.Open()
				read(f.Name, from, err)
			}
		} else {
			from := tar.NewReader(archive)
			for header, err := from.Next(); header != nil; header, err = from.Next() {
				read(header.Name, from, err)
			}
		}
		require.Equal(t, map[string]string{"a.txt": "a.txt", "a-2.txt": "a-2.txt", "a-3.txt": "a.txt", "dir/é.txt": "./dir//é.txt", "large": large}, entries)
	}
}

func TestMergeRecordCountsRecordsAndFailsBadOnesAlone(t *testing.T) {
	r := newRig(t)
	for _, text := range []string{"{\"n\":1}\n{\"n\":2}\n", "{\"n\":3}\noops\n", "{\"n\":4}\n{\"n\":5}\n{\"n\":6}\n", "{\"n\":7}\n{\"m\":8}\n"} {
		r.feed(text)
	}
	flow := strings.Replace(between("merge_record", `reader = "jsonl"`, "max_records = 4"), "{ from = [p.success] }", "{\nfrom = [p.success]\nwriter = \"csv\"\n}", 1)
	status := r.once(flow + sinkOf("failed", "p.failure")).of("p")
	require.Equal(t, []string{"n\n1\n2\n3\n", "n\n4\n5\n6\n", "n,m\n7,\n,8\n"}, r.texts("out"))
	require.Equal(t, []string{"oops\n"}, r.texts("failed"))
	require.EqualValues(t, 8, status.Records)
}

func TestBinsSurviveChangesOfTheFlow(t *testing.T) {
	const moved = "moved {\nfrom = \"p\"\nto = \"q\"\n}\n"
	removed := func(fate string) string {
		return "processor \"feed\" \"in\" {}\n" + sinkOf("out", "in.success") + "removed {\nfrom = \"p\"\nqueue = \"" + fate + "\"\n}\n"
	}
	renamed := strings.NewReplacer(`"p"`, `"q"`, "p.success", "q.success")
	byKey := between("merge_content", `key = "attr.k"`)
	for name, c := range map[string]struct {
		flow         string
		soon, atLast []string
	}{
		"another key":   {between("merge_content", `key = "attr.n"`), nil, []string{"a1b1", "a2"}},
		"a lower limit": {between("merge_content", "max_count = 2"), []string{"a1b1"}, []string{"a1b1", "a2"}},
		"another type":  {between("update_attribute", `set = { x = "1" }`), []string{"a1", "b1", "a2"}, []string{"a1", "b1", "a2"}},
		"moved":         {renamed.Replace(byKey) + moved, nil, []string{"a1a2", "b1"}},
		"drained":       {removed("drain"), []string{"a1a2", "b1"}, []string{"a1a2", "b1"}},
		"handed over":   {removed("out"), []string{"a1", "b1", "a2"}, []string{"a1", "b1", "a2"}},
		"discarded":     {removed("discard"), nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t)
				e := r.start(byKey)
				for _, text := range []string{"a1", "b1", "a2"} {
					r.feed(text, "k", text[:1], "n", text[1:])
					pass(2 * time.Second)
				}
				require.EqualValues(t, 3, e.Holdings()["f.p"].Queued.Count)
				pass(40 * time.Second)
				e.apply(c.flow)
				require.Equal(t, c.soon, r.texts("out"))
				pass(25 * time.Second)
				require.Equal(t, c.atLast, r.texts("out"))
				require.Empty(t, e.Holdings())
			})
		})
	}
}

func TestBinnedFlowFilesCanBeListedAndPurged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.feed("1")
		r.feed("2", "unwanted", "yes")
		e := r.start(between("merge_content", "max_count = 3"))
		pass(time.Second)
		listed, err := e.FlowFiles(engine.Selection{Address: "f.p", Holding: engine.Queued}, 10)
		require.NoError(t, err)
		require.Len(t, listed, 2)
		purged, err := e.Purge(engine.Selection{Address: "f.p", Holding: engine.Queued, Attributes: map[string]string{"unwanted": "yes"}}, "a test")
		require.NoError(t, err)
		require.EqualValues(t, 1, purged.Count)
		r.feed("3")
		r.feed("4")
		pass(2 * time.Second)
		require.Equal(t, []string{"134"}, r.texts("out"))
	})
}
