package record

import (
	"encoding/binary"
	"errors"
	"unicode/utf8"

	"github.com/weir/weir/lang/value"
)

// Builder assembles a batch. The zero Builder is ready for use.
//
// A row is Begin, one Add for each field of the shape, and End or Cancel.
type Builder struct {
	batch     Batch
	positions map[*Shape]int
	last      *Shape
	lastAt    int
	rowStart  int
	scratch   []byte
}

// Begin starts a row.
func (b *Builder) Begin(shape *Shape, line int) {
	if shape != b.last {
		b.last, b.lastAt = shape, b.position(shape)
	}
	b.rowStart = len(b.batch.rows)
	rows := binary.LittleEndian.AppendUint32(b.batch.rows, 0)
	rows = binary.AppendUvarint(rows, uint64(b.lastAt))
	b.batch.rows = binary.AppendUvarint(rows, uint64(line))
}

func (b *Builder) position(shape *Shape) int {
	at, ok := b.positions[shape]
	if !ok {
		if b.positions == nil {
			b.positions = map[*Shape]int{}
		}
		at = len(b.batch.shapes)
		b.positions[shape] = at
		b.batch.shapes = append(b.batch.shapes, shape)
	}
	return at
}

// Add appends a cell whose text is already canonical and valid UTF-8.
func (b *Builder) Add(t value.Type, text []byte) {
	b.batch.rows = append(binary.AppendUvarint(b.batch.rows, uint64(len(text))<<typeBits|uint64(t)), text...)
}

// AddValue appends a run-time value as a cell.
func (b *Builder) AddValue(v any) (err error) {
	if v == nil {
		b.Add(value.Any, nil)
		return nil
	}
	if s, ok := v.(string); ok && !utf8.ValidString(s) {
		return errors.New("the text is not valid UTF-8")
	}
	if b.scratch, err = value.AppendText(b.scratch[:0], v); err == nil {
		b.Add(value.TypeOf(v), b.scratch)
	}
	return err
}

// End finishes the row. Source is the text that it was read from, without a line
// ending; pass nil where Record.AppendSource would rebuild the same from the cells.
func (b *Builder) End(source []byte) {
	b.batch.rows = append(b.batch.rows, source...)
	length := len(b.batch.rows) - b.rowStart - rowLengthBytes
	binary.LittleEndian.PutUint32(b.batch.rows[b.rowStart:], uint32(length))
	b.batch.count++
	b.rowStart = len(b.batch.rows)
}

// Cancel takes back the row that was begun, if there is one.
func (b *Builder) Cancel() { b.batch.rows = b.batch.rows[:b.rowStart] }

// Append copies a record.
func (b *Builder) Append(r *Record) {
	b.Begin(r.Shape, r.Line)
	b.End(r.body)
}

// Len returns the number of finished rows.
func (b *Builder) Len() int { return b.batch.count }

// Size returns the bytes that the rows take.
func (b *Builder) Size() int { return len(b.batch.rows) }

// Full reports whether the batch has reached BatchBytes.
func (b *Builder) Full() bool { return len(b.batch.rows) >= BatchBytes }

// Batch returns the finished rows. They are valid until Reset.
func (b *Builder) Batch() Batch { return b.batch }

// Reset empties the builder and keeps its memory.
func (b *Builder) Reset() {
	b.batch = Batch{rows: b.batch.rows[:0]}
	b.last, b.rowStart = nil, 0
	clear(b.positions)
}
