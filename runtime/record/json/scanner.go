package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
)

// place is what a scanner expects next.
type place uint8

const (
	atFirstLine place = iota // of a text that should have one object a line
	atLine
	atTop // of a document: an object, an array or the end
	atFirstElement
	atElement
	atComma
)

// scanner cuts a text into records. The input stays at the start of the current one,
// so that its line is the record's and a look ahead includes it.
type scanner struct {
	in input.Input
	// at is the place of the current record, and after that of the next.
	at, after place
	// The record is length bytes long, and the next one is skip bytes and some lines on.
	length, skip, lines int

	object
	// problem is why the record has no object.
	problem error
}

func (s *scanner) start(in input.Input, at place) { s.in, s.after, s.skip, s.lines = in, at, 0, 0 }

func (s *scanner) source() []byte { return s.in.Rest()[:s.length] }

// scan moves to the next record.
func (s *scanner) scan() error {
	s.in.Advance(s.skip, s.lines)
	s.at, s.skip, s.lines = s.after, 0, 0
	if s.at == atFirstLine {
		if err := s.skipSpace(); err != nil {
			return err
		}
		if s.at = atLine; startsArray(s.in.Rest()) || s.startsIndentedObject() {
			s.at = atTop
		}
	}
	if s.at == atLine {
		s.after = atLine
		return s.scanLine()
	}
	if err := s.seekValue(); err != nil {
		return err
	}
	if s.after = atComma; s.at == atTop {
		s.after = atTop
	}
	return s.scanValue()
}

// startsArray tells an array of objects from a line such as "[INFO] started".
func startsArray(text []byte) bool {
	inside, ok := bytes.CutPrefix(trimSpace(text), []byte("["))
	inside = trimSpace(inside)
	return ok && len(inside) > 0 && (inside[0] == '{' || inside[0] == ']')
}

// startsIndentedObject tells an object that goes on over more lines from a line that was cut short.
func (s *scanner) startsIndentedObject() bool {
	end, _, err := s.in.LineEnd(0)
	if err != nil || bytes.HasSuffix(bytes.TrimSpace(s.in.Rest()[:end]), []byte("}")) {
		return false
	}
	length, err := s.measureValue()
	return err == nil && length > end
}

func (s *scanner) scanLine() (err error) {
	for {
		if s.length, s.skip, err = s.in.LineEnd(0); err != nil {
			return err
		}
		if len(trimSpace(s.source())) > 0 {
			break
		}
		s.in.Advance(s.skip, 1)
	}
	s.lines = 1
	length, err := s.parse(s.source())
	if s.problem = nil; err != nil {
		_, s.problem = explain(s.source(), err)
	} else if rest := trimSpace(s.source()[length:]); len(rest) > 0 {
		s.problem = fmt.Errorf("the line goes on after its object, with %s", value.Excerpt(string(rest)))
	}
	return nil
}

// skipSpace leaves at least one byte to read.
func (s *scanner) skipSpace() error {
	for {
		rest := s.in.Rest()
		space := rest[:len(rest)-len(trimSpace(rest))]
		if len(space) < len(rest) {
			s.in.Advance(len(space), input.CountLines(space))
			return nil
		}
		space = bytes.TrimSuffix(space, []byte("\r")) // its LF may follow
		s.in.Advance(len(space), input.CountLines(space))
		if err := s.in.More(); err != nil {
			return err
		}
	}
}

// seekValue passes over the brackets and commas of arrays at the top level.
func (s *scanner) seekValue() error {
	for {
		if err := s.skipSpace(); input.Ended(err) && s.at != atTop {
			return input.AtLine(s.in.Line(), errors.New("the JSON stops before its array is closed"))
		} else if err != nil {
			return err
		}
		switch c := s.in.Rest()[0]; {
		case c == '[' && s.at == atTop:
			s.at = atFirstElement
		case c == ']' && (s.at == atFirstElement || s.at == atComma):
			s.at = atTop
		case c == ',' && s.at == atComma:
			s.at = atElement
		case c == ']' && s.at == atElement:
			return input.AtLine(s.in.Line(), errors.New("invalid JSON: a comma follows the last element of the array"))
		case s.at == atComma:
			return input.AtLine(s.in.Line(), errors.New("invalid JSON: a comma or ] must follow an element of the array"))
		default:
			return nil
		}
		s.in.Advance(1, 0)
	}
}

func (s *scanner) scanValue() (err error) {
	s.problem = nil
	if s.length, err = s.parse(s.in.Rest()); err != nil {
		// The value may only be cut short by the buffer. If it is whole and still bad, it fails alone.
		if s.length, err = s.measureValue(); err != nil {
			return s.syntaxError(err)
		}
		if _, err = s.parse(s.source()); err != nil {
			_, s.problem = explain(s.source(), err)
		}
	}
	if s.length > record.MaxRecordBytes {
		return input.ErrTooLong
	}
	s.skip, s.lines = s.length, input.CountLines(s.source())
	return nil
}

// measureValue reads on until the next value is at hand, and returns its length.
func (s *scanner) measureValue() (int, error) {
	for {
		length, err := s.measure(s.in.Rest())
		// A number that reaches the end of the buffer may go on.
		if !errors.Is(err, io.ErrUnexpectedEOF) && (err != nil || length < len(s.in.Rest())) {
			return length, err
		}
		if stop := s.in.More(); input.Ended(stop) {
			return length, err
		} else if stop != nil {
			return 0, stop
		}
	}
}

func (s *scanner) syntaxError(err error) error {
	if !isSyntax(err) {
		return err
	}
	offset, err := explain(s.in.Rest(), err)
	return input.AtLine(s.in.Line()+input.CountLines(s.in.Rest()[:offset]), err)
}
