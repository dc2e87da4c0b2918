package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/model"
)

var errNotObject = errors.New("a record must be a JSON object")

// members is the top level of one JSON object.
type members struct {
	// keys holds the keys as they were written, quotes and all, one after the other.
	keys []byte
	// values point into the text.
	values [][]byte
}

// object splits JSON objects into their members.
type object struct {
	members
	syntax syntax

	buffer  bytes.Buffer // which the decoder reads in place
	decoder jsontext.Decoder
}

// parse validates and splits the object that text starts with, and returns its length.
// A repeated key at the top level is left for the object's layout to find.
func (o *object) parse(text []byte) (length int, err error) {
	o.keys, o.values = o.keys[:0], o.values[:0]
	o.syntax = syntax{text: text, openKeys: o.syntax.openKeys[:0]}
	length = invalid
	if start := o.syntax.space(0); o.syntax.at(start) == '{' {
		length = o.syntax.object(start, 1, &o.members)
	}
	if length != invalid && !o.syntax.unsure && utf8.Valid(text[:length]) {
		return length, nil
	}
	if _, err = o.decode(text); err == nil && length == invalid {
		err = errNotObject
	}
	return length, err
}

// measure returns the length of the value that text starts with, if only its syntax is right.
func (o *object) measure(text []byte) (length int, err error) {
	return o.decode(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (o *object) decode(text []byte, options ...jsontext.Options) (length int, err error) {
	o.buffer = *bytes.NewBuffer(text)
	o.decoder.Reset(&o.buffer, options...)
	_, err = o.decoder.ReadValue()
	return int(o.decoder.InputOffset()), err
}

func repeatedKey(key string) error { return fmt.Errorf("the key %s is repeated", value.Excerpt(key)) }

// explain rewords an error of the decoder about text, and returns the offset that it is about.
func explain(text []byte, err error) (offset int, _ error) {
	fault, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return 0, err
	}
	offset = min(int(fault.ByteOffset), len(text))
	rest, _, _ := bytes.Cut(text[offset:], []byte("\n"))
	first, width := utf8.DecodeRune(rest)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		err = repeatedKey(fault.JSONPointer.LastToken())
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the JSON stops in the middle of a value")
	case strings.Count(string(fault.JSONPointer), "/") >= maxDepth:
		err = fmt.Errorf("the JSON is nested past the limit of %d in depth", maxDepth)
	case first == utf8.RuneError && width == 1:
		err = errors.New("the text is not valid UTF-8, which JSON must be")
	case first == 0:
		err = errors.New("the text holds a NUL byte, so it is not JSON or is UTF-16 without a byte order mark")
	default:
		err = fmt.Errorf("invalid JSON at %s: %w", value.Excerpt(string(rest)), fault.Err)
	}
	return offset, err
}

func trimSpace(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

// cell types one of the object's values. The cell may point into scratch.
func (o *object) cell(raw []byte, scratch *[]byte) record.Cell {
	switch raw[0] {
	case '"':
		if o.syntax.escaped && bytes.IndexByte(raw, '\\') >= 0 {
			*scratch, _ = jsontext.AppendUnquote((*scratch)[:0], raw) // it is valid
			return record.Cell{Type: value.TypeString, Text: *scratch}
		}
		return record.Cell{Type: value.TypeString, Text: raw[1 : len(raw)-1]}
	case '{':
		return record.Cell{Type: value.TypeObject, Text: o.compact(raw, scratch)}
	case '[':
		return record.Cell{Type: value.TypeList, Text: o.compact(raw, scratch)}
	case 't', 'f':
		return record.Cell{Type: value.TypeBool, Text: raw}
	case 'n':
		return record.Cell{}
	}
	if model.IsInt(raw) {
		return record.Cell{Type: value.TypeInt, Text: raw}
	}
	return record.Cell{Type: value.TypeDecimal, Text: raw}
}

// compact returns valid JSON without the space between its tokens, in scratch if there was any.
func (o *object) compact(text []byte, scratch *[]byte) []byte {
	if !o.syntax.spaced {
		return text
	}
	tokens, out, kept := syntax{text: text}, (*scratch)[:0], 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; c == '"' {
			i = tokens.string(i) - 1
		} else if c <= ' ' {
			out, kept = append(out, text[kept:i]...), i+1
		}
	}
	if kept == 0 {
		return text
	}
	out = append(out, text[kept:]...)
	*scratch = out
	return out
}

func isSyntax(err error) bool {
	_, ok := errors.AsType[*jsontext.SyntacticError](err)
	return ok
}
