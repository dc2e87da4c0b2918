package record

import (
	"unsafe"

	"github.com/weir/weir/lang/value"
)

const (
	typeBits = 4
	typeMask = 1<<typeBits - 1
)

// Cell is one field of one record, not yet decoded. Text points into the batch.
type Cell struct {
	Type value.Type // Any for nil
	Text []byte
}

// IsNil reports whether the cell holds no value.
func (c Cell) IsNil() bool { return c.Type == value.Any }

// Value decodes the cell. The result does not point into the batch.
func (c Cell) Value() (any, error) {
	switch c.Type {
	case value.Any:
		return nil, nil
	case value.TypeInt, value.TypeFloat, value.TypeBool:
		// These keep nothing of their text, so it need not be copied.
		return value.FromText(c.Type, unsafe.String(unsafe.SliceData(c.Text), len(c.Text)))
	}
	return value.FromText(c.Type, string(c.Text))
}

// Cells reads a record's cells in the order of its shape's fields.
type Cells struct{ rest []byte }

// Next returns the next cell. Call it no more often than the shape has fields.
func (c *Cells) Next() Cell {
	head, start := cellHead(c.rest, 0)
	end := start + head>>typeBits
	cell := Cell{Type: value.Type(head & typeMask), Text: c.rest[start:end]}
	c.rest = c.rest[end:]
	return cell
}

// cellHead reads the head of the cell at an offset, and returns where its text starts.
// It is binary.Uvarint without the checks, so that the compiler inlines it.
func cellHead(body []byte, at int) (head, start int) {
	for shift := 0; ; shift += 7 {
		b := body[at]
		at++
		if head |= int(b&0x7f) << (shift & 63); b < 0x80 {
			return head, at
		}
	}
}

// skipCells returns the offset after count cells.
func skipCells(body []byte, at, count int) int {
	for range count {
		head, start := cellHead(body, at)
		at = start + head>>typeBits
	}
	return at
}

// Record is a view of one row of a batch.
type Record struct {
	Shape *Shape
	// Line is where the record began in the text that it was read from, or 0.
	Line int
	body []byte

	// offsets holds where the first cells start, so that reading many fields of a wide
	// record walks it once. It belongs to the Record at indexed, and not to its copies.
	offsets []int
	indexed *Record
}

// Cells starts at the record's first cell.
func (r *Record) Cells() Cells { return Cells{r.body} }

// Cell returns the cell at a position in the shape.
func (r *Record) Cell(position int) Cell {
	cells := Cells{r.body[r.offsetOf(position):]}
	return cells.Next()
}

func (r *Record) offsetOf(position int) int {
	if position < wideShape {
		return skipCells(r.body, 0, position)
	}
	if r.indexed != r {
		r.offsets, r.indexed = nil, r
	}
	if len(r.offsets) == 0 {
		r.offsets = append(r.offsets, 0)
	}
	for n := len(r.offsets); n <= position; n++ {
		r.offsets = append(r.offsets, skipCells(r.body, r.offsets[n-1], 1))
	}
	return r.offsets[position]
}

// Field decodes the named field. A missing one is nil.
func (r *Record) Field(name string) (any, error) {
	i := r.Shape.Index(name)
	if i < 0 {
		return nil, nil
	}
	return r.Cell(i).Value()
}

// Text returns the named field without copying it, if it holds a string.
func (r *Record) Text(name string) ([]byte, bool) {
	i := r.Shape.Index(name)
	if i < 0 {
		return nil, false
	}
	cell := r.Cell(i)
	return cell.Text, cell.Type == value.TypeString
}

// Object decodes every field.
func (r *Record) Object() (*value.Object, error) {
	object := &value.Object{}
	cells := r.Cells()
	for _, f := range r.Shape.Fields {
		v, err := cells.Next().Value()
		if err != nil {
			return nil, err
		}
		object.Add(f.Name, v)
	}
	return object, nil
}

// HasSource reports whether AppendSource writes the text that the record was read from.
func (r *Record) HasSource() bool {
	return r.Shape.Origin.Delimiter != "" || skipCells(r.body, 0, len(r.Shape.Fields)) < len(r.body)
}

// AppendSource writes the record as a small file of its own: the text that it was
// read from, under its header, or JSON once it has been changed.
func (r *Record) AppendSource(dst []byte) []byte {
	origin := r.Shape.Origin
	dst = append(dst, origin.Header...)
	switch source := r.body[skipCells(r.body, 0, len(r.Shape.Fields)):]; {
	case len(source) > 0:
		dst = append(dst, source...)
	case origin.Delimiter == "":
		dst = r.AppendJSON(dst)
	default:
		cells := r.Cells()
		for i := range r.Shape.Fields {
			if i > 0 {
				dst = append(dst, origin.Delimiter...)
			}
			dst = append(dst, cells.Next().Text...)
		}
	}
	return append(dst, '\n')
}
