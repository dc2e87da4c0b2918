package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/model"
)

// valuer gives a sheet's cells their types.
type valuer struct {
	spelling value.Spelling
	from1904 bool
	scratch  []byte
}

// value returns a cell that is valid until the next call.
func (v *valuer) value(c cell) (record.Cell, error) {
	switch c.kind {
	case "":
		return record.Cell{}, nil
	case kindText:
		return record.Cell{Type: value.TypeString, Text: c.text}, nil
	case kindBool:
		return v.cellOf(string(c.text) == "1" || string(c.text) == "true", nil)
	case kindError:
		return record.Cell{}, fmt.Errorf("the cell holds the error %s; if it stands for no value, list it in null_values", value.Excerpt(string(c.text)))
	case kindUnsaved:
		return record.Cell{}, errors.New("the formula's result was not saved; open the workbook in a spreadsheet and save it")
	case kindISO:
		if bytes.IndexByte(c.text, 'T') < 0 {
			return v.cellOf(v.spelling.Parse(value.TypeDate, string(c.text)))
		}
		return v.cellOf(v.spelling.Parse(value.TypeTimestamp, string(c.text)))
	}
	f, err := strconv.ParseFloat(string(c.text), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return record.Cell{}, fmt.Errorf("%s is not a number", value.Excerpt(string(c.text)))
	}
	if (c.style.day || c.style.clock) && f >= 0 && f < endSerial {
		return v.cellOf(v.time(f, c))
	}
	return v.number(f, c.style), nil
}

func (v *valuer) cellOf(of any, err error) (record.Cell, error) {
	if err == nil {
		v.scratch, err = value.AppendText(v.scratch[:0], of)
	}
	return record.Cell{Type: value.TypeOf(of), Text: v.scratch}, err
}

// number takes the zeros that a style adds, and never its rounding.
func (v *valuer) number(f float64, s style) record.Cell {
	text, _ := value.AppendFloat(v.scratch[:0], f) // it is finite
	_, fraction, hasPoint := bytes.Cut(text, []byte("."))
	kind := value.TypeFloat
	switch {
	case s.places > 0 && len(fraction) <= s.places && bytes.IndexByte(text, 'e') < 0:
		if kind = value.TypeDecimal; !hasPoint {
			text = append(text, '.')
		}
		text = append(text, bytes.Repeat([]byte("0"), s.places-len(fraction))...)
	case !model.IsInt(text):
	case s.padded > 0 && f >= 0:
		kind, text = value.TypeString, append(bytes.Repeat([]byte("0"), max(s.padded-len(text), 0)), text...)
	default:
		kind = value.TypeInt
	}
	v.scratch = text
	return record.Cell{Type: kind, Text: text}
}

func (v *valuer) time(serial float64, c cell) (any, error) {
	const mostDurationDays = 100000
	_, places, _ := bytes.Cut(c.text, []byte("."))
	microseconds := c.style.fine && len(places) >= finePlaces
	days, rest := split(serial, microseconds)
	switch {
	case c.style.day || !c.style.elapsed && days > 0:
	case !c.style.elapsed && rest < day:
		return time.Time{}.Add(rest).Format("15:04:05.999999"), nil
	case days < mostDurationDays:
		return time.Duration(days)*day + rest, nil
	}
	clock := clockOf(serial, microseconds, v.from1904)
	if !c.style.clock && rest%day == 0 {
		return value.DateOf(clock), nil
	}
	return model.Instant(clock, v.spelling)
}
