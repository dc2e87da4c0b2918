package typed

import (
	"encoding/base64"
	"fmt"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
)

// ConvertCell is Convert for a value that has a type already.
func (c *Converter) ConvertCell(position int, cell record.Cell) (record.Cell, error) {
	field := c.columns[position].Field
	switch {
	case cell.Type == value.TypeString:
		return c.Convert(position, cell.Text)
	case cell.IsNil() || cell.Type == field.Type:
		return cell, nil
	case cell.Type == value.TypeBytes && field.Type == value.TypeString:
		text, _ := base64.StdEncoding.AppendDecode(nil, cell.Text) // a cell's Base64 is valid
		if utf8.Valid(text) {
			return record.Cell{Type: field.Type, Text: text}, nil
		}
	case cell.Type.IsNumber() && field.Type == value.TypeFloat:
		c.number.Split(cell.Text)
		if _, faithful := c.number.Float(cell.Text, 64); faithful {
			return c.ConvertNumber(position, cell.Text)
		}
	case !isNested(cell.Type) && !isNested(field.Type) && cell.Type != value.TypeBytes && field.Type != value.TypeBytes:
		return c.ConvertNumber(position, cell.Text)
	}
	return cell, fmt.Errorf("field %q: the %s %s does not fit the type %s", field.Name, cell.Type, value.Excerpt(string(cell.Text)), field.Type)
}

// Retyper gives records their declared types, and the aliases and defaults of a schema.
type Retyper struct {
	rules     *Rules
	converter Converter
	builder   record.Builder
	result    record.Record

	from, to *record.Shape
	declared []int
	defaults []record.Cell
}

// NewRetyper returns a Retyper for one document.
func (r *Rules) NewRetyper() *Retyper {
	t := &Retyper{rules: r}
	t.converter.Start(r, nil)
	return t
}

// Apply returns the typed record, which is valid until the next call.
func (t *Retyper) Apply(r *record.Record) (*record.Record, error) {
	if t.rules.isEmpty() {
		return r, nil
	}
	t.builder.Reset()
	if err := t.convert(&t.builder, r, nil); err != nil {
		return nil, err
	}
	t.result = t.builder.Batch().First()
	return &t.result, nil
}

// Begin starts a reader's row, in out or in a builder of its own if the row is to be retyped.
func (t *Retyper) Begin(out *record.Builder, shape *record.Shape, line int) *record.Builder {
	if !t.rules.isEmpty() {
		out = &t.builder
		out.Reset()
	}
	out.Begin(shape, line)
	return out
}

// End finishes the row in out, with the text that it was read from, if there is one.
func (t *Retyper) End(out *record.Builder, source []byte) error {
	if t.rules.isEmpty() {
		out.End(source)
		return nil
	}
	t.builder.End(nil)
	t.result = t.builder.Batch().First()
	return t.convert(out, &t.result, source)
}

func (t *Retyper) convert(out *record.Builder, r *record.Record, source []byte) (err error) {
	if r.Shape != t.from {
		t.plan(r.Shape)
	}
	out.Begin(t.to, r.Line)
	cells := r.Cells()
	for _, position := range t.declared {
		cell := cells.Next()
		if position != Undeclared {
			if cell, err = t.converter.ConvertCell(position, cell); err != nil {
				out.Cancel()
				return err
			}
		}
		out.Add(cell.Type, cell.Text)
	}
	for _, cell := range t.defaults {
		out.Add(cell.Type, cell.Text)
	}
	out.End(source)
	return nil
}

func (t *Retyper) plan(shape *record.Shape) {
	fields := slices.Clone(shape.Fields)
	t.declared, t.defaults = t.declared[:0], t.defaults[:0]
	if t.rules.Schema != nil {
		for _, f := range t.rules.Schema.Fields {
			if shape.Index(f.Name) >= 0 {
				continue
			}
			if at := slices.IndexFunc(fields, func(had value.Field) bool { return slices.Contains(f.Aliases, had.Name) }); at >= 0 {
				fields[at].Name = f.Name
			} else if !f.Default.IsNil() {
				fields, t.defaults = append(fields, value.Field{Name: f.Name}), append(t.defaults, f.Default)
			}
		}
	}
	for i, f := range fields {
		position := t.rules.Position(f.Name)
		if i < len(shape.Fields) {
			t.declared = append(t.declared, position)
		}
		if position != Undeclared && (f.Type != t.rules.Fields[position].Type || f.Detail == "") {
			fields[i] = t.rules.Fields[position]
		}
	}
	t.from, t.to = shape, record.NewShape(fields, shape.Origin)
}

// Retyped yields the records, which may be nil, with their declared types, and without those that fail.
func (r *Rules) Retyped(records iter.Seq[*record.Record]) iter.Seq[*record.Record] {
	return func(yield func(*record.Record) bool) {
		if records == nil {
			return
		}
		retyper := r.NewRetyper()
		for each := range records {
			if each, err := retyper.Apply(each); err == nil && !yield(each) {
				return
			}
		}
	}
}
