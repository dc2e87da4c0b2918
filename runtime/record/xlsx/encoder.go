package xlsx

import (
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf16"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
	"github.com/weir/weir/runtime/record/internal/model"
	"github.com/weir/weir/runtime/record/internal/typed"
)

const (
	// shownDigits is how many digits Excel shows and computes with, and maxPlaces the most that a format has.
	shownDigits, maxPlaces = 15, 30
	// From this many digits on, the General format would show a whole number with an exponent.
	longDigits = 12
)

var errTooWide = fmt.Errorf("the table is past the limit of %d columns", maxColumns)

type encoder struct {
	spelling value.Spelling
	retyper  *typed.Retyper
	table    *model.Type
	arranger model.Arranger
	book     *bookWriter

	cells  []cell
	number model.Number
	text   []byte
}

func (f *format) NewEncoder(target record.Target) (record.Encoder, error) {
	if err := input.RefuseExisting(target.Existing, "a workbook"); err != nil {
		return nil, err
	}
	var fields []model.Field
	var names [][]byte
	named := map[string]bool{}
	add := func(name string) {
		if !named[name] {
			fields, names, named[name] = append(fields, model.Field{Name: name}), append(names, []byte(name)), true
		}
	}
	for _, name := range f.config.Columns {
		add(name)
	}
	if len(fields) == 0 {
		for shape := range (record.Target{Records: f.rules.Retyped(target.Records)}).Shapes {
			for _, field := range shape.Fields {
				add(field.Name)
			}
			if len(fields) > maxColumns {
				return nil, errTooWide
			}
		}
	}
	e := &encoder{
		spelling: f.rules.Spelling, retyper: f.rules.NewRetyper(), table: &model.Type{Kind: model.Record},
		arranger: model.Arranger{Unknown: func(string) error { return nil }}, book: newBookWriter(f.config.Sheet, false),
	}
	if e.table.SetFields(fields); f.config.Header {
		e.book.addHeader(names)
	}
	return e, nil
}

func (e *encoder) Encode(dst []byte, r *record.Record) ([]byte, error) {
	if e.book.number == maxRows {
		return dst, fmt.Errorf("the sheet is full at %d rows; split the records with split_record", maxRows)
	}
	r, err := e.retyper.Apply(r)
	if err != nil {
		return dst, err
	}
	arranged, _ := e.arranger.Record(e.table, r) // it refuses no field
	e.cells, e.text = e.cells[:0], e.text[:0]
	for i, each := range arranged {
		c, err := e.cell(each)
		if err != nil {
			return dst, model.InField(e.table.Fields[i].Name, err)
		}
		e.cells = append(e.cells, c)
	}
	e.book.addRow(e.cells)
	return e.book.drain(dst), nil
}

func (e *encoder) Finish(dst []byte) ([]byte, error) { return e.book.finish(dst), nil }

func (e *encoder) cell(of record.Cell) (cell, error) {
	switch of.Type {
	case value.Any:
		return cell{}, nil
	case value.TypeString:
		if len(of.Text) > maxTextUnits && len(utf16.Encode([]rune(string(of.Text)))) > maxTextUnits {
			return cell{}, fmt.Errorf("a cell cannot hold more than %d characters", maxTextUnits)
		}
		return cell{kind: kindText, text: of.Text}, nil
	case value.TypeBool:
		if of.Text[0] == 't' {
			return cell{kind: kindBool, text: []byte("1")}, nil
		}
		return cell{kind: kindBool, text: []byte("0")}, nil
	case value.TypeInt, value.TypeFloat, value.TypeDecimal:
		return e.numberCell(of)
	case value.TypeDate, value.TypeTimestamp:
		return e.timeCell(of)
	}
	return cell{}, fmt.Errorf("a cell cannot hold a value of type %s; turn it into text with update_record", of.Type)
}

func (e *encoder) numberCell(of record.Cell) (cell, error) {
	n, c := &e.number, cell{kind: kindNumber, text: of.Text}
	if of.Type == value.TypeFloat {
		return c, nil
	}
	n.Split(of.Text)
	if _, faithful := n.Float(of.Text, 64); !faithful || n.Places == 0 && n.Significant() > shownDigits {
		return c, fmt.Errorf("a cell cannot hold %s, as it keeps %d digits; declare the field a string", value.Excerpt(string(of.Text)), shownDigits)
	}
	if c.style.places = min(n.Places, maxPlaces); of.Type == value.TypeInt && len(of.Text) >= longDigits {
		c.style.padded = 1
	}
	return c, nil
}

func (e *encoder) timeCell(of record.Cell) (cell, error) {
	v, err := of.Value()
	if err != nil {
		return cell{}, err
	}
	c := cell{kind: kindNumber, style: style{day: true}}
	clock, isTime := v.(time.Time)
	if isTime {
		var readsBack bool
		if clock, readsBack = model.Clock(clock, e.spelling); !readsBack {
			return c, errors.New("a cell has no zone, and the clocks show this time twice; set ambiguous_time, or another timezone")
		}
		c.style.clock, c.style.fine = true, clock.Nanosecond() != 0
	} else {
		clock = v.(value.Date).Time()
	}
	serial, exact := serialOf(clock)
	if !exact {
		return c, fmt.Errorf("a cell cannot hold %s: it has times from March 1900 on, at best to a microsecond; declare the field a string", of.Text)
	}
	// The number of places tells the reader whether microseconds are meant.
	places, start := -1, len(e.text)
	if clock.Nanosecond()%int(time.Millisecond) != 0 {
		places = finePlaces
	} else if c.style.fine {
		places = finePlaces - 1
	}
	e.text = strconv.AppendFloat(e.text, serial, 'f', places, 64)
	c.text = e.text[start:]
	return c, nil
}
