package json

import (
	"bytes"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
	"github.com/weir/weir/runtime/record/internal/typed"
)

type reader struct {
	format  *format
	source  io.Reader // until the first Read
	records scanner
	// sample reads ahead of records, to settle doubtful values.
	sample    scanner
	layouts   layouts
	converter typed.Converter
	batcher   input.Batcher
	scratch   []byte
}

func (f *format) NewReader(source io.Reader) record.Reader {
	r, ok := f.readers.Get().(*reader)
	if !ok {
		r = &reader{}
	}
	r.format, r.source = f, source
	r.converter.Start(f.rules, r)
	r.batcher.Restart()
	return r
}

func (r *reader) Close() {
	f := r.format
	if r.format, r.source = nil, nil; f != nil && r.records.in.Close() {
		f.readers.Put(r)
	}
}

func (r *reader) Read() (record.Batch, []record.Unreadable, error) {
	if s := &r.records; r.source != nil {
		s.in.Open(r.source, input.Charset{})
		if r.source = nil; r.format.lines {
			s.start(s.in, atFirstLine)
		} else {
			s.start(s.in, atTop)
		}
	}
	batch, unreadable, err := r.batcher.Fill(r.readRecord)
	return batch, unreadable, r.records.in.Locate(err)
}

func (r *reader) readRecord() error {
	s := &r.records
	if err := s.scan(); err != nil {
		return err
	}
	err := s.problem
	if err == nil {
		err = r.add()
	}
	if err != nil {
		source := s.source()
		if source[0] == '[' && s.at != atLine { // alone, it would read as an array of records
			source = fmt.Appendf(nil, "[%s]", source)
		}
		r.batcher.Refuse(s.in.Line(), "", source, err)
	}
	return nil
}

func (r *reader) add() error {
	s, out := &r.records, &r.batcher.Builder
	l := r.layouts.find(s.keys, r.format.rules)
	escapes := bytes.IndexByte(s.source(), '\\') >= 0
	// rebuilt is the length of the record as Record.AppendJSON would write it.
	rebuilt, changed := len("{")+len(s.keys)+len(s.values)*len(":,"), escapes
	out.Begin(l.shape, s.in.Line())
	for i, raw := range s.values {
		cell := cellOf(raw, escapes, &r.scratch)
		if rebuilt += len(raw); cell.Type == value.TypeList || cell.Type == value.TypeObject {
			changed = changed || len(cell.Text) != len(raw)
		}
		if position := l.declared[i]; position != typed.Undeclared && !cell.IsNil() {
			converted, err := r.convert(position, cell)
			if err != nil {
				out.Cancel()
				return err
			}
			changed = changed || converted.IsNil() || isQuoted(converted.Type) != isQuoted(cell.Type) ||
				string(converted.Text) != string(cell.Text)
			cell = converted
		}
		out.Add(cell.Type, cell.Text)
	}
	if changed || rebuilt != s.length {
		out.End(s.source())
	} else {
		out.End(nil)
	}
	return nil
}

func isQuoted(t value.Type) bool { return !t.IsNumber() && t != value.TypeBool }

// cellOf types a valid JSON value. The cell may point into scratch.
func cellOf(raw []byte, escapes bool, scratch *[]byte) record.Cell {
	switch raw[0] {
	case '"':
		if escapes && bytes.IndexByte(raw, '\\') >= 0 {
			*scratch, _ = jsontext.AppendUnquote((*scratch)[:0], raw) // it is valid
			return record.Cell{Type: value.TypeString, Text: *scratch}
		}
		return record.Cell{Type: value.TypeString, Text: raw[1 : len(raw)-1]}
	case '{':
		return record.Cell{Type: value.TypeObject, Text: compact(scratch, raw)}
	case '[':
		return record.Cell{Type: value.TypeList, Text: compact(scratch, raw)}
	case 't', 'f':
		return record.Cell{Type: value.TypeBool, Text: raw}
	case 'n':
		return record.Cell{}
	}
	if isInt(raw) {
		return record.Cell{Type: value.TypeInt, Text: raw}
	}
	return record.Cell{Type: value.TypeDecimal, Text: raw}
}

// isInt reports whether a JSON number is an int64 that would be written the same way.
func isInt(number []byte) bool {
	for _, c := range number {
		if c == '.' || c > '9' {
			return false
		}
	}
	const surelyFits = 18
	if len(number) <= surelyFits {
		return string(number) != "-0"
	}
	_, err := strconv.ParseInt(string(number), 10, 64)
	return err == nil
}

func (r *reader) convert(position int, cell record.Cell) (record.Cell, error) {
	field := r.format.rules.Fields[position]
	switch {
	case cell.Type == value.TypeString:
		return r.converter.Convert(position, cell.Text)
	case cell.Type == value.TypeList || cell.Type == value.TypeObject || field.Type == value.TypeBytes:
		return cell, fmt.Errorf("field %q: %s is a JSON %s, not of type %s",
			field.Name, value.Excerpt(string(cell.Text)), cell.Type, field.Type)
	}
	return r.converter.ConvertNumber(position, cell.Text)
}

// Survey implements typed.Surveyor.
func (r *reader) Survey(size int) {
	window, ok := r.records.in.Ahead(size)
	if !ok {
		return
	}
	var scratch []byte // the reader's own may hold the value in doubt
	s := &r.sample
	for s.start(window, r.records.at); s.scan() == nil; {
		if s.problem != nil {
			continue
		}
		for i, position := range r.layouts.find(s.keys, r.format.rules).declared {
			if raw := s.values[i]; position != typed.Undeclared && raw[0] == '"' {
				r.converter.Observe(position, cellOf(raw, true, &scratch).Text)
			}
		}
	}
}
