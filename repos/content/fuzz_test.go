package content

import (
	"encoding/binary"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos/wire"
)

// FuzzRead reads any extents from any segment, as it was written and as packed. One that
// asked for its whole length at once would run out of memory on the second seed.
func FuzzRead(f *testing.F) {
	entry := binary.LittleEndian.AppendUint64(make([]byte, 8), indexHeadBytes+indexEntryBytes)
	packed := append(binary.LittleEndian.AppendUint32([]byte{1, 0, 0, 0}, wire.Checksum(entry)), entry...)
	f.Add(AppendExtents(nil, []Extent{{Length: 5, Checksum: wire.Checksum([]byte("block"))}}), append(packed, "block"...))
	f.Add(AppendExtents(nil, []Extent{{Length: 1 << 49}}), []byte{0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0})
	f.Add(AppendExtents(nil, []Extent{{Offset: -1, Length: -1}}), packed)
	f.Fuzz(func(t *testing.T, extents, data []byte) {
		plain := segmentFile{file: vfs.NewMemFile(data)}
		withIndex := plain
		var err error
		if withIndex.index, err = plain.readIndex(); err != nil {
			require.ErrorIs(t, err, wire.ErrDamaged)
		}
		for _, e := range ReadExtents(&wire.Reader{Rest: extents}) {
			for _, file := range []segmentFile{plain, withIndex} {
				if block, err := file.read(e, nil); err != nil {
					require.ErrorIs(t, err, wire.ErrDamaged)
				} else {
					require.Len(t, block, int(e.Length))
				}
			}
		}
	})
}
