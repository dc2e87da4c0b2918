package across

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record/internal/formattest"
)

func TestEveryTypeSurvivesAChainOfConversions(t *testing.T) {
	want := strings.Split(strings.TrimSpace(everyValue), "\n")
	each(t, binaryFormats, func(t *testing.T, name string) {
		batch := through(t, format(t, name, with{"schema": everyType}), everyRecord(t))
		for _, next := range []string{"parquet", "avro", "parquet"} {
			require.Equal(t, want, lines(batch), "before %s", next)
			batch = through(t, format(t, next), batch)
		}
		// Nested values are text in a record, so only a writer shows that they still have their types.
		derived := formattest.MustWrite(t, format(t, "avro"), batch)
		require.Contains(t, derived, `{"name":"due","type":["null",{"type":"int","logicalType":"date"}]`)
		require.Contains(t, derived, `"items":["null",{"type":"long","logicalType":"timestamp-millis"}]`)
		require.Contains(t, derived, `"values":["null","double"]`)
		require.Contains(t, derived, `"precision":15,"scale":3`)
	})
}

func TestASchemaTypesCSV(t *testing.T) {
	f := format(t, "csv", with{"schema": everyType})
	batch := through(t, f, everyRecord(t))
	require.Equal(t, strings.SplitN(everyValue, "\n", 2)[0], lines(batch)[0])
	first := batch.First()
	require.Equal(t, value.TypeDate, first.Cell(first.Shape.Index("day")).Type)
}

func TestASchemaSaysWhatAJSONNumberCounts(t *testing.T) {
	f := format(t, "jsonl", with{"schema": `{"type":"record","name":"R","fields":[{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}}]}`})
	require.Equal(t, []string{`{"at":"1970-01-01T00:00:01.5Z"}`}, formattest.Read(f, `{"at":1500}`).Clean(t))
}

func TestBadSchemasFailValidation(t *testing.T) {
	for schema, want := range map[string]string{
		"orders.avsc":                    "write file(PATH)",
		`{"type":"array","items":"int"}`: "must describe a record",
		`{"type":"record","name":"R","fields":[{"name":"a","type":"integer"}]}`:                                     "integer",
		`{"type":"record","name":"R","fields":[{"name":"a","type":["int","string"]}]}`:                              "has one type",
		`{"type":"record","name":"R","fields":[{"name":"a","type":["null","R"]},{"name":"b","type":["null","R"]}]}`: "past the limit",
	} {
		require.Contains(t, formattest.Problems(t, definitions["parquet"], with{"schema": schema}), want)
	}
}

func TestTextDigitsAndTimesAreKept(t *testing.T) {
	host := time.Local
	time.Local = time.FixedZone("west", -5*60*60)
	t.Cleanup(func() { time.Local = host })
	const fields = "id:int total:decimal day:date at:timestamp"
	const line = `{"zip":"01234","id":900719925474099,"total":12.340,"day":"2024-03-01","at":"2024-03-01T12:00:00.123456Z"}`
	batch := formattest.ReadBatch(t, format(t, "jsonl", with{"fields": fields}), line)
	each(t, typedFormats, func(t *testing.T, name string) {
		f := format(t, name)
		if name == "xml" {
			f = format(t, name, with{"fields": fields})
		}
		require.Equal(t, []string{line}, lines(through(t, f, batch)))
	})
}

func TestLateRowsWidenADerivedSchema(t *testing.T) {
	batch := formattest.Batch(t, `{"amount":null}`, `{"amount":1.5}`, `{"amount":"n/a"}`, `{"amount":9007199254740993,"late":true}`)
	got, err := partly(t, format(t, "avro"), batch)
	require.NoError(t, err)
	require.Equal(t, []string{
		`{"amount":null,"late":null}`, `{"amount":1.5,"late":null}`, `{"amount":"n/a","late":null}`, `{"amount":9007199254740993.0,"late":true}`,
	}, got)

	got, err = partly(t, format(t, "parquet"), batch)
	require.EqualError(t, err, `field "amount": the string "n/a" does not fit the type decimal(18,1)`)
	require.Len(t, got, 3)
}

func TestNumbersOfAnySizeAreExactOrFail(t *testing.T) {
	each(t, binaryFormats, func(t *testing.T, name string) {
		got, err := partly(t, format(t, name), formattest.Batch(t, `{"n":1e300}`, `{"n":0.30000000000000004}`))
		require.NoError(t, err)
		require.Equal(t, []string{`{"n":1e+300}`, `{"n":0.30000000000000004}`}, got)

		batch := formattest.ReadBatch(t, format(t, "jsonl"), `{"n":1e999999999999}`+"\n"+`{"n":123456789012345678901234567890.5}`)
		got, err = partly(t, format(t, name), batch)
		require.ErrorContains(t, err, "does not fit")
		require.Equal(t, []string{`{"n":123456789012345678901234567890.5}`}, got)
	})
}

