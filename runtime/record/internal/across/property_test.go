package across

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/formattest"
)

type generator = *rapid.Generator[any]

func mapped[T any](from *rapid.Generator[T], to func(T) any) generator { return rapid.Map(from, to) }

func decimals(digits string) generator {
	return mapped(rapid.StringMatching(digits), func(text string) any {
		d, _ := value.ParseDecimal(text)
		return d
	})
}

func times(step time.Duration) *rapid.Generator[time.Time] {
	return rapid.Map(rapid.Int64Range(-2e18, 3e18), func(n int64) time.Time { return time.Unix(0, n).Truncate(step).UTC() })
}

var (
	texts  = rapid.String().AsAny()
	floats = rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).AsAny()
	dates  = mapped(times(time.Hour), func(at time.Time) any { return value.DateOf(at) })

	scalars = []generator{
		texts, rapid.Int().AsAny(), floats, rapid.Bool().AsAny(), decimals(`-?[1-9][0-9]{0,25}(\.[0-9]{1,20})?`),
		dates, times(1).AsAny(), rapid.SliceOf(rapid.Byte()).AsAny(),
	}
)

func orNil(g generator) generator { return rapid.OneOf(g, g, g, rapid.Just[any](nil)) }

// drawType returns a generator of values that all have one random type.
func drawType(t *rapid.T, scalars []generator, depth int) generator {
	switch choice := rapid.IntRange(0, 4).Draw(t, "nesting"); {
	case depth > 0 && choice == 3:
		return orNil(mapped(rapid.SliceOfN(drawType(t, scalars, depth-1), 0, 3), func(items []any) any { return append([]any{}, items...) }))
	case depth > 0 && choice == 4:
		return orNil(drawObjects(t, scalars, depth-1).AsAny())
	}
	return orNil(scalars[rapid.IntRange(0, len(scalars)-1).Draw(t, "type")])
}

func drawObjects(t *rapid.T, scalars []generator, depth int) *rapid.Generator[*value.Object] {
	fields := make([]generator, rapid.IntRange(1, 4).Draw(t, "fields"))
	for i := range fields {
		fields[i] = drawType(t, scalars, depth)
	}
	return rapid.Custom(func(t *rapid.T) *value.Object {
		object := &value.Object{}
		for i, field := range fields {
			if v := field.Draw(t, "value"); v != nil || i == 0 {
				object.Add("f"+strconv.Itoa(i), v)
			}
		}
		return object
	})
}

// meaning spells a value so that only real differences show: not a missing field against
// nil, the order of fields, or the zeros at the end of a number.
func meaning(v any) string {
	switch v := v.(type) {
	case int, float64, value.Decimal:
		d, _ := value.AsDecimal(v)
		return strings.Replace(d.Reduced().String()+";", "-0;", "0;", 1)
	case []any:
		parts := make([]string, len(v))
		for i, item := range v {
			parts[i] = meaning(item)
		}
		return fmt.Sprint(parts)
	case *value.Object:
		var parts []string
		for i, key := range v.Keys {
			if v.Values[i] != nil {
				parts = append(parts, key+"="+meaning(v.Values[i]))
			}
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, " ") + "}"
	}
	text, _ := value.Text(v)
	return fmt.Sprintf("%s(%q)", value.TypeOf(v), text)
}

func meanings(t require.TestingT, batch record.Batch) (all []string) {
	for r := range batch.All() {
		object, err := r.Object()
		require.NoError(t, err)
		all = append(all, meaning(object))
	}
	return all
}

func TestRandomRecordsRoundTrip(t *testing.T) {
	each(t, binaryFormats, func(t *testing.T, name string) {
		rapid.Check(t, func(t *rapid.T) {
			f := format(t, name, with{"compression": rapid.SampledFrom([]string{"none", "snappy", "zstd"}).Draw(t, "compression")})
			batch := formattest.BatchOf(t, rapid.SliceOfN(drawObjects(t, scalars, 3), 1, 6).Draw(t, "records")...)
			require.Equal(t, meanings(t, batch), meanings(t, through(t, f, batch)))
			require.Equal(t, formattest.MustWrite(t, f, batch), formattest.MustWrite(t, f, batch))
		})
	})
}

