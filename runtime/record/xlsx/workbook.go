package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
)

const (
	// maxIndexBytes bounds each part that is held whole: the list of sheets, and the styles.
	maxIndexBytes = 32 << 20
	// maxSharedBytes bounds the shared strings, which any row may refer to.
	maxSharedBytes = 256 << 20
	// A part of more than smallPartBytes may be at most maxRatio times its compressed size.
	smallPartBytes, maxRatio = 32 << 20, 200
)

var errNoWorkbook = errors.New("it is a zip archive, but not an xlsx workbook")

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

// workbook is what the rows of a sheet refer to.
type workbook struct {
	parts    map[string]*zip.File
	sheets   []sheetEntry
	from1904 bool
	styles   []style
	// The shared strings lie one after the other in shared.
	shared []byte
	ends   []uint32
}

func openWorkbook(file input.Sized) (*workbook, error) {
	const oleMagic = "\xd0\xcf\x11\xe0"
	archive, err := zip.NewReader(file, file.Size())
	if errors.Is(err, zip.ErrFormat) {
		head := make([]byte, len(oleMagic))
		if _, _ = file.ReadAt(head, 0); string(head) == oleMagic { // a failure leaves the general message
			return nil, errors.New("it is an old .xls workbook, or has a password; save it as .xlsx without one")
		}
		return nil, fmt.Errorf("it is not an xlsx workbook, or is cut short: it starts with %q", head)
	} else if err != nil {
		return nil, err
	}
	w := &workbook{parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		w.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	top, err := w.relationships("")
	if err != nil {
		return nil, err
	}
	return w, w.readIndex(top["officeDocument"])
}

// relationships returns the parts that one refers to, by their ids and by their kinds.
func (w *workbook) relationships(of string) (map[string]string, error) {
	var list struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		}
	}
	folder, name := path.Split(of)
	err := w.unmarshal(folder+"_rels/"+name+".rels", &list)
	targets := map[string]string{}
	for _, r := range list.Relationship {
		target, absolute := strings.CutPrefix(r.Target, "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		targets[r.ID], targets[path.Base(r.Type)] = target, target
	}
	return targets, err
}

func (w *workbook) readIndex(name string) error {
	var index struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	if err := w.unmarshal(name, &index); err != nil {
		return err
	}
	targets, err := w.relationships(name)
	w.sheets, w.from1904 = index.Sheets, index.Properties.From1904
	for i := range w.sheets {
		w.sheets[i].part = targets[w.sheets[i].ID]
	}
	if err == nil && targets["styles"] != "" {
		err = w.readStyles(targets["styles"])
	}
	if err == nil && targets["sharedStrings"] != "" {
		err = w.readShared(targets["sharedStrings"])
	}
	return err
}

// part reads the XML of one entry of the archive. It stops where more than room bytes have been read.
type part struct {
	*xml.Decoder
	name    string
	content io.Reader
	room    int
}

func (w *workbook) open(name string) (*part, error) {
	file := w.parts[strings.ToLower(name)]
	if file == nil {
		return nil, errNoWorkbook
	}
	// The archive fails an entry that is longer than it claims.
	if file.UncompressedSize64 > smallPartBytes && file.UncompressedSize64/maxRatio > file.CompressedSize64 {
		return nil, fmt.Errorf("%s expands past the limit of %d times its size", name, maxRatio)
	}
	content, err := file.Open()
	p := &part{name: name, content: content, room: record.MaxRecordBytes}
	p.Decoder = xml.NewDecoder(p)
	return p, p.locate(err)
}

func (p *part) Read(buffer []byte) (int, error) {
	if p.room < 0 {
		return 0, fmt.Errorf("it is past the limit of %d MiB for a row or a text, or of %d MiB for an index", record.MaxRecordBytes>>20, maxIndexBytes>>20)
	}
	n, err := p.content.Read(buffer)
	p.room -= n
	return n, err
}

func (p *part) locate(err error) error {
	if input.Ended(err) {
		err = errors.New("it is cut short")
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("in the workbook's %s: %w", p.name, err)
}

// finish reads to the end, where the archive checks the checksum.
func (p *part) finish() error {
	_, err := io.Copy(io.Discard, p.content)
	return p.locate(err)
}

func (w *workbook) unmarshal(name string, into any) error {
	p, err := w.open(name)
	if err != nil {
		return err
	}
	p.room = maxIndexBytes
	if err := p.Decode(into); err != nil {
		return p.locate(err)
	}
	return p.finish()
}

// appendText reads to the end of an element that has begun. Of a rich text it takes
// the runs, and not the phonetic guides.
func (p *part) appendText(dst []byte, rich bool) ([]byte, error) {
	start, wanted, inGuide := len(dst), !rich, false
	for depth := 1; depth > 0; {
		token, err := p.RawToken()
		if err != nil {
			return nil, p.locate(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth, inGuide = depth+1, inGuide || token.Name.Local == "rPh"
			wanted = token.Name.Local == "t" && !inGuide
		case xml.EndElement:
			depth, wanted, inGuide = depth-1, false, inGuide && token.Name.Local != "rPh"
		case xml.CharData:
			if wanted {
				dst = append(dst, token...)
			}
		}
	}
	return append(dst[:start], unescape(dst[start:])...), nil
}

func (w *workbook) readShared(name string) error {
	p, err := w.open(name)
	for err == nil {
		var token xml.Token
		p.room = record.MaxRecordBytes
		if token, err = p.RawToken(); input.Ended(err) {
			return nil
		}
		if start, ok := token.(xml.StartElement); !ok || start.Name.Local != "si" {
			err = p.locate(err)
			continue
		}
		w.shared, err = p.appendText(w.shared, true)
		if w.ends = append(w.ends, uint32(len(w.shared))); len(w.shared)+4*len(w.ends) > maxSharedBytes {
			err = fmt.Errorf("the workbook's shared texts are past the limit of %d MiB", maxSharedBytes>>20)
		}
	}
	return err
}

// chooseSheet refuses to pick among sheets with data, as the others would vanish unnoticed,
// unless only one is wanted. It returns io.EOF if none has data.
func (w *workbook) chooseSheet(name string, wanted func(sheetEntry) bool) (sheetEntry, error) {
	var names []string
	var filled []sheetEntry
	seen := map[string]bool{}
	for _, entry := range w.sheets {
		if names = append(names, entry.Name); strings.EqualFold(entry.Name, name) {
			return entry, nil
		}
		if name != "" || strings.Contains(strings.ToLower(entry.State), "hidden") || seen[entry.part] {
			continue
		}
		seen[entry.part] = true
		rows, err := w.openSheet(entry)
		if err == nil {
			err = rows.next()
		}
		if err == nil {
			filled = append(filled, entry)
		} else if !input.Ended(err) {
			return entry, err
		}
	}
	if len(filled) > 1 {
		if few := slices.DeleteFunc(slices.Clone(filled), func(entry sheetEntry) bool { return !wanted(entry) }); len(few) == 1 {
			filled = few
		}
	}
	switch {
	case name != "":
		return sheetEntry{}, fmt.Errorf("the workbook has no sheet %q, only %q", name, names)
	case len(filled) > 1:
		return sheetEntry{}, fmt.Errorf("more than one sheet has data; set sheet to one of %q", names)
	case len(filled) == 0:
		return sheetEntry{}, io.EOF
	}
	return filled[0], nil
}
