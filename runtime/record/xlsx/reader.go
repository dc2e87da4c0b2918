package xlsx

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/heading"
	"github.com/weir/weir/runtime/record/internal/input"
	"github.com/weir/weir/runtime/record/internal/model"
	"github.com/weir/weir/runtime/record/internal/typed"
)

type reader struct {
	*format
	source  io.Reader
	batcher input.Batcher
	retyper *typed.Retyper
	valuer  valuer
	rows    *sheet

	// required holds the names that a header must have.
	required []string
	header   [][]byte
	// used marks the columns that have a name or have held a value, which are those of shape.
	used  []bool
	shape *record.Shape
}

func (f *format) NewReader(source io.Reader) record.Reader {
	r := &reader{format: f, source: source, retyper: f.rules.NewRetyper(), required: slices.Clone(f.config.Columns)}
	for _, field := range f.rules.Fields {
		if !slices.Contains(r.required, field.Name) {
			r.required = append(r.required, field.Name)
		}
	}
	return r
}

func (*reader) Close() {}

func (r *reader) Read() (record.Batch, []record.Unreadable, error) { return r.batcher.Fill(r.readRow) }

func (r *reader) open() error {
	file, err := input.RandomAccess(r.source)
	if err != nil {
		return err
	} else if file.Size() == 0 {
		return io.EOF
	}
	book, err := openWorkbook(file)
	if err != nil {
		return err
	}
	r.valuer = valuer{spelling: r.rules.Spelling, from1904: book.from1904}
	entry, err := book.chooseSheet(r.config.Sheet, func(entry sheetEntry) bool {
		if len(r.required) == 0 || !r.config.Header {
			return true
		}
		_, err := r.findHeader(book, entry)
		return !errors.Is(err, heading.ErrMissing)
	})
	if err != nil {
		return err
	}
	headerRow := 0
	if r.config.Header {
		if headerRow, err = r.findHeader(book, entry); err != nil {
			return err
		}
	} else {
		for _, name := range r.config.Columns {
			r.header = append(r.header, []byte(name))
		}
	}
	for _, name := range r.header {
		r.used = append(r.used, len(bytes.TrimSpace(name)) > 0)
	}
	for r.rows, err = book.openSheet(entry); err == nil && r.rows.number < headerRow; {
		err = r.rows.next()
	}
	return err
}

// findHeader takes the first row that has all the required names and is no title, and returns its number.
func (r *reader) findHeader(book *workbook, entry sheetEntry) (number int, _ error) {
	rows, err := book.openSheet(entry)
	found, width, wider := -1, 0, 0
	for seen := 0; err == nil && seen <= heading.MaxTitleRows+2; seen++ {
		if err = rows.next(); err != nil {
			break
		}
		texts, filled := r.texts(rows.cells)
		count := heading.Count(texts, r.required)
		// A title has at most half as many cells as the two rows below it, and may hold a required name itself.
		isWider := filled > 2*width || width == 1 && filled > 1
		if count > found || isWider && count == found && count > 0 && count == len(r.required) {
			r.header, number, found, width, wider = texts, rows.number, count, filled, 0
			continue
		}
		if found < len(r.required) {
			continue
		}
		if !isWider {
			return number, nil
		}
		if wider++; wider >= 2 && found == 0 {
			return 0, input.AtLine(number, heading.ErrTitled)
		}
	}
	if err != nil && (!input.Ended(err) || found < 0) {
		return 0, err
	}
	if names, missing := heading.Names(r.header, r.required); len(missing) > 0 {
		return 0, input.AtLine(number, heading.Missing(missing, r.required, names, bytes.Join(r.header, []byte(", "))))
	}
	return number, nil
}

func (r *reader) texts(cells []cell) (texts [][]byte, filled int) {
	for _, c := range cells {
		v, _ := r.valuer.value(c) // an error names no column
		if texts = append(texts, bytes.Clone(v.Text)); len(v.Text) > 0 {
			filled++
		}
	}
	return texts, filled
}

func (r *reader) readRow() error {
	if r.rows == nil {
		return r.open()
	}
	if err := r.rows.next(); err != nil {
		return err
	}
	r.widen()
	if err := r.add(); err != nil {
		r.batcher.Cancel()
		r.batcher.RefuseFile(r.rows.number, r.alone(), err)
	}
	return nil
}

// widen gives the shape every column in which the row has a value.
func (r *reader) widen() {
	for i, c := range r.rows.cells {
		if i == len(r.used) {
			r.used, r.header = append(r.used, false), append(r.header, nil)
		}
		if c.kind != "" && !r.used[i] {
			r.used[i], r.shape = true, nil
		}
	}
	if r.shape != nil {
		return
	}
	var fields []value.Field
	names, _ := heading.Names(r.header, r.required)
	for i, name := range names {
		if r.used[i] {
			fields = append(fields, value.Field{Name: name})
		}
	}
	r.shape = record.NewShape(fields, record.Origin{})
}

func (r *reader) add() error {
	out, cells, field := r.retyper.Begin(&r.batcher.Builder, r.shape, r.rows.number), r.rows.cells, 0
	for i, used := range r.used {
		var c cell
		if !used {
			continue
		}
		if i < len(cells) && (cells[i].kind != kindError || !slices.Contains(r.config.NullValues, string(cells[i].text))) {
			c = cells[i]
		}
		v, err := r.valuer.value(c)
		if err != nil {
			return model.InField(r.shape.Fields[field].Name, err)
		}
		out.Add(v.Type, v.Text)
		field++
	}
	return r.retyper.End(&r.batcher.Builder, nil)
}

// alone returns the row under its header as a workbook of its own.
func (r *reader) alone() []byte {
	w := newBookWriter(r.config.Sheet, r.valuer.from1904)
	if r.config.Header {
		w.addHeader(r.header)
	}
	w.addRow(r.rows.cells)
	return w.finish(nil)
}
