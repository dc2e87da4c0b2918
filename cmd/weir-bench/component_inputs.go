package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An encoder writes rows as one input file. Its writer keeps the first error, so plain writes need no check.
type encoder func(w io.Writer, rows []row) error

var (
	nestedLines = linesOf(each(row.nested))
	flatLines   = linesOf(each(row.flat))
	textLines   = linesOf(each(row.text))
	xmlLines    = linesOf(each(row.element))

	gzipText   = through(func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil })
	zstdText   = through(func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) })
	base64Text = through(func(w io.Writer) (io.WriteCloser, error) { return base64.NewEncoder(base64.StdEncoding, w), nil })
	utf16Text  = through(func(w io.Writer) (io.WriteCloser, error) {
		return transform.NewWriter(w, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder()), nil
	})
)

func linesOf(lines expectation) encoder {
	return func(w io.Writer, rows []row) error { return writeLines(w, lines(rows)) }
}

// through writes the text lines by way of a codec.
func through(open func(io.Writer) (io.WriteCloser, error)) encoder {
	return func(w io.Writer, rows []row) error {
		codec, err := open(w)
		if err != nil {
			return err
		}
		return errors.Join(textLines(codec, rows), codec.Close())
	}
}

func noInput(io.Writer, []row) error { return nil }

// repeatedLines has every fourth line twice.
func repeatedLines(w io.Writer, rows []row) error {
	for _, r := range rows {
		if fmt.Fprintln(w, r.text()); r.id%4 == 0 {
			fmt.Fprintln(w, r.text())
		}
	}
	return nil
}

func jsonArray(w io.Writer, rows []row) error {
	return json.NewEncoder(w).Encode(each(row.nested)(rows))
}

func xmlDocument(w io.Writer, rows []row) error {
	fmt.Fprintln(w, "<records>")
	defer fmt.Fprintln(w, "</records>")
	return xmlLines(w, rows)
}

func csvTable(w io.Writer, rows []row) error {
	table := [][]string{flatColumns}
	for _, r := range rows {
		table = append(table, r.cells())
	}
	return csv.NewWriter(w).WriteAll(table)
}

const flatAvroSchema = `{"type": "record", "name": "Row", "fields": [
	{"name": "id", "type": "long"}, {"name": "ts", "type": "string"}, {"name": "service", "type": "string"},
	{"name": "msg", "type": "string"}, {"name": "status", "type": "long"}, {"name": "latency", "type": "double"},
	{"name": "path", "type": "string"}]}`

func avroFile(w io.Writer, rows []row) error {
	schema, err := avro.Parse(flatAvroSchema)
	if err != nil {
		return err
	}
	file, err := ocf.NewWriter(w, schema, ocf.WithCodec(ocf.SnappyCodec()))
	if err != nil {
		return err
	}
	for _, r := range rows {
		if err := file.Encode(r.flat()); err != nil {
			return err
		}
	}
	return file.Close()
}

func parquetFile(w io.Writer, rows []row) error {
	var flat []flatRow
	for _, r := range rows {
		flat = append(flat, r.flat())
	}
	return parquet.Write(w, flat, parquet.Compression(&parquet.Snappy))
}

const sheetPart = "xl/worksheets/sheet1.xml"

func workbook(w io.Writer, rows []row) error {
	const (
		kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		main  = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		link  = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` +
			`<Relationship Id="r1" Type="` + kinds + `/%s" Target="%s"/></Relationships>`
	)
	sheet := []byte("<worksheet " + main + "><sheetData>")
	addRow := func(cells []string) {
		sheet = append(sheet, "<row>"...)
		for _, cell := range cells {
			if _, err := strconv.ParseFloat(cell, 64); err == nil {
				sheet = append(sheet, "<c><v>"+cell+"</v></c>"...)
			} else {
				sheet = append(sheet, `<c t="inlineStr"><is><t>`+escapeXML(cell)+"</t></is></c>"...)
			}
		}
		sheet = append(sheet, "</row>"...)
	}
	addRow(flatColumns)
	for _, r := range rows {
		addRow(r.cells())
	}
	return writeZip(w, [][2]string{
		{"_rels/.rels", fmt.Sprintf(link, "officeDocument", "xl/workbook.xml")},
		{"xl/workbook.xml", "<workbook " + main + ` xmlns:r="` + kinds + `"><sheets><sheet name="Rows" sheetId="1" r:id="r1"/></sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", fmt.Sprintf(link, "worksheet", "worksheets/sheet1.xml")},
		{sheetPart, string(sheet) + "</sheetData></worksheet>"},
	})
}

// zipOfRows has a file for each row.
func zipOfRows(w io.Writer, rows []row) error {
	var files [][2]string
	for _, r := range rows {
		files = append(files, [2]string{strconv.Itoa(r.id), r.text() + "\n"})
	}
	return writeZip(w, files)
}

func writeZip(w io.Writer, namesAndContents [][2]string) error {
	archive := zip.NewWriter(w)
	for _, file := range namesAndContents {
		entry, err := archive.Create(file[0])
		if err != nil {
			return err
		}
		fmt.Fprint(entry, file[1])
	}
	return archive.Close()
}

// tarOfRows has a file for each row.
func tarOfRows(w io.Writer, rows []row) error {
	archive := tar.NewWriter(w)
	for _, r := range rows {
		line := r.text() + "\n"
		if err := archive.WriteHeader(&tar.Header{Name: strconv.Itoa(r.id), Mode: 0o644, Size: int64(len(line))}); err != nil {
			return err
		}
		fmt.Fprint(archive, line)
	}
	return archive.Close()
}
