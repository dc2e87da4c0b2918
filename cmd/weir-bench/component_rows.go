package main

import (
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"
)

// A row is a drawn log line. Every input, and every expected output, is a view of the rows.
type row struct {
	*logLine
	id int
}

// nested is about 300 bytes of JSON.
func (r row) nested() *logLine { return r.logLine }

func (r row) failed() bool { return r.Status >= 500 }

// A flatRow is what every record format can hold. It is about 150 bytes of JSON.
type flatRow struct {
	ID      int64   `json:"id" xml:"id" avro:"id" parquet:"id"`
	Time    string  `json:"ts" xml:"ts" avro:"ts" parquet:"ts"`
	Service string  `json:"service" xml:"service" avro:"service" parquet:"service"`
	Msg     string  `json:"msg" xml:"msg" avro:"msg" parquet:"msg"`
	Status  int64   `json:"status" xml:"status" avro:"status" parquet:"status"`
	Latency float64 `json:"latency" xml:"latency" avro:"latency" parquet:"latency"`
	Path    string  `json:"path" xml:"path" avro:"path" parquet:"path"`
}

var flatColumns = []string{"id", "ts", "service", "msg", "status", "latency", "path"}

const flatFields = `fields = { id = "int", status = "int", latency = "float" }`

func (r row) flat() flatRow {
	return flatRow{int64(r.id), r.Time, r.Service, r.Msg, int64(r.Status), r.Latency, r.Request.Path}
}

func (r row) cells() []string {
	return []string{strconv.Itoa(r.id), r.Time, r.Service, r.Msg, strconv.Itoa(r.Status), r.latency(), r.Request.Path}
}

func (r row) latency() string { return strconv.FormatFloat(r.Latency, 'f', -1, 64) }

// flatOfCells is the inverse of cells.
func flatOfCells(cells []string) (flatRow, error) {
	if len(cells) != len(flatColumns) {
		return flatRow{}, fmt.Errorf("a row has the cells %q", cells)
	}
	f := flatRow{Time: cells[1], Service: cells[2], Msg: cells[3], Path: cells[6]}
	_, err := fmt.Sscan(cells[0]+" "+cells[4]+" "+cells[5], &f.ID, &f.Status, &f.Latency)
	return f, err
}

// text is a line of about 110 bytes.
func (r row) text() string {
	return strings.Join([]string{r.Time, r.Level, r.Service, r.Request.Method, r.Request.Path, strconv.Itoa(r.Status), r.Trace, r.message()}, " ")
}

func (r row) message() string { return strconv.Quote(r.Msg) }

func (r row) host() string { return "host-" + strconv.Itoa(r.id%50) }

func (r row) syslog() string {
	return fmt.Sprintf("<134>1 %s %s %s %d %s - %s", r.Time, r.host(), r.Service, r.Status, r.Request.Method, r.message())
}

// element is the flat row as one line of XML.
func (r row) element() string {
	var line strings.Builder
	line.WriteString("<record>")
	for i, cell := range r.cells() {
		line.WriteString("<" + flatColumns[i] + ">" + escapeXML(cell) + "</" + flatColumns[i] + ">")
	}
	return line.String() + "</record>"
}

func escapeXML(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder does not fail
	return escaped.String()
}

// An object is a line of JSON with few fields, in the order of their names.
type object = map[string]any