func TestRandomRecordsRoundTripThroughASheet(t *testing.T) {
	f := format(t, "xlsx")
	cells := []generator{
		texts, rapid.StringMatching(`[=_x0-9A\x01\r ]{0,20}`).AsAny(), rapid.IntRange(-1e15+1, 1e15-1).AsAny(), floats, rapid.Bool().AsAny(),
		decimals(`-?[1-9][0-9]{0,7}(\.[0-9]{1,7})?`), dates, times(time.Microsecond).AsAny(), times(time.Millisecond).AsAny(),
	}
	rapid.Check(t, func(t *rapid.T) {
		objects := rapid.SliceOfN(drawObjects(t, cells, 0), 1, 6).Draw(t, "records")
		for _, object := range objects {
			object.Add("filled", true) // the reader passes over an empty row
		}
		batch := formattest.BatchOf(t, objects...)
		require.Equal(t, meanings(t, batch), meanings(t, through(t, f, batch)))
		require.Equal(t, formattest.MustWrite(t, f, batch), formattest.MustWrite(t, f, batch))
	})
}

// XML is text, so it takes a schema to get the types back.
func TestRandomRecordsRoundTripThroughXML(t *testing.T) {
	const schema = `{"type":"record","name":"R","fields":[{"name":"text","type":"string"},{"name":"inner","type":["null","R"]},
{"name":"n","type":{"type":"array","items":["null","long"]}},{"name":"f","type":["null","double"]},{"name":"day","type":{"type":"int","logicalType":"date"}},
{"name":"at","type":{"type":"long","logicalType":"timestamp-nanos"}},{"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":50,"scale":20}}]}`
	f := format(t, "xml", with{"schema": schema})
	legal := rapid.StringMatching(`[\t\n\r -\x{D7FF}\x{10000}-\x{10FFFF}]*|[<>&"' \r\n\]]*`)
	var draw func(t *rapid.T, depth int) *value.Object
	draw = func(t *rapid.T, depth int) *value.Object {
		object := &value.Object{Keys: []string{"text", "n", "f", "day", "at", "d"}, Values: []any{
			legal.Draw(t, "text"), append([]any{}, rapid.SliceOfN(orNil(rapid.Int().AsAny()), 0, 3).Draw(t, "n")...),
			orNil(floats).Draw(t, "f"), dates.Draw(t, "day"), times(1).Draw(t, "at"), scalars[4].Draw(t, "d"),
		}}
		if depth > 0 {
			object.Add("inner", draw(t, depth-1))
		}
		return object
	}
	rapid.Check(t, func(t *rapid.T) {
		batch := formattest.BatchOf(t, draw(t, 2), draw(t, 0))
		require.Equal(t, meanings(t, batch), meanings(t, through(t, f, batch)))
	})
}

func TestRandomLinesRoundTripOrFail(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := format(t, "text", with{"encoding": rapid.SampledFrom([]string{"utf-8", "utf-16"}).Draw(t, "encoding")})
		line := rapid.String().Filter(func(line string) bool { return !strings.ContainsAny(line, "\x00\ufffd\ufeff") }).Draw(t, "line")
		batch := formattest.BatchOf(t, &value.Object{Keys: []string{"line"}, Values: []any{line}})
		got, err := partly(t, f, batch)
		if strings.ContainsAny(line, "\r\n") {
			require.ErrorContains(t, err, "line break")
			require.Empty(t, got)
		} else {
			require.Equal(t, lines(batch), got)
		}
	})
}

