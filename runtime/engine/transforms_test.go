package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// through sends one FlowFile through a processor, whose success goes to the sink "out".
func through(t *testing.T, input, processorType, settings, writer string) (*rig, report) {
	t.Helper()
	r := newRig(t)
	r.feed(input)
	if writer != "" {
		writer = fmt.Sprintf("writer = %q", writer)
	}
	return r, r.once(fmt.Sprintf(`processor "feed" "in" {}
processor %q "step" {
  from = [in.success]
  %s
}
processor "sink" "out" {
  from = [step.success]
  %s
}`, processorType, settings, writer))
}

func TestSplitText(t *testing.T) {
	for _, c := range []struct {
		input, settings string
		want            []string
	}{
		{"a\nb\r\n\nc\rd", "", []string{"a\n", "b\r\n", "\n", "c\r", "d"}},
		{"a\r\nb\r\nc\r\n", "lines = 2\nkeep_line_ending = false", []string{"a\r\nb", "c"}},
		{"title\nh\n1\n2\n3", "skip_lines = 1\nheader_lines = 1\nlines = 2", []string{"h\n1\n2\n", "h\n3"}},
		{"\xef\xbb\xbfa\nb\n", "", []string{"a\n", "b\n"}},
		{"\xff\xfea\x00\n\x00\xfc\x00", "", []string{"a\n", "ü"}},
		{"caf\xe9\n", "", []string{"caf\xe9\n"}},
		{"\xef\xbb\xbfcaf\xe9\n", "", []string{"caf\xe9\n"}},
		{"h\n", "header_lines = 1", nil},
		{"", "header_lines = 1", nil},
	} {
		r, status := through(t, c.input, "split_text", c.settings, "")
		require.Equal(t, c.want, r.texts("out"), "%q", c.input)
		require.Zero(t, status.of("step").Failed, "%q", c.input)
	}
	for input, reason := range map[string]string{"h1\n": "inside its header", "\xff\xfe\x00\xd8a\x00": "not valid UTF-16"} {
		_, status := through(t, input, "split_text", "header_lines = 2", "")
		require.Contains(t, status.of("step").Reasons[0].Message, reason)
	}
}

func TestSplitRecordNumbersItsPiecesAcrossBatches(t *testing.T) {
	rows := numbers(50_000)
	for _, size := range []int{7, 20_000} {
		r, _ := through(t, "n\n"+strings.Join(rows, "\n"), "split_record",
			fmt.Sprintf("reader = \"csv\"\nrecords = %d\nattributes = { first = \"record.n\" }", size), "csv")
		pieces := slices.Collect(slices.Chunk(rows, size))
		require.Len(t, r.got("out"), len(pieces))
		for i, got := range r.got("out") {
			require.Equal(t, "n\n"+strings.Join(pieces[i], "\n")+"\n", got.text)
			require.Equal(t, pieces[i][0], got.attrs["first"])
			require.Equal(t, fmt.Sprint(i+1), got.attrs["fragment.index"])
		}
		require.Equal(t, fmt.Sprint(len(pieces)), r.attributes("out", "fragment.count")[len(pieces)-1])
	}
}

