package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

// eitherWay runs a test with and without fusion.
func eitherWay(t *testing.T, test func(t *testing.T, r *rig)) {
	for name, noFusion := range map[string]bool{"fused": false, "unfused": true} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.noFusion = noFusion
			test(t, r)
		})
	}
}

func (r *rig) attributes(sink, name string) (values []string) {
	for _, d := range r.got(sink) {
		values = append(values, d.attrs[name])
	}
	return values
}

func TestFailedRecordLeavesAsItsSourceTextUntilItIsChanged(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig) {
		r.feed("id;amount\n1;5\n2;oops\n\"3\";\n4;0\n5;2\n")
		status := r.once(`service "csv" "typed" { fields = { id = "int", amount = "int" } }
processor "feed" "in" {}
processor "route_record" "all" {
  from   = [in.success]
  reader = service.typed
  routes = { all = "true" }
  drop   = ["unmatched"]
}
processor "update_record" "double" {
  from = [all.all]
  set  = { twice = "record.amount * 2" }
}
processor "route_record" "ratio" {
  from   = [double.success]
  routes = { small = "10 / record.twice < 100" }
  drop   = ["unmatched"]
}
processor "sink" "good" {
  from   = [ratio.small]
  writer = "csv"
}
processor "sink" "unreadable" { from = [all.failure] }
processor "sink" "unchanged" { from = [double.failure] }
processor "sink" "changed" { from = [ratio.failure] }`)
		require.Equal(t, []string{"id,amount,twice\n1,5,10\n5,2,4\n"}, r.texts("good"))
		for sink, want := range map[string][3]string{
			"unreadable": {"id;amount\n2;oops\n", "3", "oops"},
			"unchanged":  {"id;amount\n\"3\";\n", "4", "record.amount"},
			"changed":    {`{"id":4,"amount":0,"twice":0}` + "\n", "5", "zero"},
		} {
			require.Equal(t, []string{want[0]}, r.texts(sink))
			require.Equal(t, []string{want[1]}, r.attributes(sink, "error.line"))
			require.Contains(t, r.attributes(sink, "error.message")[0], want[2])
		}
		require.Zero(t, status.of("double").DeadLetters)
	})
}

func TestFailureIsKeptUnlessItIsReadOrDropped(t *testing.T) {
	const reader = "\nprocessor \"sink\" \"told\" { from = [bad.failure] }"
	for _, c := range []struct {
		setting, more string
		dead, told    int
	}{
		{"drop = [\"success\"]", "", 1, 0},
		{"drop = [\"success\", \"failure\"]", "", 0, 0},
		{"drop = [\"success\"]", reader, 0, 1},
		{"drop = [\"success\"]\ndead_letter = true", reader, 1, 1},
	} {
		r := newRig(t)
		r.feed("a")
		status := r.once(`processor "feed" "in" {}
processor "update_attribute" "bad" {
  from = [in.success]
  set  = { n = "number(attr.missing) + 1" }
  ` + c.setting + "\n}" + c.more)
		require.EqualValues(t, 1, status.of("bad").Failed)
		require.EqualValues(t, c.dead, status.of("bad").DeadLetters.Count, c.setting)
		require.Len(t, r.got("told"), c.told, c.setting)
	}
}

func TestFileThatFailsLateLeavesNoneOfItsPieces(t *testing.T) {
	var rows strings.Builder
	rows.WriteString("n\n")
	for _, n := range numbers(30_000) {
		rows.WriteString(n + "\n")
	}
	spoiled := rows.String() + strings.Repeat("x", record.MaxRecordBytes+1)
	for name, step := range map[string]string{
		"split_text":    `header_lines = 1`,
		"split_record":  `reader = "csv"`,
		"update_record": "reader = \"csv\"\nset = { m = \"1\" }",
	} {
		t.Run(name, func(t *testing.T) {
			eitherWay(t, func(t *testing.T, r *rig) {
				r.feedAll([]string{"n\nbefore\n", spoiled, "n\nafter\n"})
				reader := map[bool]string{true: `reader = "csv"`}[name == "split_text"]
				status := r.once(fmt.Sprintf(`processor "feed" "in" {}
processor %q "first" {
  from = [in.success]
  %s
}
processor "update_record" "second" {
  from   = [first.success]
  remove = ["m"]
  %s
}
processor "sink" "out" {
  from   = [second.success]
  writer = "csv"
}`, name, step, reader))
				require.Equal(t, []string{"n\nbefore\n", "n\nafter\n"}, r.texts("out"))
				require.EqualValues(t, len(spoiled), status.of("first").DeadLetters.Size)
				require.EqualValues(t, 2, status.of("first").Out)
				require.EqualValues(t, 2, status.of("second").In)
				require.Less(t, len(r.events()), 30, "nor any of their provenance")
			})
		})
	}
}

type touchy struct{}

func (touchy) Process(s component.StepSession, f *component.FlowFile) error {
	s.Send(schema.Success, f.Attrs)
	if textOf(f) == "step" {
		panic("a bug")
	}
	return nil
}

func TestPanicFailsOnlyItsFlowFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.extra = []component.Definition{component.Define(
			schema.Spec{Type: "touchy", Role: schema.Transform, Relationships: successAndFailure},
			func(*struct{}, component.Setup) (component.Step, error) { return touchy{}, nil })}
		r.answer = func(_ string, f *component.FlowFile) error {
			if textOf(f) == "sink" {
				panic("another bug")
			}
			return nil
		}
		r.feed("sink\na\nstep\nb\nc")
		status := r.once(`processor "feed" "in" {}
processor "split_text" "lines" {
  from             = [in.success]
  keep_line_ending = false
}
processor "touchy" "step" { from = [lines.success] }
processor "sink" "out" { from = [step.success] }`)
		require.Equal(t, []string{"a", "b", "c"}, r.texts("out"))
		require.Equal(t, "the processor crashed: a bug", status.of("step").Reasons[0].Message)
		require.Equal(t, "the processor crashed: another bug", status.of("out").Reasons[0].Message)
		require.EqualValues(t, 1, status.of("out").DeadLetters.Count)
	})
}

func TestRecordsQueuedForAnEarlierDefinitionBecomeDeadLetters(t *testing.T) {
	r := newRig(t)
	r.feed(`{"a":1}`)
	r.once(`processor "feed" "in" {}
processor "split_record" "rows" {
  from   = [in.success]
  reader = "json"
}
processor "sink" "out" {
  from    = [rows.success]
  writer  = "jsonl"
  enabled = false
}`)
	r.feed("bytes")
	out := r.once(feedTo("")).of("out")
	require.Equal(t, []string{"bytes"}, r.texts("out"))
	require.EqualValues(t, 1, out.DeadLetters.Count)
	require.Contains(t, out.Reasons[0].Message, "has no writer")
}
