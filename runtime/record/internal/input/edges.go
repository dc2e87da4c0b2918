package input

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

// Edges is the start and the end of a document that is to be continued.
type Edges struct {
	Head []byte
	// whole is set when Head is all of the document.
	whole bool
	tail  []byte
}

// ReadEdges reads up to headBytes of a document's start, and its end. It passes over
// what lies between only if the document can seek. A nil document is empty.
func ReadEdges(document io.Reader, headBytes int) (Edges, error) {
	const tailBytes = 4 // a line ending in any encoding
	if document == nil {
		return Edges{whole: true}, nil
	}
	head, err := io.ReadAll(io.LimitReader(document, int64(headBytes)))
	edges := Edges{Head: head, whole: len(head) < headBytes, tail: head}
	if err != nil || edges.whole {
		return edges, err
	}
	if seeker, ok := document.(io.Seeker); ok {
		if _, err := seeker.Seek(-tailBytes, io.SeekEnd); err != nil {
			return edges, err
		}
	}
	for buffer := make([]byte, headBytes); ; {
		n, err := document.Read(buffer)
		edges.tail = append(bytes.Clone(edges.tail[len(edges.tail)-tailBytes:]), buffer[max(n-tailBytes, 0):n]...)
		if Ended(err) {
			return edges, nil
		} else if err != nil {
			return edges, err
		}
	}
}

// NeedsLineEnding reports whether the document stops in the middle of a line.
func (e Edges) NeedsLineEnding(charset Charset) bool {
	for _, ending := range []string{"\n", "\r"} {
		if encoded, err := charset.Append(nil, []byte(ending)); err == nil && bytes.HasSuffix(e.tail, encoded) {
			return false
		}
	}
	return len(e.Head) > 0
}

// Open starts in on the head. It reports whether the document is in the given encoding,
// which a byte order mark may contradict.
func (e Edges) Open(in *Input, charset Charset) bool {
	in.Open(bytes.NewReader(e.Head), charset)
	if !e.whole {
		in.err = ErrWindowEnd
	}
	if mark, err := charset.Append(nil, []byte(ByteOrderMark)); err == nil && bytes.HasPrefix(e.Head, mark) {
		return true
	}
	_, first := utf8.DecodeRune(in.Rest())
	encoded, err := charset.Append(nil, in.Rest()[:first])
	return err == nil && bytes.HasPrefix(e.Head, encoded)
}

// RefuseExisting is for a format that cannot be continued: it fails unless the document is empty.
func RefuseExisting(document io.Reader, what string) error {
	edges, err := ReadEdges(document, 8)
	if err == nil && len(edges.Head) > 0 {
		return errors.New(what + " cannot be appended to")
	}
	return err
}