// With columns of mixed types, and types that a format lacks, each record comes back as it was or fails.
func TestRandomRecordsAreNeverChanged(t *testing.T) {
	anything := rapid.OneOf(append(slices.Clone(scalars), rapid.Just[any](time.Minute), rapid.Just[any]([]any{1, "a"}))...)
	each(t, slices.DeleteFunc(slices.Clone(typedFormats), func(name string) bool { return name == "xml" }), func(t *testing.T, name string) {
		f := format(t, name)
		rapid.Check(t, func(t *rapid.T) {
			batch := formattest.BatchOf(t, rapid.SliceOfN(drawObjects(t, []generator{anything}, 1), 1, 6).Draw(t, "records")...)
			encoder, err := f.NewEncoder(record.Target{Records: batch.All()})
			require.NoError(t, err)
			var out []byte
			var accepted record.Builder
			for r := range batch.All() {
				if out, err = encoder.Encode(out, r); err == nil {
					accepted.Append(r)
				}
			}
			out, err = encoder.Finish(out)
			require.NoError(t, err)
			isEmpty := func(meaning string) bool { return meaning == "{}" && name == "xlsx" }
			want, got := meanings(t, accepted.Batch()), meanings(t, formattest.ReadBatch(t, f, string(out)))
			require.Equal(t, fmt.Sprint(slices.DeleteFunc(want, isEmpty)), fmt.Sprint(slices.DeleteFunc(got, isEmpty)))
		})
	})
}

func samples(t require.TestingT) map[string][]string {
	all := map[string][]string{}
	for _, name := range binaryFormats {
		for _, compression := range []string{"none", "snappy", "zstd"} {
			f := format(t, name, with{"schema": everyType, "compression": compression})
			all[name] = append(all[name], formattest.MustWrite(t, f, everyRecord(t)))
		}
	}
	all["xml"] = []string{formattest.MustWrite(t, format(t, "xml"), formattest.Batch(t, `{"a":[{"b":"<é"},null],"c":"some text"}`))}
	all["xlsx"] = []string{formattest.MustWrite(t, format(t, "xlsx"), readings(t, 3))}
	return all
}

// requireSound requires that whatever a reader makes of a text is valid records.
func requireSound(t require.TestingT, f record.Format, text []byte) {
	for _, line := range formattest.Read(f, string(text)).Records {
		_, err := value.ParseJSON(line)
		require.NoError(t, err, line)
	}
}

func requireSoundWhenDamaged(t *testing.T, name string, files []string, rounds int) {
	f, random := format(t, name), rand.New(rand.NewPCG(1, 2))
	for i := range rounds {
		text := []byte(files[i%len(files)])
		for range 1 + random.IntN(3) {
			text[random.IntN(len(text))] = []byte{0, 1, 0x7f, 0xff, byte(random.Uint32()), '"', ']', ' '}[random.IntN(8)]
		}
		requireSound(t, f, text)
	}
}

func TestDamagedInputGivesRecordsOrErrors(t *testing.T) {
	for name, files := range samples(t) {
		requireSoundWhenDamaged(t, name, files, 1000)
	}
	requireSoundWhenDamaged(t, "syslog", syslogLines, 20000)
}

var syslogLines = []string{`<165>1 2003-10-11T22:14:15.003Z h a - ID47 [a@1 b="c\]" b="é"][d] hello`, "<34>Oct 11 22:14:15 gate su[71]: é"}

func TestAFileThatIsCutShortFails(t *testing.T) {
	for name, files := range samples(t) {
		f, file := format(t, name), files[0]
		for _, length := range []int{2, 20, len(file) / 2, len(file) - 20, len(file) - 2} {
			require.Error(t, formattest.Read(f, file[:length]).Err, "%s at %d", name, length)
		}
	}
}

func FuzzReaders(f *testing.F) {
	for name, files := range samples(f) {
		f.Add(name, []byte(files[0]))
	}
	f.Add("syslog", []byte(strings.Join(syslogLines, "\n")))
	f.Fuzz(func(t *testing.T, name string, text []byte) {
		if _, known := definitions[name]; known && name != "grok" {
			requireSound(t, format(t, name), text)
		}
	})
}
