//go:build conformance

package across

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/formattest"
)

// asExpected spells a top-level value as the expected files do.
func asExpected(v any) any {
	switch v := v.(type) {
	case []byte:
		text, _ := value.Text(v)
		return &value.Object{Keys: []string{"base64"}, Values: []any{text}}
	case time.Time:
		return v.Format("2006-01-02T15:04:05.999999")
	case value.Decimal:
		return v.String()
	}
	return v
}

// asPairs spells maps as pyarrow does.
func asPairs(v any, keysAreInts bool) any {
	object, ok := v.(*value.Object)
	if !ok {
		return v
	}
	pairs := []any{}
	for i, text := range object.Keys {
		key := any(text)
		if keysAreInts {
			key, _ = value.ParseJSON(text)
		}
		pairs = append(pairs, []any{key, asPairs(object.Values[i], true)})
	}
	return pairs
}

func requireLines(t *testing.T, path string, batch record.Batch) {
	want := strings.Split(strings.TrimSpace(formattest.File(t, path)), "\n")
	require.Len(t, want, batch.Len())
	for r := range batch.All() {
		got, err := r.Object()
		require.NoError(t, err)
		for i, v := range got.Values {
			if got.Values[i] = asExpected(v); strings.Contains(path, "nested_maps") {
				got.Values[i] = asPairs(v, false)
			}
		}
		expected, err := value.ParseJSON(want[0])
		require.NoError(t, err)
		require.Equal(t, expected.(*value.Object).Keys, got.Keys)
		require.Equal(t, meaning(expected), meaning(got))
		want = want[1:]
	}
}

func requireRows(t *testing.T, path string, batch record.Batch) {
	want, err := csv.NewReader(strings.NewReader(formattest.File(t, path))).ReadAll()
	require.NoError(t, err)
	var got [][]string
	for r := range batch.All() {
		var row []string
		for i := range r.Shape.Fields {
			row = append(row, string(r.Cell(i).Text))
		}
		got = append(got, row)
	}
	require.Equal(t, want[1:], got)
}

func TestAvroAndParquetSamples(t *testing.T) {
	for _, name := range binaryFormats {
		for _, path := range formattest.Shared(t, name+"/*."+name) {
			t.Run(filepath.Base(path), func(t *testing.T) {
				stem, batch := strings.TrimSuffix(path, "."+name), formattest.ReadBatch(t, format(t, name), formattest.File(t, path))
				if _, err := os.Stat(stem + ".derived.jsonl"); err == nil {
					requireLines(t, stem+".derived.jsonl", batch)
				} else if name == "avro" {
					requireLines(t, filepath.Join(filepath.Dir(path), "weather.json"), batch)
				} else {
					requireRows(t, stem+"_expect.csv", batch)
				}
				require.Equal(t, lines(batch), lines(through(t, format(t, name), batch)))
			})
		}
	}
}
