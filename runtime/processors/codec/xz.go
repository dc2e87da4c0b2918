package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/ulikunitz/xz/lzma"
)

// checkXZ makes up for two things that the library lets pass: a stream that ends before
// its footer, and a block whose header asks for a dictionary of up to 4 GiB, which it
// would allocate. Blocks need not say how long they are, so their headers are found by
// their checksums.
func checkXZ(in io.Reader) error {
	const longestHeader = 1024
	var window, tail []byte
	return eachChunk(in, 8*longestHeader, func(chunk []byte, last bool) error {
		window = append(window[:copy(window, window[max(len(window)-longestHeader, 0):])], chunk...)
		if asksTooMuch(window) {
			return fmt.Errorf("it needs a dictionary of more than %d MiB", maxWindow>>20)
		}
		if unpadded := bytes.TrimRight(window, "\x00"); len(unpadded) >= len("YZ") {
			tail = append(tail[:0], unpadded[len(unpadded)-len("YZ"):]...)
		}
		if last && string(tail) != "YZ" {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
}

func asksTooMuch(window []byte) bool {
	const (
		lzma2 = "\x21\x01" // the filter's id and the size of its one property
		// mostBefore is a header's size, its flags and two numbers.
		mostBefore = 22
	)
	for at := 0; ; at++ {
		next := bytes.Index(window[at:], []byte(lzma2))
		if at += next; next < 0 || at+len(lzma2) == len(window) {
			return false
		}
		if size, err := lzma.DecodeDictCap(window[at+len(lzma2)]); err != nil || size <= maxWindow {
			continue
		}
		for start := max(at-mostBefore, 0); start < at; start++ {
			end := start + 4*int(window[start])
			if end > at && end+4 <= len(window) && crc32.ChecksumIEEE(window[start:end]) == binary.LittleEndian.Uint32(window[end:]) {
				return true
			}
		}
	}
}
