package csv_test

import (
	"bytes"
	stdcsv "encoding/csv"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/csv"
	"github.com/weir/weir/runtime/record/internal/formattest"
)

func TestWrite(t *testing.T) {
	const ab = `{"a":1,"b":"é"}`
	little := func(mark unicode.BOMPolicy, text string) string { return utf16(unicode.LittleEndian, mark, text) }
	for name, c := range map[string]struct {
		option                        option
		existing, records, want, fail string
	}{
		"one record":              {records: ab, want: "a,b\n1,é\n"},
		"no records":              {},
		"no records, but columns": {option: func(c *csv.Config) { c.Columns = []string{"a"} }, want: "a\n"},
		"union of shapes":         {records: `{"b":1.50} {"a":null,"c":[1,"x"]} {"b":true}`, want: "b,a,c\n1.50,,\n,,\"[1,\"\"x\"\"]\"\ntrue,,\n"},
		"columns pick":            {option: func(c *csv.Config) { c.Columns = []string{"c", "b"} }, records: ab, want: "c,b\n,é\n"},
		"no header":               {option: headerless(), records: ab, want: "1,é\n"},
		"an empty column":         {records: `{"a":""} {"a":null}`, want: "a\n\"\"\n\"\"\n"},
		"for a German Excel": {
			option: func(c *csv.Config) {
				c.Delimiter, c.DecimalSeparator, c.LineEnding, c.ByteOrderMark = ";", "comma", "crlf", true
			},
			records: `{"a":1.5,"b":"1.5"}`, want: "\ufeffa;b\r\n1,5;1.5\r\n",
		},
		"quote all": {option: func(c *csv.Config) { c.Quoting = "all" }, records: ab, want: "\"a\",\"b\"\n\"1\",\"é\"\n"},
		"quote none": {
			option:  func(c *csv.Config) { c.Quoting = "none" },
			records: `{"a":"x,y"} {"a":"5\""}`, want: "a\n5\"\n", fail: "holds the delimiter",
		},
		"formulas": {
			records: `{"=a":"=1+1","b":"@x","c":"-2+3","d":"\tx","e":"-3","f":"+1.5","g":-1e400,"h":"-"}`,
			want:    "'=a,b,c,d,e,f,g,h\n'=1+1,'@x,'-2+3,'\tx,-3,+1.5,-1e+400,-\n",
		},
		"formulas allowed": {option: func(c *csv.Config) { c.EscapeFormulas = false }, records: `{"a":"=1"}`, want: "a\n=1\n"},
		"encoding": {
			option: encoding("windows-1252"), records: `{"a":"Ж"} {"a":"€"}`, want: "a\n\x80\n", fail: `no character for the start of "Ж`,
		},
		"UTF-16":                  {option: encoding("utf-16"), records: ab, want: little(unicode.UseBOM, "a,b\n1,é\n")},
		"append":                  {existing: "\ufeffB;x;a\r\n1;2;3\r\n", records: ab, want: "é;;1\r\n"},
		"append mid-line":         {existing: "a,b\n" + strings.Repeat("1,2\n", 50_000) + "1,2", records: ab, want: "\n1,é\n"},
		"append to a large file":  {existing: "a,b\n" + strings.Repeat("1,2\n", 50_000), records: ab, want: "1,é\n"},
		"append to blank lines":   {existing: "\n", records: ab, want: "a,b\n1,é\n"},
		"append with spaces":      {existing: "a, b\n", records: ab, want: "1, é\n"},
		"append under a formula":  {existing: "'=a\n", records: `{"=a":1}`, want: "1\n"},
		"append a new field":      {existing: "a\n", records: ab + ` {"a":2}`, want: "2\n", fail: `no column for the field "b"`},
		"append two fields alike": {existing: "a\n", records: `{"A":1,"a":2}`, fail: `no column for the field "A"`},
		"append UTF-16": {
			option: encoding("utf-16"), existing: little(unicode.UseBOM, "a,b\n"), records: ab, want: little(unicode.IgnoreBOM, "1,é\n"),
		},
		"append UTF-8 to UTF-16":  {existing: little(unicode.UseBOM, "a,b\n"), records: ab, fail: "another encoding"},
		"append Latin-1 to UTF-8": {option: encoding("latin1"), existing: "\ufeffa,b\n", records: ab, fail: "another encoding"},
	} {
		t.Run(name, func(t *testing.T) {
			unseekable := io.MultiReader(strings.NewReader(c.existing))
			for _, existing := range []io.Reader{strings.NewReader(c.existing), unseekable} {
				got, err := formattest.Write(format(t, "", c.option), existing, formattest.Batch(t, strings.Fields(c.records)...))
				if c.fail == "" {
					require.NoError(t, err)
				} else {
					require.ErrorContains(t, err, c.fail)
				}
				require.Equal(t, c.want, got)
			}
		})
	}
}

