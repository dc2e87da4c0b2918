package xml

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weir/weir/runtime/internal/xmltext"
	"github.com/weir/weir/runtime/record/internal/input"
	"github.com/weir/weir/runtime/record/internal/model"
)

// scanner gives the library a text a byte at a time, so that it knows the source of
// each record, and can stop one that is too long.
type scanner struct {
	in      input.Input
	decoder *xml.Decoder
	// given counts the bytes of in.Rest that the decoder has had, and dropped those before.
	given   int
	dropped int64
	// open holds the elements that have begun, as RawToken does not match their ends.
	open []xml.Name
}

func (s *scanner) start(source io.Reader, encoding string) error {
	buffered := bufio.NewReaderSize(source, xmltext.HeadBytes)
	head, err := buffered.Peek(xmltext.HeadBytes)
	if err != nil && !input.Ended(err) {
		return err
	}
	charset, err := input.LookUpCharset(cmp.Or(encoding, xmltext.Encoding(head), "utf-8"))
	if err != nil {
		return fmt.Errorf("in the XML declaration, %w", err)
	}
	s.in.Open(buffered, charset)
	s.decoder, s.given, s.dropped, s.open = xmltext.NewDecoder(s), 0, 0, s.open[:0]
	return nil
}

func (s *scanner) ReadByte() (byte, error) {
	if s.given == len(s.in.Rest()) {
		if err := s.in.More(); err != nil {
			return 0, err
		}
	}
	s.given++
	return s.in.Rest()[s.given-1], nil
}

// Read is never called, as the decoder prefers ReadByte.
func (s *scanner) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// source returns the text of the tokens since the last drop.
func (s *scanner) source() []byte { return s.in.Rest()[:s.decoder.InputOffset()-s.dropped] }

func (s *scanner) drop() {
	text := s.source()
	s.in.Advance(len(text), input.CountLines(text))
	s.given, s.dropped = s.given-len(text), s.dropped+int64(len(text))
}

func (s *scanner) fault(format string, args ...any) error {
	return input.AtLine(s.in.Line()+input.CountLines(s.source()), fmt.Errorf(format, args...))
}

// token returns io.EOF only where the document may end.
func (s *scanner) token() (xml.Token, error) {
	token, err := s.decoder.RawToken()
	if err != nil {
		return nil, s.explain(err)
	}
	switch token := token.(type) {
	case xml.StartElement:
		if s.open = append(s.open, token.Name); len(s.open) > model.MaxDepth {
			return nil, s.fault("%w", model.ErrTooDeep)
		}
	case xml.EndElement:
		last := len(s.open) - 1
		if last < 0 {
			return nil, s.fault("</%.60s> ends no element", token.Name.Local)
		} else if s.open[last] != token.Name {
			return nil, s.fault("</%.60s> stands where <%.60s> has to end", token.Name.Local, s.open[last].Local)
		}
		s.open = s.open[:last]
	}
	return token, nil
}

func (s *scanner) explain(err error) error {
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	switch {
	case input.Ended(err) && len(s.open) > 0:
		return s.fault("the XML ends inside <%.60s>", s.open[len(s.open)-1].Local)
	case errors.Is(err, input.ErrEncoding):
		return fmt.Errorf("%w; %s", err, input.EncodingRemedy)
	case !isSyntax:
		return s.in.Locate(err)
	case strings.Contains(syntax.Msg, "UTF-8"):
		return s.fault("%w", input.ErrNotUTF8)
	}
	return s.fault("invalid XML: %s", xmltext.Explain(syntax))
}
