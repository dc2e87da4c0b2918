package avro

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/model"
)

// maxRetries, and one for each byte of a record, bound the search through unions of records
// that contain themselves, which can be exponential.
const maxRetries = 1 << 10

var errTooManyRetries = errors.New("too many branches of the schema's unions had to be tried")

// datum writes records in Avro's binary encoding.
type datum struct {
	scalars  model.Encoder
	arranger model.Arranger
	// retries counts the failed branches that the record may still cost.
	retries int
}

func (e *datum) record(dst []byte, t *model.Type, r *record.Record) ([]byte, error) {
	cells, err := e.arranger.Record(t, r)
	if err != nil {
		return dst, err
	}
	e.retries = maxRetries
	for _, cell := range cells {
		e.retries += len(cell.Text)
	}
	return e.fields(dst, t, cells, 0)
}

func (e *datum) fields(dst []byte, t *model.Type, cells []record.Cell, depth int) (_ []byte, err error) {
	for i, cell := range cells {
		if dst, err = e.value(dst, t.Fields[i].Type, cell, depth+1); err != nil {
			return dst, model.InField(t.Fields[i].Name, err)
		}
	}
	return dst, nil
}

func (e *datum) value(dst []byte, t *model.Type, cell record.Cell, depth int) ([]byte, error) {
	switch {
	case t.Kind < model.List:
		e.scalars.Nested = depth > 1
		return e.scalar(dst, t, cell)
	case t.Kind == model.Union:
		return e.union(dst, t, cell, depth)
	case cell.Type != t.CellType():
		return dst, model.Misfit(t, cell)
	case depth > model.MaxDepth:
		return dst, model.ErrTooDeep
	case t.Kind == model.Record:
		cells, err := e.arranger.Object(t, cell)
		if err == nil {
			dst, err = e.fields(dst, t, cells, depth)
		}
		e.arranger.Release(cells)
		return dst, err
	}
	var count int64
	for p := model.PartsOf(cell); p.Next(); {
		count++
	}
	if count > 0 {
		dst = binary.AppendVarint(dst, count)
	}
	for p := model.PartsOf(cell); p.Next(); {
		if t.Kind == model.Map {
			dst = appendBytes(dst, p.Key)
		}
		var err error
		if dst, err = e.value(dst, t.Item, p.Cell, depth+1); err != nil {
			return dst, err
		}
	}
	return append(dst, 0), nil
}

// union tries the branches of the cell's own type, then those that hold it as it is, and
// last those that need it read anew.
func (e *datum) union(dst []byte, t *model.Type, cell record.Cell, depth int) (_ []byte, failure error) {
	const own, asItIs, anew = 0, 1, 2
	declared := e.scalars.Declared
	for round := own; round <= anew; round++ {
		for i, branch := range t.Branches {
			if isOwn := branch.CellType() == cell.Type; isOwn != (round == own) || !isOwn && branch.Kind == model.Null {
				continue
			}
			e.scalars.Declared = declared && (round != asItIs || branch.Kind >= model.List)
			out, err := e.value(binary.AppendVarint(dst, int64(i)), branch, cell, depth)
			if e.scalars.Declared = declared; err == nil {
				return out, nil
			}
			if e.retries--; e.retries < 0 {
				return dst, errTooManyRetries
			}
			if failure == nil && round == own {
				failure = err
			}
		}
	}
	if failure == nil {
		failure = model.Misfit(t, cell)
	}
	return dst, failure
}

func (e *datum) scalar(dst []byte, t *model.Type, cell record.Cell) ([]byte, error) {
	s, err := e.scalars.Scalar(t, cell)
	if err != nil {
		return dst, err
	}
	switch t.Kind {
	case model.Null:
		return dst, nil
	case model.Bool:
		return append(dst, byte(s.Int)), nil
	case model.Float32:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(s.Float))), nil
	case model.Float64:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(s.Float)), nil
	case model.String, model.Bytes, model.Decimal, model.Fixed, model.UUID:
		if isFixed(t) {
			return append(dst, s.Bytes...), nil
		}
		return appendBytes(dst, s.Bytes), nil
	}
	return binary.AppendVarint(dst, s.Int), nil
}
