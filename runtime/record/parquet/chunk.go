package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/runtime/record/internal/block"
	"github.com/weir/weir/runtime/record/internal/model"
)

const (
	pageBytes   = 256 << 10
	pageEntries = 20000
	// A column with more different values than this goes on without its dictionary.
	maxDictionaryValues, maxDictionaryBytes = 1 << 12, 256 << 10
)

// pageWriter is what the chunks of one file share.
type pageWriter struct {
	codec              block.Codec
	body, runs, packed []byte
}

// append adds a page, and returns its length before compression.
func (w *pageWriter) append(dst []byte, h *format.PageHeader, body []byte) (_ []byte, unpacked int64) {
	w.packed = w.codec.Append(w.packed[:0], body)
	h.UncompressedPageSize, h.CompressedPageSize, h.CRC = int32(len(body)), int32(len(w.packed)), int32(crc32.ChecksumIEEE(w.packed))
	start := len(dst)
	dst = appendThrift(dst, h)
	return append(dst, w.packed...), int64(len(dst) - start + len(body))
}

func (w *pageWriter) addLevels(levels []uint8, highest uint8) {
	if highest > 0 {
		w.runs, _ = (&rle.Encoding{BitWidth: bits.Len8(highest)}).EncodeLevels(w.runs, levels) // they fit the width
		w.body = appendSized(w.body, w.runs)
	}
}

func appendSized(dst, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(data))), data...)
}

// chunk writes one column of a row group.
type chunk struct {
	*leaf
	pages                    []byte
	unpacked, entries, nulls int64
	bounds                   bounds

	// The open page has its values in indexes while the dictionary takes them, and then in plain.
	definitions, repetitions []uint8
	indexes                  []int32
	plain                    []byte
	bools                    int

	dictionary []byte
	positions  map[string]int32
	outgrown   bool
}

// add returns by how many bytes the chunk has grown.
func (c *chunk) add(e *entry, w *pageWriter) int {
	before := c.size()
	if e.repetition == 0 {
		full := !c.outgrown && (len(c.positions) > maxDictionaryValues || len(c.dictionary) > maxDictionaryBytes)
		if full || len(c.plain) >= pageBytes || len(c.definitions) >= pageEntries {
			c.endPage(w)
			c.outgrown = c.outgrown || full
		}
	}
	c.definitions, c.repetitions = append(c.definitions, e.definition), append(c.repetitions, e.repetition)
	if e.definition < c.maxDefinition {
		c.nulls++
	} else {
		c.addValue(&e.Scalar)
	}
	return c.size() - before
}

func (c *chunk) size() int {
	const positionBytes = 48
	return len(c.pages) + 2*len(c.definitions) + 4*len(c.indexes) + len(c.plain) + 2*len(c.dictionary) + positionBytes*len(c.positions)
}

func (c *chunk) addValue(s *model.Scalar) {
	switch {
	case c.physical == format.Boolean:
		if c.bools%8 == 0 {
			c.plain = append(c.plain, 0)
		}
		c.plain[c.bools/8] |= byte(s.Int) << (c.bools % 8)
		c.bools++
	case c.physical != format.ByteArray || c.outgrown:
		c.plain = c.appendPlain(c.plain, s)
	default:
		position, known := c.positions[string(s.Bytes)]
		if !known {
			if c.positions == nil {
				c.positions = map[string]int32{}
			}
			position, c.dictionary = int32(len(c.positions)), appendSized(c.dictionary, s.Bytes)
			c.positions[string(s.Bytes)] = position
		}
		if c.indexes = append(c.indexes, position); known {
			return
		}
	}
	c.bounds.add(c.leaf, s)
}

func (l *leaf) appendPlain(dst []byte, s *model.Scalar) []byte {
	switch l.physical {
	case format.Boolean:
		return append(dst, byte(s.Int))
	case format.Int32:
		return binary.LittleEndian.AppendUint32(dst, uint32(s.Int))
	case format.Int64:
		return binary.LittleEndian.AppendUint64(dst, uint64(s.Int))
	case format.Float:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(s.Float)))
	case format.Double:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(s.Float))
	case format.ByteArray:
		return appendSized(dst, s.Bytes)
	}
	return append(dst, s.Bytes...)
}

func (c *chunk) endPage(w *pageWriter) {
	header := format.DataPageHeader{
		NumValues: int32(len(c.definitions)), Encoding: format.Plain,
		DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	}
	for _, level := range c.definitions {
		if level < c.maxDefinition {
			header.Statistics.NullCount++
		}
	}
	w.body = w.body[:0]
	w.addLevels(c.repetitions, c.maxRepetition)
	w.addLevels(c.definitions, c.maxDefinition)
	if len(c.indexes) > 0 {
		width := max(bits.Len(uint(len(c.positions)-1)), 1)
		w.runs, _ = (&rle.Encoding{BitWidth: width}).EncodeInt32(w.runs, c.indexes) // they fit the width
		header.Encoding, w.body = format.RLEDictionary, append(append(w.body, byte(width)), w.runs...)
	}
	w.body = append(w.body, c.plain...)
	var unpacked int64
	c.pages, unpacked = w.append(c.pages, &format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, w.body)
	c.unpacked, c.entries = c.unpacked+unpacked, c.entries+int64(header.NumValues)
	c.definitions, c.repetitions, c.indexes, c.plain, c.bools = c.definitions[:0], c.repetitions[:0], c.indexes[:0], c.plain[:0], 0
}

// finish appends the chunk and empties it. Origin is where dst starts in the file.
func (c *chunk) finish(dst []byte, origin int64, w *pageWriter) ([]byte, format.ColumnMetaData) {
	c.endPage(w)
	start := len(dst)
	meta := format.ColumnMetaData{
		Type: c.physical, Encoding: []format.Encoding{format.Plain, format.RLE}, PathInSchema: c.path,
		NumValues: c.entries, Statistics: c.bounds.statistics(c.leaf),
	}
	for known, codec := range codecs {
		if codec == w.codec {
			meta.Codec = known
		}
	}
	if len(c.positions) > 0 {
		header := format.DictionaryPageHeader{NumValues: int32(len(c.positions)), Encoding: format.Plain}
		meta.Encoding, meta.DictionaryPageOffset = append(meta.Encoding, format.RLEDictionary), origin+int64(start)
		dst, meta.TotalUncompressedSize = w.append(dst, &format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, c.dictionary)
	}
	meta.DataPageOffset, meta.Statistics.NullCount = origin+int64(len(dst)), c.nulls
	dst = append(dst, c.pages...)
	meta.TotalUncompressedSize += c.unpacked
	meta.TotalCompressedSize = int64(len(dst) - start)
	*c = chunk{leaf: c.leaf, definitions: c.definitions, repetitions: c.repetitions, indexes: c.indexes, plain: c.plain}
	return dst, meta
}
