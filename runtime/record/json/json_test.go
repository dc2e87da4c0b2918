package json_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/formattest"
	"github.com/weir/weir/runtime/record/json"
)

func formats(t require.TestingT, fields string) (document, lines record.Format) {
	config := &json.Config{}
	config.Fields = formattest.Fields(fields)
	return formattest.Build(t, json.Definition(), config), formattest.Build(t, json.LinesDefinition(), config)
}

func both(t require.TestingT, fields string) []record.Format {
	document, lines := formats(t, fields)
	return []record.Format{document, lines}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const first, second = `{"z":1,"a":{"b":[1.50," é "]}}`, `{"z":null}`
	const indented = "{\n  \"z\": 1,\n  \"a\": {\n    \"b\": [ 1.50, \" é \" ]\n  }\n}"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(first + "\r\n" + second)
	require.NoError(t, err)
	for name, c := range map[string]struct {
		text  string
		lines []int
	}{
		"lines":            {first + "\n" + second + "\n", []int{1, 2}},
		"blank lines":      {"\r\n" + first + " \r \t\r\n\n" + second, []int{2, 5}},
		"UTF-8 mark":       {"\ufeff" + first + "\n" + second, []int{1, 2}},
		"UTF-16":           {wide, []int{1, 2}},
		"array":            {"[" + first + "," + second + "]", []int{1, 1}},
		"indented array":   {"[\n" + indented + ",\n" + second + "\n]\n", []int{2, 8}},
		"indented objects": {indented + "\n" + second, []int{1, 7}},
		"two arrays":       {"[" + first + "]\n[]\n[" + second + "]", []int{1, 3}},
	} {
		for _, f := range both(t, "") {
			result := formattest.Read(f, c.text)
			require.Equal(t, []string{first, second}, result.Clean(t), name)
			require.Equal(t, c.lines, result.Lines, name)
		}
	}
}

func TestNothingIsNoRecords(t *testing.T) {
	for _, f := range both(t, "") {
		for _, text := range []string{"", "\ufeff", " \r", "[]", "[\n]\n"} {
			require.Empty(t, formattest.Read(f, text).Clean(t))
		}
	}
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	_, lines := formats(t, "")
	for digits, want := range map[string]value.Type{
		"9007199254740993": value.TypeInt, "-9223372036854775808": value.TypeInt, "9223372036854775808": value.TypeDecimal,
		"12.340": value.TypeDecimal, "1E3": value.TypeDecimal, "-0": value.TypeDecimal,
	} {
		batch, _, err := lines.NewReader(strings.NewReader(`{"n":` + digits + `}`)).Read()
		require.NoError(t, err)
		r := batch.First()
		require.Equal(t, record.Cell{Type: want, Text: []byte(digits)}, r.Cell(0))
	}
}

func TestFieldsAndSources(t *testing.T) {
	for _, f := range both(t, "i:int f:float s:string t:timestamp") {
		for text, want := range map[string]string{
			`{"i":"12","f":71.50,"x":71.50}`:        `{"i":12,"f":71.5,"x":71.50}`,
			`{"i":"12"}`:                            `{"i":12}`,
			`{"i":1.000,"f":1.234,"s":"","t":null}`: `{"i":1,"f":1.234,"s":"","t":null}`,
			`{"i":"","s":12.0}`:                     `{"i":null,"s":"12.0"}`,
			`{"t":1709251200123}`:                   `{"t":"2024-03-01T00:00:00.123Z"}`,
			`{"\u0069":"1","x":"\u00e9\n"}`:         `{"i":1,"x":"é\n"}`,
			`{ "x": [ 1, "\" " ] }`:                 `{"x":[1,"\" "]}`,
			`{}`:                                    `{}`,
		} {
			result := formattest.Read(f, text)
			require.Equal(t, []string{want}, result.Clean(t))
			require.Equal(t, []string{text + "\n"}, result.Sources)
		}
	}
}

func TestTheFieldSettlesDoubts(t *testing.T) {
	const doubtful, telling = `{"d":"03\/04\/2027","n":"1,234"}`, `{"n":"2,\u0035","d":"13\/04\/2027"}`
	for _, f := range both(t, "d:date n:float") {
		for _, text := range []string{doubtful + "\n" + telling, "[" + doubtful + "," + telling + "]"} {
			require.Equal(t, []string{`{"d":"2027-04-03","n":1.234}`, `{"n":2.5,"d":"2027-04-13"}`}, formattest.Read(f, text).Clean(t))
		}
		require.ErrorContains(t, formattest.Read(f, doubtful).Unreadable[0].Err, "set date_order")
	}
}

func requireFailsAlone(t *testing.T, f record.Format, text, bad, want string) {
	t.Helper()
	result := formattest.Read(f, text)
	require.NoError(t, result.Err)
	require.Equal(t, []string{`{"n":null}`, `{"n":1.5,"more":true}`}, result.Records)
	require.Len(t, result.Unreadable, 1)
	require.Equal(t, 2, result.Unreadable[0].Line)
	require.Equal(t, bad+"\n", string(result.Unreadable[0].Source))
	require.ErrorContains(t, result.Unreadable[0].Err, want)
}

