package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/internal/charset"
)

// ByteOrderMark is U+FEFF in UTF-8.
const ByteOrderMark = charset.ByteOrderMark

// ErrEncoding stops a text that its decoder could not read.
var ErrEncoding = errors.New("the text is not valid in its encoding")

// EncodingRemedy is the advice for either error, from a format that has the property.
const EncodingRemedy = `set encoding to the one that the file was saved in, such as "windows-1252"`

// ErrNotUTF8 fails a record in a text that was taken for UTF-8.
var ErrNotUTF8 = errors.New("the text is not valid UTF-8; " + EncodingRemedy)

// Charset is a character encoding. The zero Charset is UTF-8.
type Charset struct {
	encoding encoding.Encoding
	wide     bool
}

// LookUpCharset finds an encoding by its IANA name.
func LookUpCharset(name string) (Charset, error) {
	found, err := charset.Find(name)
	if err == nil && charset.IsEitherUTF16(found) {
		found, err = charset.Find(charset.UTF16Of(nil)) // a byte order mark overrules this
	}
	if err != nil {
		return Charset{}, err
	}
	if found == unicode.UTF8 {
		return Charset{}, nil
	}
	official, _ := ianaindex.IANA.Name(found) // the index has just given it
	return Charset{found, strings.HasPrefix(official, "UTF-16")}, nil
}

// IsUTF8 reports whether text needs no conversion.
func (c Charset) IsUTF8() bool { return c.encoding == nil }

// IsUTF16 reports whether other programs need a byte order mark to read the text.
func (c Charset) IsUTF16() bool { return c.wide }

// Append converts UTF-8 text. A character that the encoding lacks is an error.
func (c Charset) Append(dst, text []byte) ([]byte, error) {
	if c.IsUTF8() {
		return append(dst, text...), nil
	}
	out, n, err := transform.Append(c.encoding.NewEncoder(), dst, text)
	if err != nil {
		return dst, fmt.Errorf("the encoding has no character for the start of %s", value.Excerpt(string(text[n:])))
	}
	return out, nil
}

// decode puts a decoder between the source and the freshly filled buffer, unless the text is UTF-8.
func (in *Input) decode(from Charset) {
	const leastOfUTF16Mark = 0xFE
	if bytes.HasPrefix(in.buffer, []byte(ByteOrderMark)) {
		in.position = len(ByteOrderMark)
		return
	}
	fallback := transform.Transformer(transform.Nop)
	if !from.IsUTF8() {
		fallback = from.encoding.NewDecoder()
	} else if len(in.buffer) == 0 || in.buffer[0] < leastOfUTF16Mark {
		return
	}
	raw := io.Reader(bytes.NewReader(bytes.Clone(in.buffer)))
	if in.err == nil {
		raw = io.MultiReader(raw, in.source)
	} else if !Ended(in.err) {
		in.buffer = in.buffer[:0]
		return
	}
	in.source = transform.NewReader(raw, unicode.BOMOverride(fallback))
	in.buffer, in.err, in.lossy = in.buffer[:0], nil, true
	in.fill()
}

// stopAtReplacement ends the text where a decoder has given up on what it read, at start or later.
func (in *Input) stopAtReplacement(start int) {
	const replacement = "\ufffd"
	start = max(start-len(replacement)+1, in.position)
	if i := bytes.Index(in.buffer[start:], []byte(replacement)); i >= 0 {
		in.buffer = in.buffer[:start+i]
		in.err = AtLine(in.line+CountLines(in.Rest()), ErrEncoding)
	}
}
