package avro

import (
	"encoding/binary"
	"math"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
	"github.com/weir/weir/runtime/record/internal/model"
)

var stringType = &model.Type{Kind: model.String}

// decoder reads records in Avro's binary encoding.
type decoder struct {
	model.Decoder
	rest []byte
	// broken means that the encoding cannot be followed further, and problem that
	// this record holds a value that no cell can.
	broken, problem error
	nested          []byte
}

// record adds the cells of the record at the start of d.rest.
func (d *decoder) record(out *record.Builder, t *model.Type) {
	d.broken, d.problem = nil, nil
	start := out.Size()
	for i := range t.Fields {
		var cell record.Cell
		had := d.problem
		if inner := d.branch(t.Fields[i].Type); inner.Kind < model.List {
			cell = d.scalar(inner)
		} else {
			d.nested = d.container(d.nested[:0], inner, 1)
			cell = record.Cell{Type: inner.CellType(), Text: d.nested}
		}
		if out.Add(cell.Type, cell.Text); out.Size()-start > record.MaxRecordBytes {
			d.fail(input.ErrTooLong)
		}
		if d.broken != nil {
			return
		}
		d.blame(had, t.Fields[i].Name)
	}
}

// blame names the field in a problem that has arisen since had was the problem.
func (d *decoder) blame(had error, name string) {
	if had == nil && d.problem != nil {
		d.problem = model.InField(name, d.problem)
	}
}

func (d *decoder) fail(err error) {
	if d.rest = nil; d.broken == nil {
		d.broken = err
	}
}

func (d *decoder) long() int64 {
	n, width := binary.Varint(d.rest)
	switch {
	case width == 0:
		d.fail(errCutShort)
	case width < 0:
		d.fail(errDamaged)
	default:
		d.rest = d.rest[width:]
	}
	return n
}

// take returns nil if the bytes are not there.
func (d *decoder) take(n int64) (data []byte) {
	switch {
	case n < 0:
		d.fail(errDamaged)
	case n > int64(len(d.rest)):
		d.fail(errCutShort)
	default:
		data, d.rest = d.rest[:n], d.rest[n:]
	}
	return data
}

func (d *decoder) index(count int) (i int64, ok bool) {
	if i = d.long(); i < 0 || i >= int64(count) {
		d.fail(errDamaged)
	}
	return i, d.broken == nil
}

func (d *decoder) branch(t *model.Type) *model.Type {
	if t.Kind != model.Union {
		return t
	}
	if i, ok := d.index(len(t.Branches)); ok {
		return t.Branches[i]
	}
	return stringType
}

func (d *decoder) scalar(t *model.Type) record.Cell {
	var s model.Scalar
	switch t.Kind {
	case model.Null:
	case model.Bool:
		if data := d.take(1); len(data) > 0 {
			s.Int = int64(data[0])
		}
	case model.Float32:
		if data := d.take(4); len(data) > 0 {
			s.Float = float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))
		}
	case model.Float64:
		if data := d.take(8); len(data) > 0 {
			s.Float = math.Float64frombits(binary.LittleEndian.Uint64(data))
		}
	case model.Enum:
		if i, ok := d.index(len(t.Symbols)); ok {
			s.Bytes = []byte(t.Symbols[i])
		}
	case model.String, model.Bytes, model.Decimal, model.Fixed, model.UUID:
		if isFixed(t) {
			s.Bytes = d.take(int64(t.Size))
		} else {
			s.Bytes = d.take(d.long())
		}
	default:
		s.Int = d.long()
	}
	if d.broken != nil {
		return record.Cell{}
	}
	cell, err := d.Cell(t, s)
	if d.problem == nil {
		d.problem = err
	}
	return cell
}

func isFixed(t *model.Type) bool { return t.Size > 0 || t.Kind == model.Fixed }

// part appends a value as JSON, and a comma.
func (d *decoder) part(dst []byte, t *model.Type, depth int) []byte {
	if t = d.branch(t); t.Kind < model.List {
		dst = d.scalar(t).AppendJSON(dst)
	} else {
		dst = d.container(dst, t, depth+1)
	}
	if len(dst) > record.MaxRecordBytes {
		d.fail(input.ErrTooLong)
	}
	return append(dst, ',')
}

func (d *decoder) container(dst []byte, t *model.Type, depth int) []byte {
	if depth > model.MaxDepth {
		d.fail(model.ErrTooDeep)
	}
	start, brackets := len(dst), "{}"
	if t.CellType() == value.TypeList {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	if t.Kind == model.Record {
		for i := 0; i < len(t.Fields) && d.broken == nil; i++ {
			had, f := d.problem, &t.Fields[i]
			// An Avro name needs no escapes.
			dst = d.part(append(append(append(dst, '"'), f.Name...), '"', ':'), f.Type, depth)
			d.blame(had, f.Name)
		}
		return model.Close(dst, brackets[1])
	}
	for count := d.long(); count != 0 && d.broken == nil; count = d.long() {
		if count < 0 {
			count, _ = -count, d.long()
		}
		for ; count > 0 && d.broken == nil; count-- {
			if t.Kind == model.Map {
				dst = model.AppendKey(dst, d.scalar(stringType).Text)
			}
			dst = d.part(dst, t.Item, depth)
		}
	}
	dst = model.Close(dst, brackets[1])
	if t.Kind == model.Map && d.broken == nil && d.problem == nil {
		d.problem = model.CheckKeys(dst[start:])
	}
	return dst
}
