package flowfile

import (
	"bytes"
	"testing"

	"github.com/cockroachdb/pebble/v2/record"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos/content"
	"github.com/weir/weir/repos/wire"
)

func FuzzDecodePage(f *testing.F) {
	f.Add((&Page{Count: 2, Size: 9, Oldest: -1, Extents: []content.Extent{{Segment: 1, Length: 9}}, Body: []byte("body")}).encode(nil))
	f.Add((&Page{Count: -1}).encode(nil))
	f.Fuzz(func(t *testing.T, value []byte) {
		page := decodePage(nil, value)
		if page.Damage != nil {
			require.ErrorIs(t, page.Damage, wire.ErrDamaged)
			require.Equal(t, value, page.Body)
			return
		}
		require.GreaterOrEqual(t, min(page.Count, page.Size, page.BodyLength()), int64(0))
		require.Equal(t, page, decodePage(nil, page.encode(nil)))
	})
}

// FuzzLogFile reads any bytes, and holds the reader against Pebble's writer.
func FuzzLogFile(f *testing.F) {
	f.Add([]byte("edit"), uint16(3))
	f.Add([]byte("several blocks"), uint16(6000))
	f.Add([]byte{0}, uint16(logBlockBytes-plainHeader-3)) // leaves padding
	f.Fuzz(func(t *testing.T, data []byte, repeats uint16) {
		for number := range uint32(2) {
			records, damagedAt := logFile{data: data, number: number}.read()
			require.LessOrEqual(t, max(damagedAt, len(bytes.Join(records, nil))), len(data))
		}
		written := [][]byte{append([]byte{1}, bytes.Repeat(data[:min(len(data), 16)], int(repeats))...), append([]byte{2}, data...)}
		var file bytes.Buffer
		out := record.NewWriter(&file)
		for _, r := range written {
			_, err := out.WriteRecord(r)
			require.NoError(t, err)
		}
		require.NoError(t, out.Close())
		records, damagedAt := logFile{data: file.Bytes()}.read()
		require.Equal(t, -1, damagedAt)
		require.Equal(t, written, records)
	})
}
