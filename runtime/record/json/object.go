package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/lang/value"
)

var errNotObject = errors.New("a record must be a JSON object")

// object is the top level of one JSON object. Its values point into the text.
type object struct {
	// keys holds the keys as they were written, quotes and all, one after the other.
	keys   []byte
	values [][]byte

	text    bytes.Buffer // which the decoder reads in place
	decoder jsontext.Decoder
}

func (o *object) reset(text []byte, options ...jsontext.Options) {
	o.text = *bytes.NewBuffer(text)
	o.decoder.Reset(&o.text, options...)
}

// parse validates and splits the object that text starts with, and returns its length.
func (o *object) parse(text []byte) (length int, err error) {
	o.keys, o.values = o.keys[:0], o.values[:0]
	o.reset(text)
	d := &o.decoder
	if d.PeekKind() != '{' {
		if _, err := d.ReadValue(); err != nil {
			return 0, err
		}
		return 0, errNotObject
	}
	if _, err := d.ReadToken(); err != nil {
		return 0, err
	}
	for d.PeekKind() != '}' {
		key, err := d.ReadValue()
		if err != nil {
			return 0, err
		}
		o.keys = append(o.keys, key...)
		raw, err := d.ReadValue()
		if err != nil {
			return 0, err
		}
		end := int(d.InputOffset())
		o.values = append(o.values, text[end-len(raw):end])
	}
	_, err = d.ReadToken()
	return int(d.InputOffset()), err
}

// measure returns the length of the value that text starts with, if only its syntax is right.
func (o *object) measure(text []byte) (length int, err error) {
	o.reset(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err = o.decoder.ReadValue()
	return int(o.decoder.InputOffset()), err
}

// explain rewords an error of the decoder about text, and returns the offset that it is about.
func explain(text []byte, err error) (offset int, _ error) {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return 0, err
	}
	offset = min(int(syntax.ByteOffset), len(text))
	rest, _, _ := bytes.Cut(text[offset:], []byte("\n"))
	first, width := utf8.DecodeRune(rest)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		err = fmt.Errorf("the key %s is repeated", value.Excerpt(syntax.JSONPointer.LastToken()))
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the JSON stops in the middle of a value")
	case first == utf8.RuneError && width == 1:
		err = errors.New("the text is not valid UTF-8, which JSON must be")
	case first == 0:
		err = errors.New("the text holds a NUL byte, so it is not JSON or is UTF-16 without a byte order mark")
	default:
		err = fmt.Errorf("invalid JSON at %s: %w", value.Excerpt(string(rest)), syntax.Err)
	}
	return offset, err
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func trimSpace(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

// compact returns valid JSON without the space between its tokens, in scratch if there was any.
func compact(scratch *[]byte, text []byte) []byte {
	out, kept := (*scratch)[:0], 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; c == '"' {
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		} else if c <= ' ' {
			out, kept = append(out, text[kept:i]...), i+1
		}
	}
	if kept == 0 {
		return text
	}
	*scratch = append(out, text[kept:]...)
	return *scratch
}

func isSyntax(err error) bool {
	_, ok := errors.AsType[*jsontext.SyntacticError](err)
	return ok
}
