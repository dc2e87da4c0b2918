package record_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
)

var soundCells = map[value.Type]string{
	value.Any: "", value.TypeString: "a \"é\"\n", value.TypeInt: "-9007199254740993", value.TypeFloat: "1.50e300",
	value.TypeDecimal: "12.340", value.TypeBool: "false", value.TypeDate: "2024-03-01", value.TypeBytes: "AAEC",
	value.TypeTimestamp: "2027-01-01T12:00:00.123456+01:00", value.TypeList: `[1,"a"]`, value.TypeObject: `{"a":{}}`, value.TypeDuration: "1h0m0s",
}

func packedCell(t value.Type, text string, fields ...value.Field) []byte {
	var b record.Builder
	b.Begin(record.NewShape(append(fields, value.Field{Name: "a"}), record.Origin{}), 1)
	for range len(fields) + 1 {
		b.Add(t, []byte(text))
	}
	b.End(nil)
	return new(record.Packer).Append(nil, b.Batch())
}

func TestForeignRecordsKeepEveryType(t *testing.T) {
	for cellType, text := range soundCells {
		batch, err := new(record.Unpacker).ReadForeign(packedCell(cellType, text))
		require.NoError(t, err, cellType)
		first := batch.First()
		require.Equal(t, record.Cell{Type: cellType, Text: []byte(text)}, first.Cell(0))
	}
}

func TestUnsoundForeignRecordsAreRefused(t *testing.T) {
	unsound := [][]byte{
		packedCell(value.Any, "", value.Field{Name: "a"}),
		packedCell(value.Any, "", value.Field{Name: "\xff"}),
		packedCell(value.Any, "", value.Field{Name: "b", Type: 99}),
		append(packedCell(value.Any, ""), 0),
	}
	for cellType, texts := range map[value.Type][]string{
		value.Any: {"x"}, value.TypeString: {"\xff"}, value.TypeInt: {"", "+1", "01", "1.0", "99999999999999999999"},
		value.TypeFloat: {"NaN", " 1", "1 ", `1,"b":2`}, value.TypeDecimal: {".5"}, value.TypeBool: {"yes"}, value.TypeDate: {"2024-02-30"},
		value.TypeTimestamp: {"noon"}, value.TypeBytes: {"A", "AA\nEC"}, value.TypeList: {"{}", "[\n]", "["}, value.TypeObject: {"[]"}, 15: {""},
	} {
		for _, text := range texts {
			unsound = append(unsound, packedCell(cellType, text))
		}
	}
	whole := packedCell(value.TypeString, "text")
	for end := range whole {
		unsound = append(unsound, whole[:end])
	}
	for _, src := range unsound {
		_, err := new(record.Unpacker).ReadForeign(src)
		require.Error(t, err, "%q", src)
	}

	fields := make([]value.Field, 1<<18)
	for i := range fields {
		fields[i].Name = fmt.Sprint(i)
	}
	_, err := new(record.Unpacker).ReadForeign(packedCell(value.Any, "", fields...))
	require.ErrorContains(t, err, "more than 262144 fields")
}

func FuzzForeignRecords(f *testing.F) {
	for cellType, text := range soundCells {
		f.Add(packedCell(cellType, text, value.Field{Name: "b", Type: cellType}))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		batch, err := new(record.Unpacker).ReadForeign(src)
		if err != nil {
			return
		}
		count := 0
		for r := range batch.All() {
			count++
			line := r.AppendJSON(nil)
			require.True(t, jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true)) && !bytes.ContainsAny(line, "\r\n"), "%q", line)
			require.True(t, strings.HasPrefix(string(r.AppendSource(nil)), r.Shape.Origin.Header))
			_, _ = r.Object() // a number may be out of range, as one read from JSON may
		}
		require.Equal(t, batch.Len(), count)
	})
}
