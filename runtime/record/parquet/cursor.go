package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/runtime/record/internal/block"
	"github.com/weir/weir/runtime/record/internal/input"
	"github.com/weir/weir/runtime/record/internal/model"
)

const (
	// maxPageBytes bounds the decoded pages and dictionaries of all columns together.
	maxPageBytes       = 512 << 20
	maxPageHeaderBytes = 16 << 20
)

var (
	codecs = map[format.CompressionCodec]block.Codec{
		format.Uncompressed: block.None, format.Snappy: block.Snappy, format.Gzip: block.Gzip,
		format.Zstd: block.Zstd, format.Brotli: block.Brotli, format.Lz4Raw: block.LZ4,
	}

	errPagesTooLarge = fmt.Errorf("one page of each column is past the limit of %d MiB; write the file with smaller pages or row groups", maxPageBytes>>20)
	errColumnEnds    = fmt.Errorf("%w: a column has fewer values than its rows need", errDamaged)
)

// pageSource is what the cursors of one file share.
type pageSource struct {
	file             input.Sized
	packed, unpacked []byte
	// held is the sum of what the cursors hold.
	held int
}

func (s *pageSource) read(offset int64, length int) ([]byte, error) {
	if offset < 0 || length < 0 || int64(length) > s.file.Size()-offset {
		return nil, fmt.Errorf("%w: it points beyond its end", errDamaged)
	}
	s.packed = slices.Grow(s.packed[:0], length)[:length]
	_, err := io.ReadFull(io.NewSectionReader(s.file, offset, int64(length)), s.packed)
	return s.packed, err
}

// entry is one step of a column. Its value counts only at the highest definition level.
type entry struct {
	model.Scalar
	definition, repetition uint8
}

// cursor reads one column, a page at a time.
type cursor struct {
	*leaf
	source *pageSource
	codec  block.Codec
	offset int64
	// left counts the entries in the chunk's pages that are still to be read.
	left int64

	dictionary               values
	dictionarySize           int
	dictionaryHeld, pageHeld int
	page                     values
	indexes                  []int32
	indexed                  bool
	definitions, repetitions []uint8
	at, count, valueAt       int
}

func (c *cursor) start(chunk *format.ColumnChunk) error {
	meta := &chunk.MetaData
	codec, known := codecs[meta.Codec]
	switch {
	case chunk.FilePath != "" || len(chunk.EncryptedColumnMetadata) > 0:
		return errors.New("the column is encrypted or lies in another file, which is not supported")
	case !known:
		return fmt.Errorf("the Parquet codec %s is not supported", meta.Codec)
	case meta.Type != c.physical:
		return fmt.Errorf("%w: a column's type differs from the schema's", errDamaged)
	}
	c.codec, c.offset, c.left, c.at, c.count, c.dictionarySize = codec, meta.DataPageOffset, meta.NumValues, 0, 0, 0
	if meta.DictionaryPageOffset > 0 && (meta.DictionaryPageOffset < c.offset || c.offset == 0) {
		c.offset = meta.DictionaryPageOffset
	}
	return nil
}

// fill makes sure that an entry is at hand, and reports whether the chunk has one.
func (c *cursor) fill() (bool, error) {
	for c.at == c.count {
		if c.left <= 0 {
			return false, nil
		}
		if err := c.readPage(); err != nil {
			c.at, c.count, c.left = 0, 0, 0
			return false, err
		}
	}
	return true, nil
}

func (c *cursor) definition() uint8 {
	if c.maxDefinition == 0 {
		return 0
	}
	return c.definitions[c.at]
}

// next takes the entry at hand. Its bytes are valid until the next fill.
func (c *cursor) next() (e entry) {
	if e.definition = c.definition(); c.maxRepetition > 0 {
		e.repetition = c.repetitions[c.at]
	}
	if c.at++; e.definition < c.maxDefinition {
		return e
	}
	if c.indexed {
		e.Scalar = c.dictionary.at(c.leaf, int(c.indexes[c.valueAt]))
	} else {
		e.Scalar = c.page.at(c.leaf, c.valueAt)
	}
	c.valueAt++
	return e
}

// hold accounts for the memory that a page is about to take. Buffers keep their largest size.
func (c *cursor) hold(held *int, size int) error {
	if size > *held {
		c.source.held, *held = c.source.held+size-*held, size
	}
	if c.source.held > maxPageBytes {
		return errPagesTooLarge
	}
	return nil
}

func (c *cursor) readHeader() (h format.PageHeader, err error) {
	left := max(c.source.file.Size()-c.offset, 0)
	for size := int64(256); ; size *= 16 {
		data, err := c.source.read(c.offset, int(min(size, left)))
		if err != nil {
			return h, err
		}
		length, err := unmarshal(data, &h)
		if !errors.Is(err, errThriftEnd) || size >= min(left, maxPageHeaderBytes) {
			c.offset += int64(length)
			return h, err
		}
	}
}

