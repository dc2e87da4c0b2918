package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/base64"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro/ocf"
	_ "modernc.org/sqlite"
)

// An outputReader turns what a run left behind into lines, without any of weir's code.
// Its writer keeps the first error, so plain writes need no check.
type outputReader func(t *trial, lines io.Writer) error

// A decoder turns one file into lines.
type decoder func(file []byte, lines io.Writer) error

// eachFile decodes the output files in the order of their names.
func eachFile(decode decoder) outputReader {
	return func(t *trial, lines io.Writer) error {
		entries, err := os.ReadDir(t.out())
		for _, entry := range entries {
			file, err := os.ReadFile(filepath.Join(t.out(), entry.Name()))
			if err := errors.Join(err, decode(file, lines)); err != nil {
				return fmt.Errorf("%s: %w", entry.Name(), err)
			}
		}
		return err
	}
}

func asItIs(file []byte, lines io.Writer) error {
	_, err := lines.Write(file)
	return err
}

var (
	fromGzip   = unwrapped(func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) })
	fromZstd   = unwrapped(func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) })
	fromBase64 = unwrapped(func(r io.Reader) (io.Reader, error) { return base64.NewDecoder(base64.StdEncoding, r), nil })
)

func unwrapped(open func(io.Reader) (io.Reader, error)) decoder {
	return func(file []byte, lines io.Writer) error {
		content, err := open(bytes.NewReader(file))
		if err == nil {
			_, err = io.Copy(lines, content)
		}
		return err
	}
}

// fromArrays takes the items of one or more JSON arrays. Each input file may leave one array
// with fewer than size items, and none may have more.
func fromArrays(size int) decoder {
	return func(file []byte, lines io.Writer) error {
		in, short := jsontext.NewDecoder(bytes.NewBuffer(file)), 0
		for in.PeekKind() == '[' {
			items := 0
			for _, _ = in.ReadToken(); in.PeekKind() != ']'; items++ {
				item, err := in.ReadValue()
				if err != nil {
					return err
				}
				fmt.Fprintf(lines, "%s\n", []byte(item))
			}
			if items < size {
				short++
			}
			if _, _ = in.ReadToken(); items > size || short > inputFiles {
				return fmt.Errorf("an array has %d items, and should have %d", items, size)
			}
		}
		if _, err := in.ReadToken(); !errors.Is(err, io.EOF) {
			return errors.Join(errors.New("something other than an array follows"), err)
		}
		return nil
	}
}

// fromObjects takes JSON objects that have nothing between them.
func fromObjects(file []byte, lines io.Writer) error {
	in := jsontext.NewDecoder(bytes.NewBuffer(file))
	return untilEOF(func() error {
		item, err := in.ReadValue()
		if err == nil {
			fmt.Fprintf(lines, "%s\n", []byte(item))
		}
		return err
	})
}

func untilEOF(next func() error) (err error) {
	for err == nil {
		err = next()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func fromCSV(file []byte, lines io.Writer) error {
	table, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	return errors.Join(err, writeTable(lines, table))
}

func writeTable(lines io.Writer, table [][]string) (err error) {
	if len(table) == 0 || !slices.Equal(table[0], flatColumns) {
		return errors.New("the header is wrong")
	}
	rows := make([]flatRow, len(table)-1)
	for i := range rows {
		if rows[i], err = flatOfCells(table[i+1]); err != nil {
			return err
		}
	}
	return writeLines(lines, rows)
}

func fromXML(file []byte, lines io.Writer) error {
	var document struct {
		Rows []flatRow `xml:"record"`
	}
	err := xml.Unmarshal(file, &document)
	return errors.Join(err, writeLines(lines, document.Rows))
}

func fromWorkbook(file []byte, lines io.Writer) error {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return err
	}
	part, err := archive.Open(sheetPart)
	if err != nil {
		return err
	}
	var sheet struct {
		Rows []struct {
			Cells []struct {
				Number string `xml:"v"`
				Text   string `xml:"is>t"`
			} `xml:"c"`
		} `xml:"sheetData>row"`
	}
	err = xml.NewDecoder(part).Decode(&sheet)
	table := make([][]string, len(sheet.Rows))
	for i, r := range sheet.Rows {
		for _, cell := range r.Cells {
			table[i] = append(table[i], cell.Number+cell.Text)
		}
	}
	return errors.Join(err, writeTable(lines, table))
}

func fromAvro(file []byte, lines io.Writer) error {
	in, err := ocf.NewReader(bytes.NewReader(file))
	if err != nil {
		return err
	}
	var rows []flatRow
	err = untilEOF(func() error {
		var r flatRow
		err := in.Decode(&r)
		if err == nil {
			rows = append(rows, r)
		}
		return err
	})
	return errors.Join(err, writeLines(lines, rows))
}

func fromParquet(file []byte, lines io.Writer) error {
	rows, err := parquet.Read[flatRow](bytes.NewReader(file), int64(len(file)))
	return errors.Join(err, writeLines(lines, rows))
}

// fromTar takes each entry for a line.
func fromTar(file []byte, lines io.Writer) error {
	archive := tar.NewReader(bytes.NewReader(file))
	return untilEOF(func() error {
		if _, err := archive.Next(); err != nil {
			return err
		}
		line, err := io.ReadAll(archive)
		fmt.Fprintf(lines, "%s\n", line)
		return err
	})
}

func fromDatabase(t *trial, lines io.Writer) error {
	db, err := sql.Open("sqlite", filepath.Join(t.out(), "rows.db"))
	if err != nil {
		return err
	}
	defer db.Close() //nolint:errcheck // it is only read
	result, err := db.Query("SELECT id, ts, service, msg, status, latency, path FROM requests ORDER BY rowid")
	if err != nil {
		return err
	}
	defer result.Close()
	var rows []flatRow
	for result.Next() {
		var r flatRow
		if err := result.Scan(&r.ID, &r.Time, &r.Service, &r.Msg, &r.Status, &r.Latency, &r.Path); err != nil {
			return err
		}
		rows = append(rows, r)
	}
	return errors.Join(result.Err(), writeLines(lines, rows))
}

// fromLog takes what stands between << and >> in the program's log.
func fromLog(t *trial, lines io.Writer) error {
	log, err := os.ReadFile(filepath.Join(t.dir, "log"))
	for _, rest := range bytes.Split(log, []byte("<<"))[1:] {
		message, _, _ := bytes.Cut(rest, []byte(">>"))
		fmt.Fprintf(lines, "%s\n", message)
	}
	return err
}
