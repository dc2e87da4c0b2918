package model

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
)

// Encoder turns cells into scalars. It never rounds or cuts: such a value is an error.
type Encoder struct {
	// Spelling gives a local Timestamp its zone.
	Spelling value.Spelling
	// Declared says that the user chose the types, so that text may be read as a number, and the reverse.
	Declared bool
	// Nested says that the cells come from a list or an object, where dates, timestamps and bytes are strings.
	Nested bool

	number           Number
	scratch, retyped []byte
}

// Misfit is the error for a cell that is no value of t.
func Misfit(t *Type, cell record.Cell) error {
	switch {
	case t.deepest && plainKinds[cell.Type] >= List:
		return fmt.Errorf("the nesting is past the limit of %d levels for a derived schema", maxDerivedDepth)
	case cell.IsNil():
		return errors.New("it has no value, and the schema requires one")
	case cell.Type == value.TypeDuration:
		return errors.New("the format has no type for a duration; turn it into a number or text")
	}
	return fmt.Errorf("the %s %s does not fit the type %s", cell.Type, value.Excerpt(string(cell.Text)), t)
}

// Scalar returns a cell as a value of t. The result is valid until the next call.
func (e *Encoder) Scalar(t *Type, cell record.Cell) (Scalar, error) {
	s, ok := e.scalar(t, cell)
	if !ok && e.Declared {
		s, ok = e.scalar(t, e.retype(t.CellType(), cell))
	}
	if !ok {
		return s, Misfit(t, cell)
	}
	return s, nil
}

func (e *Encoder) retype(to value.Type, cell record.Cell) record.Cell {
	switch {
	case cell.IsNil() || cell.Type == value.TypeList || cell.Type == value.TypeObject:
	case to == value.TypeString:
		cell.Type = to
	case cell.Type == value.TypeString:
		if to == value.TypeFloat {
			to = value.TypeDecimal // which keeps the digits that a float would drop
		}
		if v, err := e.Spelling.Parse(to, view(cell.Text)); err == nil {
			if e.retyped, err = value.AppendText(e.retyped[:0], v); err == nil {
				return record.Cell{Type: to, Text: e.retyped}
			}
		}
	}
	return cell
}

func (e *Encoder) scalar(t *Type, cell record.Cell) (s Scalar, ok bool) {
	wanted := kinds[t.Kind].cell
	if wanted.IsNumber() && cell.Type.IsNumber() {
		return e.numeric(t, cell)
	}
	quoted := e.Nested && (wanted == value.TypeDate || wanted == value.TypeTimestamp || wanted == value.TypeBytes)
	if cell.Type != wanted && (!quoted || cell.Type != value.TypeString) {
		return s, false
	}
	switch text := view(cell.Text); t.Kind {
	case Null:
		return s, true
	case String:
		return Scalar{Bytes: cell.Text}, true
	case Bool:
		if text == "true" {
			s.Int = 1
		}
		return s, true
	case Enum:
		i := slices.Index(t.Symbols, text)
		return Scalar{Int: int64(i), Bytes: cell.Text}, i >= 0
	case UUID:
		id, err := uuid.Parse(text)
		e.scratch = append(e.scratch[:0], id[:]...)
		return Scalar{Bytes: e.scratch}, err == nil
	case Bytes, Fixed:
		var err error
		e.scratch, err = base64.StdEncoding.AppendDecode(e.scratch[:0], cell.Text)
		return Scalar{Bytes: e.scratch}, err == nil && (t.Kind == Bytes || len(e.scratch) == t.Size)
	case Date:
		day, err := time.Parse(time.DateOnly, text)
		return Scalar{Int: day.Unix() / secondsPerDay}, err == nil
	case TimeOfDay:
		clock, err := time.Parse(clockLayout, text)
		elapsed := clock.Sub(clock.Truncate(24 * time.Hour))
		return Scalar{Int: int64(elapsed / t.Unit)}, err == nil && elapsed%t.Unit == 0
	case Timestamp:
		at, err := time.ParseInLocation(time.RFC3339Nano, text, time.UTC)
		if err != nil {
			return s, false
		}
		return e.timestamp(t, at)
	}
	return s, false
}

// Clock returns what the clocks of a zone show at an instant, as a time in UTC. It
// reports whether the spelling reads that back as the same instant.
func Clock(at time.Time, spelling value.Spelling) (clock time.Time, readsBack bool) {
	_, offset := at.In(spelling.Zone).Zone()
	clock = at.Add(time.Duration(offset) * time.Second).UTC()
	back, err := spelling.Instant(clock)
	return clock, err == nil && back.Equal(at)
}

func (e *Encoder) timestamp(t *Type, at time.Time) (s Scalar, ok bool) {
	if t.Local {
		if at, ok = Clock(at, e.Spelling); !ok {
			return s, false
		}
	}
	perSecond, seconds, fraction := int64(time.Second/t.Unit), at.Unix(), time.Duration(at.Nanosecond())
	inRange := max(seconds, -seconds) < math.MaxInt64/perSecond
	return Scalar{Int: seconds*perSecond + int64(fraction/t.Unit)}, inRange && fraction%t.Unit == 0
}

func (e *Encoder) numeric(t *Type, cell record.Cell) (s Scalar, ok bool) {
	n, text := &e.number, cell.Text
	if t.Kind == Float64 && cell.Type == value.TypeFloat {
		f, err := strconv.ParseFloat(view(text), 64)
		return Scalar{Float: f}, err == nil
	}
	isInt := t.Kind == Int32 || t.Kind == Int64
	if !isInt || cell.Type != value.TypeInt {
		n.Split(text)
	}
	switch t.Kind {
	case Float32:
		s.Float, ok = n.Float(text, 32)
	case Float64:
		s.Float, ok = n.Float(text, 64)
	case Decimal:
		if ok = -n.exponent <= t.Scale && n.whole() <= t.Precision-t.Scale; ok {
			s.Int, e.scratch = n.unscaled(e.scratch[:0], t.Scale, t.Size)
			s.Bytes = e.scratch
		}
	default:
		if cell.Type != value.TypeInt {
			if n.exponent < 0 || n.whole() > Int64Digits+1 {
				return s, false
			}
			_, e.scratch = n.unscaled(e.scratch[:0], 0, 0)
			text = appendDecimal(nil, Scalar{Bytes: e.scratch}, 0)
		}
		whole, err := strconv.ParseInt(view(text), 10, 64)
		return Scalar{Int: whole}, err == nil && (t.Kind == Int64 || whole == int64(int32(whole)))
	}
	return s, ok
}
