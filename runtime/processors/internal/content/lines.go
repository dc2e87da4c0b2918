package content

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/weir/weir/runtime/record"
)

// Lines yields lines with their endings: LF, CRLF or CR.
type Lines struct {
	*bufio.Scanner
	// searched is how much of the present line holds no ending, so that a long line is read once.
	searched int
}

// NewLines scans a text of about the given size.
func NewLines(text io.Reader, size int64) *Lines {
	lines := &Lines{Scanner: bufio.NewScanner(text)}
	lines.Buffer(make([]byte, BufferSize(size)), record.MaxRecordBytes)
	lines.Split(lines.cut)
	return lines
}

// Err says why the scan stopped early.
func (s *Lines) Err() error {
	if errors.Is(s.Scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than the limit of %d MiB", record.MaxRecordBytes>>20)
	}
	return s.Scanner.Err()
}

// CutEnding parts a line from its ending.
func CutEnding(line []byte) (text, ending []byte) {
	text = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	return text, line[len(text):]
}

func (s *Lines) cut(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := min(firstEnding(data, s.searched)+1, len(data))
	switch {
	case end == 0:
		return 0, nil, nil
	case end == len(data) && data[end-1] != '\n' && !atEOF:
		s.searched = end - 1
		return 0, nil, nil
	case end < len(data) && data[end-1] == '\r' && data[end] == '\n':
		end++
	}
	s.searched = 0
	return end, data[:end], nil
}

// firstEnding returns the offset of the next CR or LF, or else the length. Short steps
// keep a text without any LF from being searched to its end for each line.
func firstEnding(data []byte, from int) int {
	const step = 512
	for ; from < len(data); from += step {
		part := data[from:min(from+step, len(data))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return from + cr
		} else if lf >= 0 {
			return from + lf
		}
	}
	return len(data)
}
