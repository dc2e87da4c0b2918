// Package input holds what the readers of text formats share: a bounded window on a
// FlowFile's text in UTF-8, and the gathering of records into batches.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/weir/weir/runtime/record"
)

const bufferBytes = 256 << 10

var (
	// ErrTooLong refuses a record of more than record.MaxRecordBytes.
	ErrTooLong = fmt.Errorf("the record is longer than the limit of %d MiB", record.MaxRecordBytes>>20)
	// ErrWindowEnd ends a Window that stops short of the end of the text.
	ErrWindowEnd = errors.New("the end of the window")
)

// Ended reports whether err is the proper end of a text. An error that only wraps
// io.EOF is a source that broke off.
func Ended(err error) bool { return err == io.EOF } //nolint:errorlint // see above

// Input is the unread part of a text. Offsets count from its start.
type Input struct {
	source   io.Reader
	err      error // why no more will come
	buffer   []byte
	position int
	line     int

	// lossy is set when a decoder stands before the buffer, which turns invalid text into U+FFFD.
	lossy bool
	// dropped counts the bytes before the buffer, and seen those up to the end of the last Ahead.
	dropped, seen int64
}

// Open starts on a text, with the buffer that the Input had before.
func (in *Input) Open(source io.Reader, charset Charset) {
	if in.buffer == nil {
		in.buffer = make([]byte, 0, bufferBytes)
	}
	*in = Input{source: source, buffer: in.buffer[:0], line: 1}
	in.fill()
	in.decode(charset)
}

// Close lets go of the source. It reports whether the buffer is still of the usual
// size, and so whether what was sized by this text is worth keeping for the next.
func (in *Input) Close() (reusable bool) {
	in.source, in.err = nil, nil
	return cap(in.buffer) == bufferBytes
}

// Rest returns the unread bytes that are at hand. LineEnd and More may move them.
func (in *Input) Rest() []byte { return in.buffer[in.position:] }

// Line returns the line on which Rest starts.
func (in *Input) Line() int { return in.line }

// Advance passes over n bytes that hold the given number of line endings.
func (in *Input) Advance(n, lines int) {
	in.position += n
	in.line += lines
}

// More lengthens Rest, by a factor where it is long already, or says why it cannot.
func (in *Input) More() error {
	had := len(in.Rest())
	if in.err != nil {
		return in.err
	}
	if had > record.MaxRecordBytes+len("\r\n") {
		return ErrTooLong
	}
	if had > cap(in.buffer)/2 {
		in.moveTo(make([]byte, 0, min(2*cap(in.buffer), record.MaxRecordBytes+bufferBytes)))
	} else {
		in.moveTo(in.buffer[:0])
	}
	if in.fill(); len(in.Rest()) == had {
		return in.err
	}
	return nil
}

func (in *Input) moveTo(buffer []byte) {
	in.dropped += int64(in.position)
	buffer = append(buffer, in.Rest()...)
	in.buffer, in.position = buffer, 0
}

// fill reads until the buffer is full, so that results do not depend on how the source cuts its reads.
func (in *Input) fill() {
	start := len(in.buffer)
	for in.err == nil && len(in.buffer) < cap(in.buffer) {
		var n int
		n, in.err = in.source.Read(in.buffer[len(in.buffer):cap(in.buffer)])
		in.buffer = in.buffer[:len(in.buffer)+n]
	}
	if in.lossy {
		in.stopAtReplacement(start)
	}
}

// LineEnd finds where the line that starts at from ends, and where the next one starts.
// LF, CRLF and CR all end a line. After the last line it returns io.EOF.
func (in *Input) LineEnd(from int) (end, next int, err error) {
	// Short steps keep a text without any LF from being searched to its end for each line.
	const step = 1024
	for end = from; end <= record.MaxRecordBytes; {
		rest := in.Rest()
		part := rest[end:min(end+step, len(rest))]
		if i := bytes.IndexByte(part, '\n'); i >= 0 {
			part = part[:i]
		}
		if i := bytes.IndexByte(part, '\r'); i >= 0 {
			part = part[:i]
		}
		end += len(part)
		switch {
		case end > record.MaxRecordBytes || len(part) == step:
		case end < len(rest) && rest[end] == '\n':
			return end, end + 1, nil
		case end+1 < len(rest) && rest[end+1] == '\n':
			return end, end + 2, nil
		case end+1 < len(rest):
			return end, end + 1, nil
		default: // the line, or the LF of its CRLF, may go on
			if err = in.More(); Ended(err) && from < len(rest) {
				return end, len(rest), nil
			} else if err != nil {
				return 0, 0, err
			}
		}
	}
	return 0, 0, ErrTooLong
}

// CountLines counts the line endings in text.
func CountLines(text []byte) int {
	lines := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		lines += returns - bytes.Count(text, []byte("\r\n"))
	}
	return lines
}

// Window returns an Input of its own over Rest, which reads no further.
func (in *Input) Window() Input {
	window := Input{buffer: in.Rest(), line: in.line, err: ErrWindowEnd}
	if Ended(in.err) {
		window.err = io.EOF
	}
	return window
}

// Ahead returns a Window of size bytes, and leaves earlier results of Rest valid.
// To keep the work linear, it declines if half of them have been handed out before.
func (in *Input) Ahead(size int) (window Input, ok bool) {
	at := in.dropped + int64(in.position)
	if at+int64(size/2) <= in.seen {
		return window, false
	}
	in.seen = at + int64(size)
	if len(in.Rest()) < size && in.err == nil {
		in.moveTo(make([]byte, 0, size))
		in.fill()
	}
	if window = in.Window(); len(window.buffer) > size {
		window.buffer, window.err = window.buffer[:size], ErrWindowEnd
	}
	return window, true
}
