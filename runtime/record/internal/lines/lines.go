// Package lines is the reader of the formats that have a record to a line.
package lines

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
)

// Config holds the property that all such formats have.
type Config struct {
	Encoding string `weir:"encoding" default:"utf-8" doc:"The IANA name of the character encoding, such as windows-1252. A byte order mark overrules it when reading."`
}

// Problems validates the property.
func (c *Config) Problems() []schema.Problem {
	if _, err := input.LookUpCharset(c.Encoding); err != nil {
		return []schema.Problem{{Property: "encoding", Detail: err.Error()}}
	}
	return nil
}

// Reader is a record.Reader, whose format takes each line from Next.
type Reader struct {
	input.Batcher
	// Origin is for the shapes of the records.
	Origin record.Origin

	in      input.Input
	source  io.Reader // until the first Read
	charset input.Charset
	step    func(*Reader) error
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

// NewReader returns a reader that calls step for each record.
func NewReader(source io.Reader, charset input.Charset, step func(*Reader) error) *Reader {
	r := readers.Get().(*Reader)
	r.source, r.charset, r.step, r.Origin = source, charset, step, record.Origin{Delimiter: " "}
	if !charset.IsUTF8() {
		r.Origin.Header = input.ByteOrderMark // a failed line is given back in UTF-8
	}
	r.Restart()
	return r
}

func (r *Reader) Read() (record.Batch, []record.Unreadable, error) {
	if r.source != nil {
		r.in.Open(r.source, r.charset)
		r.source = nil
	}
	batch, unreadable, err := r.Fill(func() error { return r.step(r) })
	if errors.Is(err, input.ErrEncoding) {
		err = fmt.Errorf("%w; %s", err, input.EncodingRemedy)
	}
	return batch, unreadable, r.in.Locate(err)
}

// Close gives the reader back.
func (r *Reader) Close() {
	open := r.step != nil
	if r.source, r.step = nil, nil; open && r.in.Close() {
		readers.Put(r)
	}
}

// Next returns a line without its ending, valid until the next call, and its number.
func (r *Reader) Next() (text []byte, number int, err error) {
	end, next, err := r.in.LineEnd(0)
	if err != nil {
		return nil, 0, err
	}
	text, number = r.in.Rest()[:end], r.in.Line()
	if number == 1 && bytes.IndexByte(text, 0) >= 0 {
		return nil, 0, errors.New(`the text holds NUL bytes, so it is binary or UTF-16 without a byte order mark; ` +
			`for that, set encoding to "utf-16le" or "utf-16be"`)
	}
	r.in.Advance(next, 1)
	return text, number, nil
}

// Take calls add for the text of a record, and fails the record if that or its encoding does.
func (r *Reader) Take(text []byte, number int, add func() error) {
	err := input.ErrNotUTF8
	if utf8.Valid(text) {
		err = add()
	}
	if err != nil {
		r.Cancel()
		r.Refuse(number, r.Origin.Header, text, err)
	}
}

// ReadOnly completes a format that cannot be written.
type ReadOnly struct{}

// NewEncoder fails.
func (ReadOnly) NewEncoder(record.Target) (record.Encoder, error) {
	return nil, errors.New("the format can be read but not written")
}

// MIMEType is that of any log.
func (ReadOnly) MIMEType() string { return "text/plain" }
