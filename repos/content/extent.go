package content

import (
	"encoding/binary"

	"github.com/weir/weir/repos/wire"
)

// Extent is the place and checksum of one block.
type Extent struct {
	Segment  uint64
	Offset   int64
	Length   int64
	Checksum uint32
}

// AppendExtents writes a list of extents.
func AppendExtents(dst []byte, extents []Extent) []byte {
	dst = wire.AppendUint(dst, len(extents))
	for _, e := range extents {
		dst = wire.AppendUint(wire.AppendUint(wire.AppendUint(dst, e.Segment), e.Offset), e.Length)
		dst = binary.AppendUvarint(dst, uint64(e.Checksum))
	}
	return dst
}

// ReadExtents reads what AppendExtents wrote.
func ReadExtents(in *wire.Reader) []Extent {
	extents := make([]Extent, in.Count())
	for i := range extents {
		extents[i] = Extent{in.Uint(), in.Size(), in.Size(), uint32(in.Uint())}
	}
	return extents
}
