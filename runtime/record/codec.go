package record

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/weir/weir/lang/value"
)

// The first byte of a packed batch. A change to the row layout takes new values.
const (
	packedWithShapes = 1
	packedSameShapes = 2
)

// ErrMalformed says that bytes are not a packed batch of this version.
var ErrMalformed = errors.New("the stored records are malformed")

// Packer writes batches in their lossless stored form. Batches in a row that share
// their shapes, as the pieces of a split do, name them once.
type Packer struct{ shapes []*Shape }

// Append packs a batch.
func (p *Packer) Append(dst []byte, b Batch) []byte {
	if len(b.shapes) > 0 && len(b.shapes) == len(p.shapes) &&
		(&b.shapes[0] == &p.shapes[0] || slices.Equal(b.shapes, p.shapes)) {
		dst = append(dst, packedSameShapes)
	} else {
		p.shapes = b.shapes
		dst = binary.AppendUvarint(append(dst, packedWithShapes), uint64(len(b.shapes)))
		for _, shape := range b.shapes {
			dst = appendText(dst, shape.encoded)
		}
	}
	return appendText(binary.AppendUvarint(dst, uint64(b.count)), b.rows)
}

// Unpacker reads what one Packer wrote, in the same order. It checks the framing and
// trusts the rows, which the repositories guard with checksums.
type Unpacker struct{ shapes []*Shape }

// Read unpacks the batch at the start of src. The batch points into src.
func (u *Unpacker) Read(src []byte) (b Batch, rest []byte, err error) {
	if len(src) == 0 || src[0] != packedWithShapes && src[0] != packedSameShapes {
		return Batch{}, nil, ErrMalformed
	}
	in := packed{rest: src[1:]}
	if src[0] == packedWithShapes {
		u.shapes = nil
		for n := in.number(); n > 0 && !in.bad; n-- {
			u.shapes = append(u.shapes, in.shape())
		}
	}
	b = Batch{shapes: u.shapes, count: int(in.number()), rows: in.text()}
	if in.bad {
		return Batch{}, nil, ErrMalformed
	}
	return b, in.rest, nil
}

// Check finds rows that an Unpacker must not trust, in a batch that comes from outside.
func (b Batch) Check() error {
	count := 0
	for rows := b.rows; len(rows) > 0; count++ {
		if len(rows) < rowLengthBytes || uint64(binary.LittleEndian.Uint32(rows)) > uint64(len(rows)-rowLengthBytes) {
			return ErrMalformed
		}
		row := packed{rest: rows[rowLengthBytes:rowEnd(rows)]}
		shape, _ := row.number(), row.number()
		if row.bad || shape >= uint64(len(b.shapes)) {
			return ErrMalformed
		}
		for _, field := range b.shapes[shape].Fields {
			head := row.number()
			if row.bad || head>>typeBits > uint64(len(row.rest)) || max(value.Type(head&typeMask), field.Type) > value.TypeDuration {
				return ErrMalformed
			}
			row.rest = row.rest[head>>typeBits:]
		}
		rows = rows[rowEnd(rows):]
	}
	if count != b.count {
		return ErrMalformed
	}
	return nil
}

type packed struct {
	rest []byte
	bad  bool
}

func (p *packed) number() uint64 {
	n, width := binary.Uvarint(p.rest)
	if width <= 0 {
		p.rest, p.bad = nil, true
		return 0
	}
	p.rest = p.rest[width:]
	return n
}

func (p *packed) text() []byte {
	n := p.number()
	if n > uint64(len(p.rest)) {
		p.rest, p.bad = nil, true
		return nil
	}
	text := p.rest[:n:n]
	p.rest = p.rest[n:]
	return text
}

func (p *packed) shape() *Shape {
	encoded := p.text()
	if known := knownShape(encoded); known != nil {
		return known
	}
	in := packed{rest: encoded}
	origin := Origin{Header: string(in.text()), Delimiter: string(in.text())}
	var fields []value.Field
	for len(in.rest) > 0 {
		field := value.Field{Name: string(in.text()), Type: value.Type(in.number())}
		if field.Type&hasDetail != 0 {
			field.Type, field.Detail = field.Type&^hasDetail, string(in.text())
		}
		fields = append(fields, field)
	}
	p.bad = p.bad || in.bad
	return NewShape(fields, origin)
}