func TestABadRecordFailsAlone(t *testing.T) {
	const before, after = `{"n":null}`, `{"n":1.5,"more":true}`
	document, lines := formats(t, "n:float")
	for bad, want := range map[string]string{
		`{"n":"n/a"}`:              `field "n": "n/a" is not a number`,
		`{"n":true}`:               "is not a number",
		`{"n":[1]}`:                "is a JSON list",
		`{"a":1,"\u0061":2}`:       `the key "a" is repeated`,
		`{"a":[{"b":1,"b":2}]}`:    `the key "b" is repeated`,
		"{\"a\":[\"caf\xe9 au\"]}": "not valid UTF-8",
		`{"a":"\ud800 and more"}`:  "surrogate",
		`12`:                       "must be a JSON object",
	} {
		requireFailsAlone(t, document, "["+before+",\n"+bad+",\n"+after+"]", bad, want)
		requireFailsAlone(t, lines, before+"\n"+bad+"\n"+after, bad, want)
	}
	for bad, want := range map[string]string{
		`{"a":`:                                  "stops in the middle",
		`{"a":NaN}`:                              `invalid JSON at "NaN}"`,
		`{"a":1,}`:                               "invalid JSON",
		`{"a":1},`:                               "goes on after its object",
		`[{"a":1}]`:                              "must be a JSON object",
		"// comment":                             "invalid JSON",
		`{"a":` + strings.Repeat("[", 1_000_000): "depth",
	} {
		requireFailsAlone(t, lines, before+"\n"+bad+"\n"+after, bad, want)
	}
}

func TestABadFirstLineFailsAlone(t *testing.T) {
	_, lines := formats(t, "")
	for _, bad := range []string{"{", `{"a":`, `{"a":"cut`, "[INFO] started"} {
		result := formattest.Read(lines, bad+"\n{}\n{}\n")
		require.NoError(t, result.Err)
		require.Equal(t, []int{2, 3}, result.Lines)
		require.Len(t, result.Unreadable, 1)
	}
}

func TestABadDocumentFailsWhole(t *testing.T) {
	long := `{"a":"` + strings.Repeat("x", record.MaxRecordBytes) + `"}`
	for text, want := range map[string]string{
		"[{},\n{\"a\":\n?}]": `line 3: invalid JSON at "?}]"`,
		"[{},\n{}":           "line 2: the JSON stops before its array is closed",
		"[{},\n{\"a\"":       "line 2: the JSON stops in the middle",
		"[{},\n]":            "line 2: invalid JSON: a comma follows the last element",
		"[{}\n{}]":           "line 2: invalid JSON: a comma or ]",
		"{}\n" + long:        "line 2: the record is longer than the limit",
		"\xff\xfe\x00\xd8":   "line 1: the text is not valid in its encoding",
		`[{"a":` + strings.Repeat("[", 1_000_000): "depth",
	} {
		for _, f := range both(t, "") {
			require.ErrorContains(t, formattest.Read(f, text).Err, want)
		}
	}
}

func TestAnErrorOfTheSourceIsKept(t *testing.T) {
	for _, broken := range []error{errors.New("the disk is gone"), io.ErrUnexpectedEOF} {
		for _, f := range both(t, "") {
			for _, text := range []string{"", "{}\n{", "[{},"} {
				source := io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken))
				require.ErrorIs(t, formattest.ReadFrom(f, source).Err, broken)
			}
		}
	}
}

func TestRecordsAcrossBuffers(t *testing.T) {
	var want []string
	for i := range 30_000 {
		want = append(want, fmt.Sprintf(`{"key%d":%d,"s":"%s"}`, i, i, strings.Repeat("é", i%7+i/29_999*400_000)))
	}
	for _, f := range both(t, "") {
		for _, text := range []string{strings.Join(want, "\r\n"), "[" + strings.Join(want, ",\r\n") + "]"} {
			result := formattest.ReadFrom(f, iotest.HalfReader(strings.NewReader(text)))
			require.Equal(t, want, result.Clean(t))
			require.Equal(t, len(want), result.Lines[len(want)-1])
		}
	}
}

func TestWrite(t *testing.T) {
	document, lines := formats(t, "")
	for _, c := range []struct {
		format                        record.Format
		existing, records, want, fail string
	}{
		{format: document, want: "[]\n"},
		{format: document, records: `{"a":1}`, want: "[\n{\"a\":1}\n]\n"},
		{format: document, records: `{"a":"<\n>"} {}`, want: "[\n{\"a\":\"<\\n>\"},\n{}\n]\n"},
		{format: document, existing: "[]", records: "{}", fail: "write jsonl instead"},
		{format: lines},
		{format: lines, existing: "{}\n", records: `{"a":1} {"b":12.340}`, want: "{\"a\":1}\n{\"b\":12.340}\n"},
		{format: lines, existing: strings.Repeat("\n{}", 1000), records: "{} {}", want: "\n{}\n{}\n"},
		{format: lines, existing: "[\n{}\n]\n", records: "{}", fail: "is a JSON array"},
	} {
		got, err := formattest.Write(c.format, strings.NewReader(c.existing), formattest.Batch(t, strings.Fields(c.records)...))
		if c.fail == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, c.fail)
		}
		require.Equal(t, c.want, got)
	}
}

func BenchmarkRead(b *testing.B) {
	const line = `{"ts":"2027-01-01T00:00:00.123Z","level":"error","status":503,"host":"web-%d",` +
		`"msg":"request finished with an upstream problem","http":{"method":"GET","path":"/api/v1/orders/12345",` +
		`"bytes":1234,"duration_ms":12.5},"user%d":{"id":991823,"email":"someone@example.com"},"tags":["a","bb"]}` + "\n"
	_, lines := formats(b, "")
	for _, c := range []struct{ records, shapes int }{{1, 1}, {20_000, 1}, {20_000, 3}} {
		b.Run(fmt.Sprint(c.records, " records, ", c.shapes, " shapes"), func(b *testing.B) {
			var text []byte
			for i := range c.records {
				text = fmt.Appendf(text, line, i, i%c.shapes)
			}
			formattest.BenchmarkRead(b, lines, text, c.records)
		})
	}
}
