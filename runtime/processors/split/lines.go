package split

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

const scanBufferBytes = 64 << 10

// lineScanner yields lines with their endings.
type lineScanner struct{ *bufio.Scanner }

func newLineScanner(f *component.FlowFile) *lineScanner {
	scanner := bufio.NewScanner(transform.NewReader(f.Content.Open(), unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, min(f.Size()+1, scanBufferBytes)), record.MaxRecordBytes)
	scanner.Split(cutLine)
	return &lineScanner{scanner}
}

func (s *lineScanner) Err() error {
	if errors.Is(s.Scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than the limit of %d MiB", record.MaxRecordBytes>>20)
	}
	return s.Scanner.Err()
}

func cutLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n") + 1
	switch {
	case end == 0 && atEOF && len(data) > 0:
		end = len(data)
	case end == 0, end == len(data) && data[end-1] == '\r' && !atEOF:
		return 0, nil, nil
	case end < len(data) && data[end-1] == '\r' && data[end] == '\n':
		end++
	}
	return end, data[:end], nil
}