func TestRoundTrip(t *testing.T) {
	cell := rapid.StringOfN(rapid.RuneFrom([]rune("ab1 ,;|\t\"\r\né\ufeff😀")), 0, 5, -1)
	name := rapid.StringMatching(`[a-c]([ ,;|"\n]?[a-c])?`)
	rapid.Check(t, func(t *rapid.T) {
		var fields []value.Field
		for _, name := range rapid.SliceOfNDistinct(name, 1, 4, rapid.ID).Draw(t, "names") {
			fields = append(fields, value.Field{Name: name})
		}
		var builder record.Builder
		var want []string
		for range rapid.IntRange(1, 5).Draw(t, "rows") {
			builder.Begin(record.NewShape(fields, record.Origin{}), 0)
			for range fields {
				builder.Add(value.TypeString, []byte(cell.Draw(t, "cell")))
			}
			builder.End(nil)
		}
		for r := range builder.Batch().All() {
			want = append(want, string(r.AppendJSON(nil)))
		}
		text, err := formattest.Write(format(t, "", func(c *csv.Config) {
			c.EscapeFormulas = false
			c.Delimiter = rapid.SampledFrom([]string{",", ";", "\t", "|"}).Draw(t, "delimiter")
			c.Encoding = rapid.SampledFrom([]string{"utf-8", "utf-16be"}).Draw(t, "encoding")
			c.Quoting = rapid.SampledFrom([]string{"minimal", "all"}).Draw(t, "quoting")
			c.LineEnding = rapid.SampledFrom([]string{"lf", "crlf"}).Draw(t, "ending")
		}), nil, builder.Batch())
		require.NoError(t, err)
		require.Equal(t, want, formattest.Read(format(t, ""), text).Clean(t), "%q", text)
	})
}

// FuzzRead holds the reader against encoding/csv, on the rows that both read by the same rules.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{"1,2\n", "\"a\n\"\"\",\n\n3,\"4", "a;b\r1,5;03/04/2027\r", "\xff\xfea\x00", "sep=;\n\"a\" ;b"} {
		f.Add(seed)
	}
	typed, untyped := format(f, "a:float b:date"), format(f, "")
	strict := format(f, "", func(c *csv.Config) { c.Delimiter = "," })
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []record.Format{typed, untyped} {
			for _, object := range formattest.Read(format, text).Records {
				_, err := value.ParseJSON(object)
				require.NoError(t, err)
			}
		}
		text = "a,b\n" + text
		rows, err := stdcsv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil || strings.Contains(text, "\r") || strings.ToValidUTF8(text, "") != text {
			return
		}
		var want, got [][]string
		keep := func(rows [][]string, row []string) [][]string {
			if strings.TrimSpace(row[0]+row[1]) == "" {
				return rows
			}
			return append(rows, row)
		}
		for _, row := range rows[1:] {
			want = keep(want, row)
		}
		for _, object := range formattest.Read(strict, text).Clean(t) {
			v, err := value.ParseJSON(object)
			require.NoError(t, err)
			cells := v.(*value.Object).Values
			got = keep(got, []string{cells[0].(string), cells[1].(string)})
		}
		require.Equal(t, want, got)
	})
}

func BenchmarkWrite(b *testing.B) {
	f := format(b, "value:float")
	batch, _, err := f.NewReader(bytes.NewReader(readings(1000))).Read()
	require.NoError(b, err)
	encoder, err := f.NewEncoder(record.Target{Existing: bytes.NewReader(readings(0))})
	require.NoError(b, err)
	for name, encode := range map[string]func([]byte, *record.Record) ([]byte, error){
		"csv":  encoder.Encode,
		"json": func(dst []byte, r *record.Record) ([]byte, error) { return r.AppendJSON(dst), nil },
	} {
		b.Run(name, func(b *testing.B) {
			var out []byte
			for b.Loop() {
				out = out[:0]
				for r := range batch.All() {
					out, err = encode(out, r)
				}
			}
			require.NoError(b, err)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Len()), "ns/record")
		})
	}
}
