package json_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/formattest"
)

func drawObject(t *rapid.T, depth int) *value.Object {
	object := &value.Object{}
	for _, key := range rapid.SliceOfNDistinct(rapid.StringN(0, 3, -1), 0, 4, rapid.ID).Draw(t, "keys") {
		object.Add(key, drawValue(t, depth))
	}
	return object
}

func drawValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, min(4+2*depth, 6)).Draw(t, "kind") {
	case 0:
		return rapid.String().Draw(t, "string")
	case 1:
		return rapid.Int().Draw(t, "int")
	case 2:
		return rapid.Float64Range(-1e6, 1e6).Draw(t, "float")
	case 3:
		return rapid.Bool().Draw(t, "bool")
	case 5:
		return []any{drawValue(t, depth-1), drawValue(t, depth-1)}
	case 6:
		return drawObject(t, depth-1)
	}
	return nil
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var objects, want []string
		for range rapid.IntRange(1, 4).Draw(t, "records") {
			text, err := value.AppendJSON(nil, drawObject(t, 2))
			require.NoError(t, err)
			objects = append(objects, string(text))
		}
		batch := formattest.Batch(t, objects...)
		for r := range batch.All() {
			want = append(want, string(r.AppendJSON(nil)))
		}
		for _, f := range both(t, "") {
			text, err := formattest.Write(f, nil, batch)
			require.NoError(t, err)
			require.Equal(t, want, formattest.Read(f, text).Clean(t))
		}
		indented := jsontext.Value("[" + strings.Join(want, ",") + "]")
		require.NoError(t, indented.Indent())
		document, _ := formats(t, "")
		require.Equal(t, want, formattest.Read(document, string(indented)).Clean(t))
	})
}

// checkAgainstLibrary requires that a line is a record exactly if jsontext takes it for
// an object, and that the record is that object.
func checkAgainstLibrary(t require.TestingT, lines record.Format, line string) {
	result := formattest.Read(lines, "{}\n"+line)
	require.NoError(t, result.Err)
	want := jsontext.Value(line)
	if !want.IsValid() || want.Kind() != '{' {
		require.Len(t, result.Records, 1, "%q", line)
		return
	}
	require.Len(t, result.Clean(t), 2)
	require.Equal(t, line+"\n", result.Sources[1])
	got := jsontext.Value(result.Records[1])
	require.NoError(t, want.Format())
	require.NoError(t, got.Format())
	require.Equal(t, string(want), string(got))
}

func TestDamagedLinesAgreeWithTheLibrary(t *testing.T) {
	_, lines := formats(t, "")
	pieces := rapid.SampledFrom([]string{
		"", " ", "\t", "\x01", "\xff", "é", `"`, `\`, `\u00e9`, `\ud83d`, `\ud83d\ude00`, `\u12`, ",", ":", "{", "}", "[", "]",
		"0", "-", ".", "e", "E+1", "tru", "null", `"a":1,`, `"\u0061":1,`,
	})
	rapid.Check(t, func(t *rapid.T) {
		object := drawObject(t, 2)
		object.Add("nested", &value.Object{Keys: []string{"a", "b"}, Values: []any{[]any{0, -1.5}, "some longer text"}})
		line, err := value.AppendJSON(nil, object)
		require.NoError(t, err)
		piece, dropped := pieces.Draw(t, "piece"), rapid.IntRange(0, 1).Draw(t, "dropped")
		for at := range line {
			checkAgainstLibrary(t, lines, string(line[:at])+piece+string(line[at+dropped:]))
		}
	})
}

func TestLimitsAgreeWithTheLibrary(t *testing.T) {
	_, lines := formats(t, "")
	for _, depth := range []int{9_999, 10_000} {
		checkAgainstLibrary(t, lines, `{"a":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+"}")
	}
	var wide string
	for i := range 40 {
		wide += fmt.Sprintf(`"k%d":0,`, i)
	}
	checkAgainstLibrary(t, lines, `{"a":{`+wide+`"k40":0}}`)
	checkAgainstLibrary(t, lines, `{"a":{`+wide+`"k39":0}}`)
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{`{"a":[1, {"b":"\" \u00e9"}],"c":-0.5e3}`, `[{"a":"1,5"},{"b":"3/4/2027"} ]`, "{\n}\r{", `{"a":1,"a":2}`} {
		f.Add(seed)
	}
	_, lines := formats(f, "")
	typed := both(f, "a:float b:date")
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range typed {
			for _, object := range formattest.Read(format, text).Records {
				require.True(t, jsontext.Value(object).IsValid(), object)
			}
		}
		if !strings.ContainsAny(text, "\r\n") {
			checkAgainstLibrary(t, lines, text)
		}
	})
}
