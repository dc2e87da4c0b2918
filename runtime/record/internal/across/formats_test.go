package across

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/avro"
	"github.com/weir/weir/runtime/record/csv"
	"github.com/weir/weir/runtime/record/grok"
	"github.com/weir/weir/runtime/record/internal/formattest"
	"github.com/weir/weir/runtime/record/json"
	"github.com/weir/weir/runtime/record/parquet"
	"github.com/weir/weir/runtime/record/syslog"
	"github.com/weir/weir/runtime/record/text"
	"github.com/weir/weir/runtime/record/xlsx"
	"github.com/weir/weir/runtime/record/xml"
)

type with = formattest.With

var definitions = map[string]component.Definition{
	"avro": avro.Definition(), "csv": csv.Definition(), "json": json.Definition(), "jsonl": json.LinesDefinition(),
	"parquet": parquet.Definition(), "grok": grok.Definition(), "syslog": syslog.Definition(), "text": text.Definition(),
	"xlsx": xlsx.Definition(), "xml": xml.Definition(),
}

func format(t require.TestingT, name string, properties ...with) record.Format {
	all := with{}
	for _, some := range properties {
		maps.Copy(all, some)
	}
	return formattest.New(t, definitions[name], all)
}

func each(t *testing.T, names []string, test func(t *testing.T, name string)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

func lines(batch record.Batch) (all []string) {
	for r := range batch.All() {
		all = append(all, string(r.AppendJSON(nil)))
	}
	return all
}

// through writes a batch and reads it again.
func through(t require.TestingT, f record.Format, batch record.Batch) record.Batch {
	return formattest.ReadBatch(t, f, formattest.MustWrite(t, f, batch))
}

// partly returns the records that survive a format, and why the others do not.
func partly(t require.TestingT, f record.Format, batch record.Batch) ([]string, error) {
	text, err := formattest.Write(f, nil, batch)
	return formattest.Read(f, text).Clean(t), err
}

var (
	binaryFormats = []string{"avro", "parquet"}
	// typedFormats can be written, and have typed fields.
	typedFormats = slices.Concat(binaryFormats, []string{"xlsx", "xml"})
)

// everyType is an Avro schema with each type that both Avro and Parquet have, and everyValue two records of it.
const (
	everyType = `{"type":"record","name":"Order","namespace":"shop","fields":[
{"name":"zip","type":"string"},{"name":"id","type":"long"},{"name":"count","type":"int"},{"name":"paid","type":"boolean"},
{"name":"ratio","type":"float"},{"name":"weight","type":["null","double"]},
{"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":15,"scale":3}},
{"name":"wide","type":{"type":"fixed","name":"Wide","size":16,"logicalType":"decimal","precision":38,"scale":10}},
{"name":"day","type":{"type":"int","logicalType":"date"}},
{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
{"name":"clock","type":{"type":"long","logicalType":"time-micros"}},
{"name":"blob","type":"bytes"},{"name":"state","type":{"type":"enum","name":"State","symbols":["NEW","DONE"]}},
{"name":"items","type":{"type":"array","items":{"type":"record","name":"Item","fields":[
  {"name":"due","type":["null",{"type":"int","logicalType":"date"}]},{"name":"price","type":"Wide"},
  {"name":"seen","type":{"type":"array","items":{"type":"long","logicalType":"timestamp-millis"}}}]}}},
{"name":"labels","type":["null",{"type":"map","values":"double"}]}]}`
	everyValue = `{"zip":"01234","id":9007199254740993,"count":-7,"paid":true,"ratio":0.5,"weight":0.1,"total":12.340,` +
		`"wide":-1234567890123456789012345678.0123456789,"day":"2024-03-01","at":"2024-03-01T12:00:00.123456Z","clock":"12:00:00.123456",` +
		`"blob":"AP8=","state":"DONE","items":[{"due":"1969-12-31","price":0.0000000001,"seen":["1969-12-31T23:59:59.999Z"]},` +
		`{"due":null,"price":-1.0000000000,"seen":[]}],"labels":{"a b":1.5,"é":-2}}
{"zip":"","id":-9223372036854775808,"count":2147483647,"paid":false,"ratio":-3,"weight":null,"total":-0.001,` +
		`"wide":0.0000000000,"day":"0001-01-01","at":"9999-12-31T23:59:59.999999Z","clock":"00:00:00",` +
		`"blob":"AA==","state":"NEW","items":[],"labels":null}
`
)

func everyRecord(t require.TestingT) record.Batch {
	return formattest.ReadBatch(t, format(t, "jsonl", with{"schema": everyType}), everyValue)
}
