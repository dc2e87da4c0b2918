package split

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

const scanBufferBytes = 64 << 10

// lineScanner yields lines with their endings.
type lineScanner struct {
	*bufio.Scanner
	// searched is how much of the present line holds no ending, so that a long line is read once.
	searched int
	// decoded says that the text was UTF-16, whose decoder marks what it cannot read as U+FFFD.
	decoded bool
}

func newLineScanner(f *component.FlowFile) *lineScanner {
	raw := bufio.NewReaderSize(f.Content.Open(), 0)
	mark, _ := raw.Peek(2) // the scanner meets any error again
	scanner := bufio.NewScanner(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, min(f.Size()+1, scanBufferBytes)), record.MaxRecordBytes)
	lines := &lineScanner{Scanner: scanner, decoded: string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff"}
	scanner.Split(lines.cut)
	return lines
}

func (s *lineScanner) Err() error {
	if errors.Is(s.Scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than the limit of %d MiB", record.MaxRecordBytes>>20)
	}
	return s.Scanner.Err()
}

func (s *lineScanner) cut(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := len(data)
	if at := bytes.IndexAny(data[s.searched:], "\r\n"); at >= 0 {
		end = s.searched + at + 1
	}
	switch {
	case end == 0:
		return 0, nil, nil
	case end == len(data) && data[end-1] != '\n' && !atEOF:
		s.searched = end - 1
		return 0, nil, nil
	case end < len(data) && data[end-1] == '\r' && data[end] == '\n':
		end++
	}
	if s.decoded && bytes.ContainsRune(data[:end], utf8.RuneError) {
		return 0, nil, errors.New("the text is not valid UTF-16, although its byte order mark says so")
	}
	s.searched = 0
	return end, data[:end], nil
}