func TestAValueThatTheSchemaWouldChangeFailsAlone(t *testing.T) {
	good := strings.SplitN(everyValue, "\n", 2)[0]
	each(t, binaryFormats, func(t *testing.T, name string) {
		f := format(t, name, with{"schema": everyType})
		for _, c := range [][3]string{
			{`12.340`, `12.3401`, `field "total": the decimal "12.3401" does not fit the type decimal(15,3)`},
			{`12.340`, `1234567890123`, `decimal(15,3)`},
			{`-7`, `2147483648`, `32-bit int`},
			{`-7`, `1.5`, `field "count"`},
			{`"ratio":0.5`, `"ratio":0.123456789`, `32-bit float`},
			{`"weight":0.1`, `"weight":9007199254740993`, `field "weight"`},
			{`00.123456Z`, `00.1234567Z`, `timestamp in steps of 1µs`},
			{`59.999Z`, `59.9999Z`, `field "items.seen"`},
			{`"DONE"`, `"LOST"`, `enum`},
			{`"01234"`, `null`, `field "zip": it has no value`},
			{`"due":null`, `"extra":1`, `field "items.extra": the schema has no such field`},
		} {
			got, err := partly(t, f, formattest.Batch(t, good, strings.Replace(good, c[0], c[1], 1), good))
			require.ErrorContains(t, err, c[2])
			require.Equal(t, []string{good, good}, got)
		}
	})
}

func TestDefaultsAliasesAndExtraFields(t *testing.T) {
	const schema = `{"type":"record","name":"R","fields":[{"name":"id","type":"long","aliases":["key"]},
{"name":"day","type":{"type":"int","logicalType":"date"},"default":1},
{"name":"inner","type":{"type":"record","name":"I","fields":[{"name":"tags","type":{"type":"array","items":"string"},"default":["a"]}]},"default":{"tags":[]}}]}`
	each(t, binaryFormats, func(t *testing.T, name string) {
		f := format(t, name, with{"schema": schema, "extra_fields": "drop"})
		require.Equal(t, []string{`{"id":7,"day":"1970-01-02","inner":{"tags":["a"]}}`},
			lines(through(t, f, formattest.Batch(t, `{"key":"7","other":1,"inner":{}}`))))

		older := formattest.MustWrite(t, format(t, name), formattest.Batch(t, `{"key":7,"other":1}`))
		require.Equal(t, []string{`{"id":7,"other":1,"day":"1970-01-02","inner":{"tags":[]}}`}, formattest.Read(f, older).Clean(t))
	})
}

func TestAnAmbiguousLocalTimeFailsAloneAndCanBeRetried(t *testing.T) {
	const schema = `{"type":"record","name":"R","fields":[{"name":"tags","type":{"type":"array","items":"string"}},
{"name":"at","type":{"type":"long","logicalType":"local-timestamp-millis"}}]}`
	clocks := formattest.Batch(t, `{"tags":["a","b"],"at":"2024-11-03T01:30:00Z"}`, `{"tags":[],"at":"2024-11-03T12:00:00Z"}`)
	each(t, binaryFormats, func(t *testing.T, name string) {
		file, zone := formattest.MustWrite(t, format(t, name, with{"schema": schema}), clocks), with{"timezone": "America/New_York"}
		result := formattest.Read(format(t, name, zone), file)
		require.Equal(t, []string{`{"tags":[],"at":"2024-11-03T12:00:00-05:00"}`}, result.Records)
		require.Len(t, result.Unreadable, 1)
		require.ErrorContains(t, result.Unreadable[0].Err, "set ambiguous_time")

		again := formattest.ReadBatch(t, format(t, name, zone, with{"ambiguous_time": "earlier"}), string(result.Unreadable[0].Source))
		require.Equal(t, []string{`{"tags":["a","b"],"at":"2024-11-03T01:30:00-04:00"}`}, lines(again))
		_, err := formattest.Write(format(t, name, zone, with{"schema": schema}), nil, again)
		require.ErrorContains(t, err, "does not fit")
	})
}

func TestNoRecordsMakeAFileWithout(t *testing.T) {
	each(t, typedFormats, func(t *testing.T, name string) {
		f := format(t, name)
		require.NotEmpty(t, formattest.MustWrite(t, f, formattest.Batch(t)))
		require.Zero(t, through(t, f, formattest.Batch(t)).Len())
		require.Empty(t, formattest.Read(f, "").Clean(t))
	})
}

func TestDeepNestingFailsItsRecord(t *testing.T) {
	deep := `{"a":` + strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5001)
	each(t, typedFormats, func(t *testing.T, name string) {
		got, err := partly(t, format(t, name), formattest.Batch(t, deep, `{"b":"x"}`))
		require.Regexp(t, "past the limit|cannot hold", err)
		require.Len(t, got, 1)
	})
}
