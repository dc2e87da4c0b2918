package xlsx

import (
	"encoding/xml"
	"errors"
	"io"
	"strconv"

	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
)

// The kinds of a cell, as a sheet names them.
const (
	kindNumber = "n"
	kindText   = "inlineStr"
	kindBool   = "b"
	kindError  = "e"
	kindISO    = "d"
	// kindUnsaved is this package's own, for a formula without a result.
	kindUnsaved = "unsaved"
)

// cell is a value as a sheet stores it. One that is empty has no kind.
type cell struct {
	kind  string
	text  []byte
	style style
}

// sheet reads the rows that hold something.
type sheet struct {
	*part
	book   *workbook
	number int
	cells  []cell
	text   []byte
}

func (w *workbook) openSheet(entry sheetEntry) (*sheet, error) {
	p, err := w.open(entry.part)
	return &sheet{part: p, book: w}, err
}

func attribute(start xml.StartElement, name string) string {
	for _, a := range start.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// next returns io.EOF after the last row.
func (s *sheet) next() error {
	column, size := 0, 0
	s.cells, s.text = s.cells[:0], s.text[:0]
	for {
		token, err := s.RawToken()
		if err != nil {
			return s.locate(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch token.Name.Local {
			case "row":
				written, _ := strconv.Atoi(attribute(token, "r")) // it may be left out
				s.number, s.room, column = max(s.number+1, written), record.MaxRecordBytes, 0
			case "c":
				column = max(column+1, columnOf(attribute(token, "r")))
				c, err := s.readCell(token)
				if size += len(c.text); err == nil && size > record.MaxRecordBytes {
					err = input.AtLine(s.number, input.ErrTooLong)
				}
				if err = errors.Join(err, s.place(c, column)); err != nil {
					return err
				}
			}
		case xml.EndElement:
			switch name := token.Name.Local; {
			case name == "row" && len(s.cells) > 0:
				return nil
			case name == "sheetData" || name == "worksheet" || name == "chartsheet":
				if err := s.finish(); err != nil {
					return err
				}
				return io.EOF
			}
		}
	}
}

// columnOf returns the column of a reference such as B7, from 1 on.
func columnOf(reference string) (column int) {
	for i := 0; i < len(reference) && reference[i] >= 'A' && column <= maxColumns; i++ {
		column = 26*column + int(reference[i]&0x1f)
	}
	return column
}

func (s *sheet) place(c cell, column int) error {
	switch {
	case c.kind == "":
	case column > maxColumns:
		return input.AtLine(s.number, errTooWide)
	default:
		s.cells = append(s.cells, make([]cell, max(column-len(s.cells), 0))...)
		s.cells[column-1] = c
	}
	return nil
}

func (s *sheet) readCell(start xml.StartElement) (c cell, err error) {
	c.kind = attribute(start, "t")
	if i, err := strconv.Atoi(attribute(start, "s")); err == nil && i >= 0 && i < len(s.book.styles) {
		c.style = s.book.styles[i]
	}
	first, hasFormula, hasValue := len(s.text), false, false
	for {
		token, err := s.RawToken()
		if err != nil {
			return c, s.locate(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			if hasFormula = hasFormula || name == "f"; name == "v" || name == "is" {
				if s.text, err = s.appendText(s.text[:first], name == "is"); err != nil {
					return c, err
				}
				hasValue = true
			}
		case xml.EndElement:
			if token.Name.Local == "c" {
				c.text = s.text[first:]
				return s.resolve(c, hasValue, hasFormula)
			}
		}
	}
}

func (s *sheet) resolve(c cell, hasValue, hasFormula bool) (cell, error) {
	isText := c.kind == "str" || c.kind == kindText
	switch {
	case isText && hasValue:
		c.kind = kindText
	case len(c.text) == 0 && hasFormula:
		c.kind = kindUnsaved
	case len(c.text) == 0:
		c.kind = ""
	case c.kind == "s":
		i, err := strconv.Atoi(string(c.text))
		if err != nil || i < 0 || i >= len(s.book.ends) {
			return c, s.locate(errors.New("a cell refers to a text that is not there"))
		}
		if c.kind, c.text = kindText, s.book.shared[:s.book.ends[i]]; i > 0 {
			c.text = c.text[s.book.ends[i-1]:]
		}
	case c.kind != kindBool && c.kind != kindError && c.kind != kindISO:
		c.kind = kindNumber
	}
	return c, nil
}
