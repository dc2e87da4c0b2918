package content

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/internal/charset"
)

// ByteOrderMark is U+FEFF in UTF-8.
const ByteOrderMark = charset.ByteOrderMark

// TextDoc tells users what Text does.
const TextDoc = "A byte order mark is dropped, and text that it marks as UTF-16 becomes UTF-8."

// sniffBytes is how much tells UTF-16 from other text.
const sniffBytes = 8

var (
	errUnmarkedUTF16 = errors.New("the text looks like UTF-16 without a byte order mark; pass it through convert_encoding first")
	errBadUTF16      = errors.New("the text is not valid UTF-16, although its byte order mark says so")
)

// Decoded reads f without a byte order mark, and as UTF-8 if that says UTF-16.
func Decoded(f *component.FlowFile) io.Reader {
	text, _ := decode(f)
	return text
}

// Text is Decoded for a processor that looks at characters. It refuses UTF-16 that has
// no mark, in which nothing would match.
func Text(f *component.FlowFile) io.Reader {
	text, unmarked := decode(f)
	if unmarked {
		return failed{errUnmarkedUTF16}
	}
	return text
}

func decode(f *component.FlowFile) (text io.Reader, unmarked bool) {
	raw := bufio.NewReaderSize(f.Content.Open(), sniffBytes)
	head, err := raw.Peek(sniffBytes)
	switch {
	case err != nil && !Ended(err):
		return failed{err}, false
	case isMarkedUTF16(head):
		return Strict(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), errBadUTF16), false
	case bytes.HasPrefix(head, []byte(ByteOrderMark)):
		_, _ = raw.Discard(len(ByteOrderMark)) // it has been peeked
	}
	return raw, isUnmarkedUTF16(head)
}

type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }

func isMarkedUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

// isUnmarkedUTF16 looks for ASCII text in which every other byte is zero.
func isUnmarkedUTF16(head []byte) bool {
	if len(head) < sniffBytes {
		return false
	}
	zero := 1
	if head[0] == 0 {
		zero = 0
	}
	for i := 0; i < sniffBytes; i += 2 {
		if c := head[i+1-zero]; head[i+zero] != 0 || c >= utf8.RuneSelf || c < '\t' {
			return false
		}
	}
	return true
}

// Strict ends what a decoder gives with invalid, where that has put U+FFFD for what it could not read.
func Strict(decoded io.Reader, invalid error) io.Reader {
	return transform.NewReader(decoded, strict{invalid: invalid})
}

type strict struct {
	transform.NopResetter
	invalid error
}

func (s strict) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const replacement = "\ufffd"
	n := len(src)
	if at := bytes.Index(src, []byte(replacement)); at >= 0 {
		n, err = at, s.invalid
	} else if at := bytes.LastIndexByte(src, replacement[0]); at >= 0 && n-at < len(replacement) && !atEOF {
		n, err = at, transform.ErrShortSrc
	}
	if n > len(dst) {
		n, err = len(dst), transform.ErrShortDst
	}
	return copy(dst, src[:n]), n, err
}
