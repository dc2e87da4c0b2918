package parquet

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record/internal/block"
	"github.com/weir/weir/runtime/record/internal/formattest"
	"github.com/weir/weir/runtime/record/internal/model"
)

func framed(pages, footer []byte) string {
	return magic + string(pages) + string(binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))) + magic
}

// onePage is a file of one required column, whose page says what it is told to.
func onePage(codec format.CompressionCodec, how format.Encoding, count, size int32, body []byte) string {
	header := format.PageHeader{
		UncompressedPageSize: size, CompressedPageSize: int32(len(body)),
		DataPageHeader: thrift.New(format.DataPageHeader{NumValues: count, Encoding: how}),
	}
	column := format.ColumnMetaData{Type: format.Int32, Codec: codec, NumValues: 1, DataPageOffset: 4, Encoding: []format.Encoding{how}, PathInSchema: []string{"n"}}
	return framed(append(appendThrift(nil, &header), body...), appendThrift(nil, &format.FileMetaData{
		Schema:    []format.SchemaElement{{NumChildren: thrift.New[int32](1)}, {Name: "n", Type: thrift.New(format.Int32)}},
		RowGroups: []format.RowGroup{{NumRows: 1, Columns: []format.ColumnChunk{{MetaData: column}}}},
	}))
}

func TestHostileFilesAreRefused(t *testing.T) {
	f := formattest.New(t, Definition(), nil)
	require.Equal(t, []string{`{"n":7}`}, formattest.Read(f, onePage(format.Uncompressed, format.Plain, 1, 4, []byte{7, 0, 0, 0})).Clean(t))
	billions := binary.AppendUvarint(nil, 1<<31-2)
	for _, c := range [][2]string{
		{"past the limit of 512 MiB", onePage(format.Lz4Raw, format.Plain, 1, math.MaxInt32, []byte{1})},
		{"past the limit of 512 MiB", onePage(format.Uncompressed, format.Plain, math.MaxInt32, 1, []byte{1})},
		{"more than is allowed", onePage(format.Gzip, format.Plain, 1, 4, block.Gzip.Append(nil, make([]byte, 1<<20)))},
		{"lz4 data is damaged", onePage(format.Lz4Raw, format.Plain, 1, 4, []byte{0xff, 0xff})},
		{"more values than it claims", onePage(format.Uncompressed, format.DeltaBinaryPacked, 1, 9, append(append([]byte{0x80, 1, 4}, billions...), 0))},
		{"outside its dictionary", onePage(format.Uncompressed, format.RLEDictionary, 1, 7, append(append([]byte{1}, billions...), 0))},
		{"codec LZO is not supported", onePage(format.LZO, format.Plain, 1, 4, nil)},
		{"metadata is cut short", framed(nil, append([]byte{0x29, 0xfc}, billions...))},
		{"damaged", framed(nil, []byte(strings.Repeat("\x1c", 1<<20)))},
		{"footer is past the limit", magic + "\xff\xff\xff\x7f" + magic},
		{"not a Parquet file", "id,name\n"},
	} {
		require.ErrorContains(t, formattest.Read(f, c[1]).Err, c[0])
	}
}

func TestListsOfOlderWriters(t *testing.T) {
	group := func(name string, repetition format.FieldRepetitionType) format.SchemaElement {
		return format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New[int32](1)}
	}
	column := func(repetition format.FieldRepetitionType) format.SchemaElement {
		return format.SchemaElement{Name: "n", RepetitionType: thrift.New(repetition), Type: thrift.New(format.Int32)}
	}
	list := group("a", format.Required)
	list.ConvertedType = thrift.New(deprecated.List)
	for _, c := range []struct {
		want     string
		elements []format.SchemaElement
	}{
		{`{"n":[1,2]}`, []format.SchemaElement{column(format.Repeated)}},
		{`{"a":[1,2]}`, []format.SchemaElement{list, column(format.Repeated)}},
		{`{"a":[1,2]}`, []format.SchemaElement{list, group("bag", format.Repeated), column(format.Required)}},
		{`{"a":[{"n":1},{"n":2}]}`, []format.SchemaElement{list, group("array", format.Repeated), column(format.Required)}},
		{`{"a":[{"n":1},{"n":2}]}`, []format.SchemaElement{list, group("a_tuple", format.Repeated), column(format.Required)}},
	} {
		described, err := newTree(append([]format.SchemaElement{group("root", format.Required)}, c.elements...))
		require.NoError(t, err)
		var r row
		r.add(0, entry{model.Scalar{Int: 1}, 1, 0})
		r.add(0, entry{model.Scalar{Int: 2}, 1, 1})
		w := newFileWriter(described, block.None, 0)
		require.Equal(t, []string{c.want}, formattest.Read(formattest.New(t, Definition(), nil), string(w.finish(w.add(nil, &r)))).Clean(t))
	}
}
