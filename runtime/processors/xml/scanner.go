// Package xml holds the processors that work on content that is XML.
package xml

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/internal/charset"
	"github.com/weir/weir/runtime/internal/xmltext"
	"github.com/weir/weir/runtime/processors/internal/content"
)

const (
	mimeType = "application/xml"
	maxDepth = 10_000
	xmlDoc   = "The encoding is the one that a byte order mark or the declaration names, and what leaves is UTF-8. " +
		"A DTD is passed over: nothing is fetched, and a document that uses its entities fails."
)

// scanner reads the tokens of a well-formed document, and keeps the text that they came from.
type scanner struct {
	decoder *xml.Decoder
	in      window
	// start is the offset of the last token.
	start int64
	open  []openElement
	ended bool // the root element has
}

type openElement struct {
	name xml.Name // with its prefix as Space
	// scope holds the namespaces that are declared here or further out.
	scope *scope
}

// scope is a namespace declaration, and those before it.
type scope struct {
	prefix, uri string
	outer       *scope
	size        int
}

// maxDeclarations bounds the search for a prefix, and what is copied into each piece.
const maxDeclarations = 1000

func (s *scope) lookUp(prefix string) string {
	for ; s != nil; s = s.outer {
		if s.prefix == prefix {
			return s.uri
		}
	}
	return ""
}

func newScanner(f *component.FlowFile, limit content.Limit) (*scanner, error) {
	head, err := content.Head(f, xmltext.HeadBytes)
	if err != nil {
		return nil, err
	}
	var text io.Reader
	if name := xmltext.Encoding(head); name == "" {
		text = content.Text(f)
	} else if encoding, err := charset.Find(name); err == nil {
		text = content.Strict(transform.NewReader(f.Content.Open(), encoding.NewDecoder()), fmt.Errorf("the text is not valid %s, as it declares", name))
	} else {
		return nil, fmt.Errorf("in the XML declaration, %w", err)
	}
	s := &scanner{in: window{from: text, limit: limit, step: content.BufferSize(f.Size())}}
	s.decoder = xmltext.NewDecoder(&s.in)
	return s, nil
}

// next returns a token, which is valid until the next call, or nil at the end.
func (s *scanner) next() (xml.Token, error) {
	s.start = s.offset()
	token, err := s.decoder.RawToken()
	if err == io.EOF && s.ended { //nolint:errorlint // only the bare one is a proper end
		return nil, nil
	} else if err != nil {
		return nil, s.explain(err)
	}
	switch token := token.(type) {
	case xml.StartElement:
		err = s.push(token)
	case xml.EndElement:
		if len(s.open) == 0 || s.open[len(s.open)-1].name != token.Name {
			return nil, s.invalid("</%s> closes no element that is open", qualified(token.Name))
		}
		s.open = s.open[:len(s.open)-1]
		s.ended = len(s.open) == 0
	case xml.CharData:
		if len(s.open) == 0 && len(bytes.TrimSpace(token)) > 0 {
			err = s.invalid("there is text outside the root element")
		}
	}
	return token, err
}

func (s *scanner) push(start xml.StartElement) error {
	if s.ended {
		return s.invalid("there is a second root element")
	} else if len(s.open) == maxDepth {
		return s.invalid("elements nest more than 10,000 levels deep")
	}
	inner := s.scope(len(s.open))
	for _, attr := range start.Attr {
		if prefix, declares := declaredPrefix(attr.Name); declares {
			if inner = (&scope{prefix, attr.Value, inner, 1}); inner.outer != nil {
				inner.size += inner.outer.size
			}
			if inner.size > maxDeclarations {
				return s.invalid("more than 1,000 namespace declarations are in force")
			}
		}
	}
	s.open = append(s.open, openElement{start.Name, inner})
	return nil
}

// scope returns the declarations of so many of the open elements.
func (s *scanner) scope(depth int) *scope {
	if depth == 0 {
		return nil
	}
	return s.open[depth-1].scope
}

func (s *scanner) offset() int64 { return s.decoder.InputOffset() }

func (s *scanner) invalid(format string, args ...any) error {
	line, _ := s.decoder.InputPos()
	return fmt.Errorf("line %d: invalid XML: %s", line, fmt.Sprintf(format, args...))
}

func (s *scanner) explain(err error) error {
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	switch {
	case content.Ended(err) && len(s.open) == 0:
		return errors.New("invalid XML: there is no root element")
	case content.Ended(err) || isSyntax && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		return s.invalid("the text is cut short")
	case !isSyntax:
		return err
	case strings.Contains(syntax.Msg, "UTF-8"):
		return s.invalid("%s; declare the encoding, or pass the text through convert_encoding first", syntax.Msg)
	}
	return s.invalid("%s", xmltext.Explain(syntax))
}

func declaredPrefix(name xml.Name) (prefix string, declares bool) {
	if name.Space == "xmlns" {
		return name.Local, true
	}
	return "", name == xml.Name{Local: "xmlns"}
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

// appendStandalone writes an element's text, with the declarations that it inherits added
// to its start tag. Those of inner that outer lacks are its own.
func appendStandalone(dst, text []byte, inner, outer *scope) []byte {
	nameEnd := bytes.IndexAny(text, " \t\r\n/>")
	out := bytes.NewBuffer(append(slices.Grow(dst, len(text)), text[:nameEnd]...))
	seen, inherited := map[string]bool{}, false
	for s := inner; s != nil && outer != nil; s = s.outer {
		if inherited = inherited || s == outer; inherited && !seen[s.prefix] && s.uri != "" {
			out.WriteString(strings.TrimSuffix(" xmlns:"+s.prefix, ":") + `="`)
			_ = xml.EscapeText(out, []byte(s.uri)) // a Buffer has no errors
			out.WriteByte('"')
		}
		seen[s.prefix] = true
	}
	return append(out.Bytes(), text[nameEnd:]...)
}

// window feeds the decoder, and holds what that has read since keep.
type window struct {
	from  io.Reader
	limit content.Limit
	step  int
	// text starts at offset base, and the decoder is at read in it.
	text       []byte
	read       int
	base, keep int64
}

// Read is never called, as the decoder prefers ReadByte.
func (w *window) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (w *window) ReadByte() (byte, error) {
	for w.read == len(w.text) {
		if err := w.fill(); err != nil {
			return 0, err
		}
	}
	w.read++
	return w.text[w.read-1], nil
}

func (w *window) fill() error {
	if dropped := int(w.keep - w.base); dropped > 0 {
		w.text, w.read, w.base = w.text[:copy(w.text, w.text[dropped:])], w.read-dropped, w.keep
	}
	if len(w.text) > int(w.limit.MaxSize) {
		return w.limit.TooLarge("an XML element")
	}
	if cap(w.text)-len(w.text) < w.step/2+1 {
		w.text = slices.Grow(w.text, max(w.step, len(w.text)))
	}
	n, err := w.from.Read(w.text[len(w.text):cap(w.text)])
	if w.text = w.text[:len(w.text)+n]; n > 0 {
		return nil
	}
	return err
}

func (w *window) between(start, end int64) []byte { return w.text[start-w.base : end-w.base] }
