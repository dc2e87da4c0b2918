package avro

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record/internal/block"
	"github.com/weir/weir/runtime/record/internal/input"
)

const (
	magic       = "Obj\x01"
	markerBytes = 16
	// maxBlockBytes holds before and after decompression.
	maxBlockBytes  = 64 << 20
	maxHeaderBytes = 4 << 20
)

var (
	codecNames = map[block.Codec]string{
		block.None: "null", block.Deflate: "deflate", block.Snappy: "snappy", block.Zstd: "zstandard", block.Bzip2: "bzip2",
	}

	errCutShort      = errors.New("the Avro data is cut short")
	errDamaged       = errors.New("the Avro data is damaged")
	errBlockTooLarge = fmt.Errorf("an Avro block is past the limit of %d MiB", maxBlockBytes>>20)
)

// header is the start of a container file.
type header struct {
	schema []byte
	codec  block.Codec
	marker [markerBytes]byte
}

// newHeader takes the marker from the schema and not from chance, so that a second pass writes the same bytes.
func newHeader(schema string, codec block.Codec) header {
	sum := sha256.Sum256([]byte(schema))
	return header{[]byte(schema), codec, [markerBytes]byte(sum[:])}
}

func (h *header) append(dst []byte) []byte {
	dst = binary.AppendVarint(append(dst, magic...), 2)
	dst = appendBytes(appendBytes(dst, "avro.codec"), codecNames[h.codec])
	dst = appendBytes(appendBytes(dst, "avro.schema"), h.schema)
	return append(append(dst, 0), h.marker[:]...)
}

func appendBytes[T string | []byte](dst []byte, data T) []byte {
	return append(binary.AppendVarint(dst, int64(len(data))), data...)
}

// appendBlock adds count records. Scratch is for the compressed ones.
func (h *header) appendBlock(dst []byte, count int, records []byte, scratch *[]byte) []byte {
	packed := h.codec.Append((*scratch)[:0], records)
	if h.codec == block.Snappy {
		packed = binary.BigEndian.AppendUint32(packed, crc32.ChecksumIEEE(records))
	}
	*scratch = packed
	return append(appendBytes(binary.AppendVarint(dst, int64(count)), packed), h.marker[:]...)
}

// container reads the framing of a file. Its first error sticks.
type container struct {
	header
	in               *bufio.Reader
	err              error
	packed, unpacked []byte
}

func (c *container) fail(err error) {
	if input.Ended(err) || err == io.ErrUnexpectedEOF { //nolint:errorlint // a wrapped one is the source's own
		err = errCutShort
	}
	if c.err == nil {
		c.err = err
	}
}

func (c *container) long() int64 {
	if c.err != nil {
		return 0
	}
	n, err := binary.ReadVarint(c.in)
	c.fail(err)
	return n
}

// take grows the buffer only as bytes arrive, whatever length the file claims.
func (c *container) take(buffer []byte, length int64) []byte {
	if length < 0 {
		c.fail(errDamaged)
	}
	taken := bytes.NewBuffer(buffer[:0])
	if c.err == nil {
		_, err := io.CopyN(taken, c.in, length)
		c.fail(err)
	}
	return taken.Bytes()
}

// open reads the header, or returns io.EOF if the file is empty.
func (c *container) open(source io.Reader) error {
	if c.in == nil {
		c.in = bufio.NewReader(nil)
	}
	c.in.Reset(source)
	c.header, c.err = header{codec: block.None}, nil
	switch start, err := c.in.Peek(len(magic)); {
	case err != nil && (len(start) == 0 || !input.Ended(err)):
		return err
	case start[0] == 0:
		return errors.New("it is not an Avro container file; if it is a Confluent message, set registry")
	case string(start) != magic:
		return fmt.Errorf("it is not an Avro container file: it starts with %q", start)
	}
	_, _ = c.in.Discard(len(magic)) // it has been peeked at
	c.readMetadata()
	copy(c.marker[:], c.take(nil, markerBytes))
	return c.err
}

func (c *container) readMetadata() {
	room := int64(maxHeaderBytes)
	next := func() []byte {
		length := c.long()
		if length >= room {
			c.fail(fmt.Errorf("the Avro header is past the limit of %d MiB", maxHeaderBytes>>20))
		}
		room -= length + 1
		return c.take(nil, length)
	}
	for count := c.long(); count != 0 && c.err == nil; count = c.long() {
		if count < 0 {
			count, _ = -count, c.long()
		}
		for ; count > 0 && c.err == nil; count-- {
			switch key, entry := string(next()), next(); key {
			case "avro.schema":
				c.schema = entry
			case "avro.codec":
				c.setCodec(string(entry))
			}
		}
	}
}

func (c *container) setCodec(name string) {
	for codec, known := range codecNames {
		if name == known {
			c.codec = codec
			return
		}
	}
	c.fail(fmt.Errorf("the Avro codec %s is not supported; null, deflate, snappy, zstandard and bzip2 are", value.Excerpt(name)))
}

// nextBlock returns io.EOF after the last block. The records are valid until the next call.
func (c *container) nextBlock() (count int64, records []byte, err error) {
	if _, err := c.in.Peek(1); err != nil {
		return 0, nil, err
	}
	count, length := c.long(), c.long()
	if length > maxBlockBytes {
		c.fail(errBlockTooLarge)
	} else if length < 0 {
		c.fail(errDamaged)
	}
	if c.packed = c.take(c.packed, length+markerBytes); c.err != nil {
		return 0, nil, c.err
	}
	packed, sound := bytes.CutSuffix(c.packed, c.marker[:])
	var checksum []byte
	if end := len(packed) - crc32.Size; c.codec == block.Snappy && end >= 0 {
		packed, checksum = packed[:end], packed[end:]
	}
	if !sound {
		return 0, nil, fmt.Errorf("%w: a block does not end in the file's marker", errDamaged)
	}
	records, err = c.codec.Decompress(c.unpacked, packed, maxBlockBytes)
	if c.codec != block.None {
		c.unpacked = records
	}
	// Only a record without any data takes no byte, and a count alone must not make billions of them.
	const maxEmptyRecords = 1 << 16
	switch {
	case errors.Is(err, block.ErrTooLarge):
		err = errBlockTooLarge
	case err != nil:
	case checksum != nil && binary.BigEndian.Uint32(checksum) != crc32.ChecksumIEEE(records):
		err = fmt.Errorf("%w: a block's checksum is wrong", errDamaged)
	case count < 0 || count > int64(max(len(records), maxEmptyRecords)):
		err = fmt.Errorf("%w: a block of %d bytes claims %d records", errDamaged, len(records), count)
	}
	return count, records, err
}

// checkEnd fails unless the opened source ends in its marker, as a whole file does.
func (c *container) checkEnd(source io.Reader) error {
	if sized, ok := source.(input.Sized); ok {
		c.in.Reset(io.NewSectionReader(sized, sized.Size()-markerBytes, markerBytes))
		if end := c.take(nil, markerBytes); !bytes.Equal(end, c.marker[:]) {
			c.fail(errCutShort)
		}
		return c.err
	}
	for {
		if _, _, err := c.nextBlock(); input.Ended(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