func TestUpdateRecord(t *testing.T) {
	for _, c := range []struct{ input, settings, want string }{
		{`{"a":1,"b":2,"c":3}`, `rename = { a = "b", b = "a" }`, `{"b":1,"a":2,"c":3}`},
		{`{"a":1,"b":2,"c":3}`, `set = { z = "record.a", a = "record.b", b = "record.a" }`, `{"a":2,"b":1,"c":3,"z":1}`},
		{`{"a":1,"b":2,"c":3}`, "rename = { a = \"x\" }\nset = { y = \"record.a + record.c\" }\nremove = [\"c\", \"b\"]", `{"x":1,"y":4}`},
		{`{"id":9007199254740993,"p":12.340,"n":{"k":[1.0]}}`, `set = { next = "record.id + 1", q = "record.p + 0.1" }`,
			`{"id":9007199254740993,"p":12.340,"n":{"k":[1.0]},"next":9007199254740994,"q":12.440}`},
		{`{"b":1}`, `rename = { a = "x" }`, `{"b":1}`},
		{`{"a":"x","n":1}`, `set = { a = "[record.a == 'x', record.a != 'x', record.a == 'y', record.z == 'x', record.z != '', record.n == 'x']" }`,
			`{"a":[true,false,false,false,true,false],"n":1}`},
		{`{"a":null}`, `set = { a = "(record.a ?? 'x') == 'x'", b = "string(record.a) == 'x'" }`, `{"a":true,"b":false}`},
	} {
		r, _ := through(t, c.input, "update_record", "reader = \"json\"\n"+c.settings, "jsonl")
		require.Equal(t, []string{c.want + "\n"}, r.texts("out"))
	}
	for _, c := range []struct{ input, settings, reason string }{
		{`{"a":1,"b":2}`, `rename = { a = "b" }`, `already has a field "b"`},
		{`{"a":9223372036854775807}`, `set = { a = "record.a + 1" }`, "does not fit"},
		{`{"a":200}`, `set = { ok = "record.a == '200'" }`, "cannot compare"},
		{`{"b":1}`, `set = { big = "record.amount > 100" }`, "record.amount"},
	} {
		r, status := through(t, c.input, "update_record", "reader = \"json\"\n"+c.settings, "jsonl")
		require.Empty(t, r.texts("out"))
		require.Contains(t, status.of("step").Reasons[0].Message, c.reason)
	}
}

func TestEveryMatchingRouteGetsItsOwnFlowFile(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig) {
		for _, n := range []string{"1", "2", "6", "x"} {
			r.feed(n, "n", n)
		}
		status := r.once(`processor "feed" "in" {}
processor "route_on_attribute" "by" {
  from   = [in.success]
  routes = { even = "number(attr.n) % 2 == 0", large = "number(attr.n) > 5" }
}
processor "update_attribute" "mark" {
  from = [by.even]
  set  = { n = "'even'" }
}
processor "sink" "even" { from = [mark.success] }
processor "sink" "large" { from = [by.large] }
processor "sink" "rest" { from = [by.unmatched] }`)
		require.Equal(t, []string{"2", "6"}, r.texts("even"))
		require.Equal(t, []string{"6"}, r.attributes("large", "n"))
		require.Equal(t, []string{"1"}, r.texts("rest"))
		require.EqualValues(t, 1, status.of("by").DeadLetters.Count)
	})
}

func TestRecordWithoutTheFieldOfARouteFailsAlone(t *testing.T) {
	r := newRig(t)
	r.feed("{\"amount\":101}\n{\"other\":1}\n{\"amount\":100.0}\n")
	r.once(`processor "feed" "in" {}
processor "route_record" "by" {
  from   = [in.success]
  reader = "jsonl"
  routes = { large = "record.amount > 100" }
}
processor "sink" "large" {
  from   = [by.large]
  writer = "jsonl"
}
processor "sink" "rest" {
  from   = [by.unmatched]
  writer = "jsonl"
}
processor "sink" "failed" { from = [by.failure] }`)
	for sink, want := range map[string]string{"large": `{"amount":101}`, "rest": `{"amount":100.0}`, "failed": `{"other":1}`} {
		require.Equal(t, []string{want + "\n"}, r.texts(sink))
	}
	require.Contains(t, r.attributes("failed", "error.message")[0], "record.amount")
}

func TestStreamedStepSeesTheSameFlowFileAsAQueuedOne(t *testing.T) {
	var results []string
	eitherWay(t, func(t *testing.T, r *rig) {
		r.feed("a\n1\n2\n", "filename", "f")
		r.once(`processor "feed" "in" {}
processor "route_record" "all" {
  from   = [in.success]
  reader = "csv"
  routes = { all = "true" }
  drop   = ["unmatched"]
}
processor "update_record" "id" {
  from = [all.all]
  set  = { id = "flowfile.id", name = "attr.filename" }
}
processor "update_record" "size" {
  from = [id.success]
  set  = { size = "flowfile.size", id = "record.id == flowfile.id" }
}
processor "sink" "out" {
  from   = [size.success]
  writer = "csv"
}`)
		results = append(results, r.texts("out")...)
	})
	require.Regexp(t, `^a,id,name,size\n1,true,f,[1-9]\d*\n`, results[0])
	require.Equal(t, results[0], results[1])
}
