package input

import (
	"bytes"
	"fmt"
	"io"
)

// maxUnseekableBytes bounds a source that has to be held in memory. A FlowFile's content never has to.
const maxUnseekableBytes = 256 << 20

// Sized is a source that can be read at any offset.
type Sized interface {
	io.ReaderAt
	Size() int64
}

// RandomAccess returns source as a Sized.
func RandomAccess(source io.Reader) (Sized, error) {
	if sized, ok := source.(Sized); ok {
		return sized, nil
	}
	data, err := io.ReadAll(io.LimitReader(source, maxUnseekableBytes+1))
	if len(data) > maxUnseekableBytes {
		err = fmt.Errorf("the format needs random access, and the stream is longer than the limit of %d MiB", maxUnseekableBytes>>20)
	}
	return bytes.NewReader(data), err
}
