package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/runtime/record/internal/block"
)

// maxGroupRows ends a row group whose rows take next to no memory.
const maxGroupRows = 1 << 20

// fileWriter gathers rows into row groups.
type fileWriter struct {
	tree       *tree
	chunks     []chunk
	pages      pageWriter
	groupBytes int
	// rows and held describe the open row group.
	rows, held int
	written    int64
	footer     format.FileMetaData
}

func newFileWriter(t *tree, codec block.Codec, groupBytes int) *fileWriter {
	w := &fileWriter{tree: t, chunks: make([]chunk, len(t.leaves)), pages: pageWriter{codec: codec}, groupBytes: groupBytes}
	w.footer = format.FileMetaData{Version: 1, Schema: t.elements, CreatedBy: "weir", RowGroups: []format.RowGroup{}}
	for i, l := range t.leaves {
		w.chunks[i].leaf = l
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	return w
}

// add takes a row, and appends the row group if that is full.
func (w *fileWriter) add(dst []byte, r *row) []byte {
	for i := range r.entries {
		w.held += w.chunks[r.entries[i].column].add(&r.entries[i].entry, &w.pages)
	}
	if w.rows++; w.held >= w.groupBytes || w.rows >= maxGroupRows {
		return w.appendGroup(dst)
	}
	return dst
}

func (w *fileWriter) appendGroup(dst []byte) []byte {
	origin := w.written - int64(len(dst))
	if w.written == 0 {
		dst = append(dst, magic...)
	}
	if w.rows > 0 {
		group := format.RowGroup{NumRows: int64(w.rows), FileOffset: origin + int64(len(dst)), Ordinal: int16(len(w.footer.RowGroups))}
		for i := range w.chunks {
			var column format.ColumnChunk
			dst, column.MetaData = w.chunks[i].finish(dst, origin, &w.pages)
			group.Columns = append(group.Columns, column)
			group.TotalByteSize += column.MetaData.TotalUncompressedSize
			group.TotalCompressedSize += column.MetaData.TotalCompressedSize
		}
		w.footer.RowGroups, w.footer.NumRows = append(w.footer.RowGroups, group), w.footer.NumRows+group.NumRows
	}
	w.rows, w.held, w.written = 0, 0, origin+int64(len(dst))
	return dst
}

func (w *fileWriter) finish(dst []byte) []byte {
	dst = w.appendGroup(dst)
	start := len(dst)
	dst = appendThrift(dst, &w.footer)
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start)), magic...)
}
