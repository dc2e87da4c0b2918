package xlsx

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
)

const (
	schemas       = "http://schemas.openxmlformats.org/"
	mainSpace     = `xmlns="` + schemas + `spreadsheetml/2006/main"`
	relationKinds = schemas + "officeDocument/2006/relationships"
	contentType   = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	sheetPart     = "xl/worksheets/sheet1.xml"
	// firstOwnFormat is the first id that no built-in number format has.
	firstOwnFormat = 164
	flushBytes     = 64 << 10
)

// deflater goes back to its pool when it is closed.
type deflater struct{ *flate.Writer }

var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed+1) // the level is valid
	return w
}}

func (d deflater) Close() error {
	defer deflaters.Put(d.Writer)
	return d.Writer.Close()
}

// bookWriter writes a workbook of one sheet as its rows come. It writes to memory, which cannot fail.
type bookWriter struct {
	archive   *zip.Writer
	sheet     io.Writer
	out, rows bytes.Buffer
	name      string
	from1904  bool
	number    int
	// codes holds the number formats that the rows have used, after General.
	codes []string
}

func newBookWriter(sheetName string, from1904 bool) *bookWriter {
	w := &bookWriter{name: cmp.Or(sheetName, "Sheet1"), from1904: from1904}
	w.archive = zip.NewWriter(&w.out)
	w.archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) {
		d := deflater{deflaters.Get().(*flate.Writer)}
		d.Reset(to)
		return d, nil
	})
	w.addPart("[Content_Types].xml", `<Types xmlns="`+schemas+`package/2006/content-types">`+
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`+
		`<Override PartName="/xl/workbook.xml" ContentType="`+contentType+`sheet.main+xml"/>`+
		`<Override PartName="/xl/styles.xml" ContentType="`+contentType+`styles+xml"/>`+
		`<Override PartName="/`+sheetPart+`" ContentType="`+contentType+`worksheet+xml"/></Types>`)
	w.addRelationships("_rels/.rels", [2]string{"officeDocument", "xl/workbook.xml"})
	// The columns are wide enough for a timestamp, which would otherwise show as ####.
	w.addPart(sheetPart, `<worksheet `+mainSpace+`><sheetFormatPr defaultColWidth="23" defaultRowHeight="15"/><sheetData>`)
	return w
}

func (w *bookWriter) addPart(name, content string) {
	const firstDOSDate = 1<<5 | 1
	w.sheet, _ = w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, ModifiedDate: firstDOSDate}) //nolint:staticcheck // Modified adds a field that Excel does not write
	_, _ = io.WriteString(w.sheet, xml.Header+content)
}

func (w *bookWriter) addRelationships(name string, targets ...[2]string) {
	content := `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	for i, target := range targets {
		content += fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, i+1, relationKinds, target[0], target[1])
	}
	w.addPart(name, content+"</Relationships>")
}

func (w *bookWriter) addHeader(names [][]byte) {
	cells := make([]cell, len(names))
	for i, name := range names {
		if len(name) > 0 {
			cells[i] = cell{kind: kindText, text: name}
		}
	}
	w.addRow(cells)
}

func (w *bookWriter) addRow(cells []cell) {
	out := &w.rows
	w.number++
	number := strconv.Itoa(w.number)
	out.WriteString(`<row r="` + number + `">`)
	for i, c := range cells {
		if c.kind == "" {
			continue
		}
		tag := append(appendColumn(append(out.AvailableBuffer(), `<c r="`...), i), number...)
		tag = strconv.AppendInt(append(tag, `" s="`...), int64(w.styleOf(c)), 10)
		out.Write(tag)
		switch c.kind {
		case kindText:
			out.WriteString(`" t="inlineStr"><is><t xml:space="preserve">`)
			escape(out, c.text)
			out.WriteString("</t></is></c>")
		case kindUnsaved:
			out.WriteString(`"><f>NA()</f></c>`)
		default:
			out.WriteString(`" t="` + c.kind + `"><v>`)
			escape(out, c.text)
			out.WriteString("</v></c>")
		}
	}
	if out.WriteString("</row>"); out.Len() >= flushBytes {
		_, _ = out.WriteTo(w.sheet)
	}
}

// appendColumn spells the column at an index as A, Z or AA.
func appendColumn(dst []byte, index int) []byte {
	if index >= 26 {
		dst = appendColumn(dst, index/26-1)
	}
	return append(dst, byte('A'+index%26))
}

// code is the reverse of parseStyle.
func (s style) code() string {
	const date, clock = "yyyy-mm-dd", "hh:mm:ss"
	code := clock
	switch {
	case s.padded > 0:
		return strings.Repeat("0", s.padded)
	case s.places > 0:
		return "0." + strings.Repeat("0", s.places)
	case !s.clock && s.day:
		return date
	case !s.clock:
		return ""
	case s.day:
		code = date + " " + clock
	case s.elapsed:
		code = "[h]:mm:ss"
	}
	if s.fine {
		return code + ".000"
	}
	return code
}

func (w *bookWriter) styleOf(c cell) int {
	code := "@" // text stays text when someone edits it
	if c.kind != kindText {
		code = c.style.code()
	}
	if code == "" {
		return 0
	}
	at := slices.Index(w.codes, code)
	if at < 0 {
		at, w.codes = len(w.codes), append(w.codes, code)
	}
	return at + 1
}

// drain appends what has been compressed so far.
func (w *bookWriter) drain(dst []byte) []byte { return append(dst, w.out.Next(w.out.Len())...) }

func (w *bookWriter) finish(dst []byte) []byte {
	w.rows.WriteString("</sheetData></worksheet>")
	_, _ = w.rows.WriteTo(w.sheet)
	var formats, cells string
	for i, code := range w.codes {
		formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstOwnFormat+i, code)
		cells += fmt.Sprintf(`<xf numFmtId="%d" xfId="0" applyNumberFormat="1"/>`, firstOwnFormat+i)
	}
	w.addPart("xl/styles.xml", `<styleSheet `+mainSpace+`><numFmts>`+formats+`</numFmts>`+
		`<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>`+
		`<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>`+
		`<borders><border/></borders><cellStyleXfs><xf numFmtId="0"/></cellStyleXfs>`+
		`<cellXfs><xf numFmtId="0" xfId="0"/>`+cells+`</cellXfs><cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`)
	escape(&w.rows, []byte(w.name))
	w.addPart("xl/workbook.xml", fmt.Sprintf(`<workbook %s xmlns:r="%s"><workbookPr date1904="%t"/>`+
		`<sheets><sheet name="%s" sheetId="1" r:id="rId1"/></sheets></workbook>`, mainSpace, relationKinds, w.from1904, &w.rows))
	w.addRelationships("xl/_rels/workbook.xml.rels", [2]string{"worksheet", "worksheets/sheet1.xml"}, [2]string{"styles", "styles.xml"})
	_ = w.archive.Close()
	return w.drain(dst)
}
