package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/weir/weir/lang/suggest"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
	"github.com/weir/weir/runtime/record/internal/typed"
)

const encodingRemedy = `set encoding to the one that the file was saved in, such as "windows-1252"`

var (
	errNotUTF8 = errors.New("the text is not valid UTF-8; " + encodingRemedy)
	errNotText = errors.New(`the text holds NUL bytes, so it is not CSV or is UTF-16 without a byte order mark; ` +
		`for that, set encoding to "utf-16le" or "utf-16be"`)
)

// table is the columns of a text. It is immutable.
type table struct {
	// shape leaves out the unnamed columns at the end, which trailing delimiters make.
	// wide has them, for a row with a value there.
	shape, wide *record.Shape
	// declared holds each column's position in the rules.
	declared []int
}

// withCommasLine returns the shape for rows that need commasLine to be read again.
func withCommasLine(shape *record.Shape) *record.Shape {
	origin := shape.Origin
	rest := strings.TrimPrefix(origin.Header, input.ByteOrderMark)
	origin.Header = strings.TrimSuffix(origin.Header, rest) + commasLine + "\n" + rest
	return record.NewShape(shape.Fields, origin)
}

// seekHeader moves a scanner at the start of a text to its header, and checks that.
func (s *scanner) seekHeader(l layout) error {
	for range l.above + 1 {
		if err := s.scan(); err != nil {
			return err
		}
	}
	problem := s.problem
	switch {
	case bytes.IndexByte(s.text(), 0) >= 0:
		problem = errNotText
	case !utf8.Valid(s.text()):
		problem = errNotUTF8
	case problem != nil:
		problem = fmt.Errorf("in the header, %w", problem)
	case l.titled:
		problem = errTitled
	default:
		return nil
	}
	return input.AtLine(s.in.Line(), problem)
}

// readTable names the columns of the text that s is at the start of, and passes over its header.
func (f *format) readTable(s *scanner, l layout) (*table, error) {
	// The header is what makes a failed row a file of its own, which reads as this one did.
	header := make([]byte, 0, 256)
	if !f.charset.IsUTF8() {
		header = append(header, input.ByteOrderMark...)
	}
	if l.announce {
		header = append(append(append(header, "sep="...), l.delimiter...), '\n')
	}
	width := max(l.width, 1)
	if f.config.Header {
		if err := s.seekHeader(l); err != nil {
			return nil, err
		}
		if header, width = append(header, s.text()...), len(s.cells); l.hasTrailingDelimiter() {
			header = append(header, l.delimiter...)
		}
		header = append(header, s.in.Rest()[s.end:s.next]...)
	}
	if t := f.lastTable.Load(); t != nil && len(t.declared) == width &&
		t.shape.Origin.Header == string(header) && t.shape.Origin.Delimiter == l.delimiter {
		return t, nil
	}
	names, named := f.config.Columns, width
	if f.config.Header {
		var missing []string
		if names, missing = nameColumns(s.cells, f.required); len(missing) > 0 {
			return nil, input.AtLine(s.in.Line(), f.missingError(missing, names, s.text()))
		}
		for named > 1 && allBlank(s.cells[named-1:named]) {
			named--
		}
	} else if len(names) == 0 {
		names, _ = nameColumns(make([][]byte, width), nil)
	}
	t := f.newTable(names, named, record.Origin{Header: string(header), Delimiter: l.delimiter})
	f.lastTable.Store(t)
	return t, nil
}

func (f *format) newTable(names []string, named int, origin record.Origin) *table {
	t := &table{declared: make([]int, len(names))}
	fields := make([]value.Field, len(names))
	for i, name := range names {
		fields[i] = value.Field{Name: name, Type: value.TypeString}
		if t.declared[i] = f.rules.Position(name); t.declared[i] != typed.Undeclared {
			fields[i] = f.rules.Fields[t.declared[i]]
		}
	}
	t.shape, t.wide = record.NewShape(fields[:named], origin), record.NewShape(fields, origin)
	return t
}

// sameName ignores letter case, surrounding space and how accents are composed.
func sameName(cell []byte, name string) bool {
	return bytes.EqualFold(norm.NFC.Bytes(bytes.TrimSpace(cell)), []byte(strings.TrimSpace(name)))
}

// nameColumns gives each cell of a header a name of its own: a wanted one where that
// matches, column_3 for an empty cell and price_2 for a repeat.
func nameColumns(cells [][]byte, wanted []string) (names, missing []string) {
	names = make([]string, len(cells))
	taken := make(map[string]bool, len(cells))
	claim := func(name string, match func(cell []byte, name string) bool) {
		for i := 0; i < len(cells) && !taken[name]; i++ {
			if names[i] == "" && match(cells[i], name) {
				names[i], taken[name] = name, true
			}
		}
	}
	for _, name := range wanted {
		claim(name, func(cell []byte, name string) bool { return string(bytes.TrimSpace(cell)) == name })
	}
	for _, name := range wanted {
		if claim(name, sameName); !taken[name] {
			missing = append(missing, name)
		}
	}
	for i, cell := range cells {
		if name := string(bytes.TrimSpace(cell)); names[i] == "" && name != "" && !taken[name] {
			names[i], taken[name] = name, true
		}
	}
	repeats := map[string]int{}
	for i, cell := range cells {
		if names[i] != "" {
			continue
		}
		base := string(bytes.TrimSpace(cell))
		if base == "" {
			base = "column_" + strconv.Itoa(i+1)
		}
		for names[i] = base; taken[names[i]]; {
			repeats[base]++
			names[i] = base + "_" + strconv.Itoa(repeats[base]+1)
		}
		taken[names[i]] = true
	}
	return names, missing
}

func (f *format) missingError(missing, names []string, header []byte) error {
	spare := slices.DeleteFunc(slices.Clone(names), func(n string) bool { return slices.Contains(f.required, n) })
	var lacks []string
	for _, name := range missing {
		lack := strconv.Quote(name)
		if near := suggest.Closest(name, spare); near != "" {
			lack += fmt.Sprintf(" (did you mean %q?)", near)
		}
		lacks = append(lacks, lack)
	}
	err := fmt.Errorf("the header %s has no column %s", value.Excerpt(string(header)), strings.Join(lacks, " or "))
	if len(missing) == len(f.required) {
		return fmt.Errorf("%w; if the file has no header, set header to false and list its columns", err)
	}
	return err
}