func (c *cursor) readPage() error {
	h, err := c.readHeader()
	if err != nil {
		return err
	}
	v1, v2, dictionary := &h.DataPageHeader.V, &h.DataPageHeaderV2.V, &h.DictionaryPageHeader.V
	count, held := int(v1.NumValues), &c.pageHeld
	switch h.Type {
	case format.DataPageV2:
		count = int(v2.NumValues)
	case format.DictionaryPage:
		count, held = int(dictionary.NumValues), &c.dictionaryHeld
	}
	if count < 0 || h.UncompressedPageSize < 0 {
		return errDamaged
	}
	const bytesPerEntry = 10 // two levels and a value
	size := int(max(h.UncompressedPageSize, h.CompressedPageSize)) + count*bytesPerEntry
	if err := c.hold(held, size); err != nil {
		return err
	}
	data, err := c.source.read(c.offset, int(h.CompressedPageSize))
	if err != nil {
		return err
	}
	if c.offset += int64(len(data)); h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(data) {
		return fmt.Errorf("%w: a page's checksum is wrong", errDamaged)
	}
	var present int
	how := v1.Encoding
	switch h.Type {
	case format.DictionaryPage:
		if data, err = c.decompress(data, int(h.UncompressedPageSize)); err != nil {
			return err
		}
		c.dictionarySize = count
		return c.dictionary.decode(c.leaf, format.Plain, data, count)
	case format.DataPage:
		data, present, err = c.readLevelsV1(v1, data, int(h.UncompressedPageSize))
	case format.DataPageV2:
		how = v2.Encoding
		data, present, err = c.readLevelsV2(v2, data, int(h.UncompressedPageSize))
	default:
		return nil
	}
	c.at, c.valueAt, c.count, c.left = 0, 0, count, c.left-int64(count)
	if err != nil || present == 0 {
		return err
	}
	if c.indexed = how == format.RLEDictionary || how == format.PlainDictionary; c.indexed { //nolint:staticcheck // older files have it
		return c.readIndexes(data, present)
	}
	data, growth, err := checkValues(how, data, present)
	if err == nil {
		err = c.hold(held, size+growth)
	}
	if err != nil {
		return err
	}
	return c.page.decode(c.leaf, how, data, present)
}

func (c *cursor) decompress(data []byte, size int) ([]byte, error) {
	if c.codec == block.None || len(data) == 0 {
		return data, nil
	}
	out, err := c.codec.Decompress(c.source.unpacked, data, max(size, 0))
	if c.source.unpacked = out; err != nil {
		return nil, fmt.Errorf("%w: a page: %w", errDamaged, err)
	}
	return out, nil
}

// readLevelsV1 returns the page's encoded values and their number, as readLevelsV2 does.
func (c *cursor) readLevelsV1(h *format.DataPageHeader, data []byte, size int) (_ []byte, present int, err error) {
	if data, err = c.decompress(data, size); err != nil {
		return nil, 0, err
	}
	cut := func(highest uint8, how format.Encoding) (levels []byte) {
		switch {
		case highest == 0:
		case how != format.RLE:
			err = fmt.Errorf("the Parquet encoding %s is not supported for levels", how)
		case len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4):
			err = errFewValues
		default:
			end := 4 + int(binary.LittleEndian.Uint32(data))
			levels, data = data[4:end], data[end:]
		}
		return levels
	}
	repetitions, definitions := cut(c.maxRepetition, h.RepetitionLevelEncoding), cut(c.maxDefinition, h.DefinitionLevelEncoding)
	if err == nil {
		present, err = c.readLevels(repetitions, definitions, int(h.NumValues))
	}
	return data, present, err
}

func (c *cursor) readLevelsV2(h *format.DataPageHeaderV2, data []byte, size int) (_ []byte, present int, err error) {
	middle := int(h.RepetitionLevelsByteLength)
	end := middle + int(h.DefinitionLevelsByteLength)
	if middle < 0 || end < middle || end > len(data) {
		return nil, 0, errFewValues
	}
	present, err = c.readLevels(data[:middle], data[middle:end], int(h.NumValues))
	if data = data[end:]; err == nil && (!h.IsCompressed.Valid || h.IsCompressed.V) {
		data, err = c.decompress(data, size-end)
	}
	return data, present, err
}

func (c *cursor) readLevels(repetitions, definitions []byte, count int) (present int, err error) {
	if c.repetitions, err = decodeLevels(c.repetitions, repetitions, c.maxRepetition, count); err != nil {
		return 0, err
	}
	c.definitions, err = decodeLevels(c.definitions, definitions, c.maxDefinition, count)
	present = count
	for _, level := range c.definitions {
		if level < c.maxDefinition {
			present--
		}
	}
	return present, err
}

func decodeLevels(dst, data []byte, highest uint8, count int) ([]byte, error) {
	if highest == 0 || count == 0 {
		return dst[:0], nil
	}
	e := rle.Encoding{BitWidth: bits.Len8(highest)}
	data, err := cutRuns(data, e.BitWidth, count)
	if err == nil {
		dst, err = e.DecodeLevels(dst, data)
	}
	if err != nil || len(dst) < count || slices.Max(dst[:count]) > highest {
		return nil, fmt.Errorf("%w: a page's levels are malformed", errDamaged)
	}
	return dst[:count], nil
}

func (c *cursor) readIndexes(data []byte, count int) error {
	if len(data) == 0 || data[0] > 32 {
		return errFewValues
	}
	runs, err := cutRuns(data[1:], int(data[0]), count)
	if err == nil {
		c.indexes, err = (&rle.Encoding{BitWidth: int(data[0])}).DecodeInt32(c.indexes, runs)
	}
	if err != nil || len(c.indexes) < count || slices.Min(c.indexes[:count]) < 0 || int(slices.Max(c.indexes[:count])) >= c.dictionarySize {
		return fmt.Errorf("%w: a page points outside its dictionary", errDamaged)
	}
	return nil
}
