// Package block compresses the blocks of Avro and the pages of Parquet. Nothing
// decompresses to more than its caller allows.
package block

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codec is a way to compress. The first five can be written.
type Codec string

// The codecs.
const (
	None    Codec = "none"
	Snappy  Codec = "snappy"
	Deflate Codec = "deflate"
	Gzip    Codec = "gzip"
	Zstd    Codec = "zstd"
	Bzip2   Codec = "bzip2"
	Brotli  Codec = "brotli"
	LZ4     Codec = "lz4"
)

// ErrTooLarge says that the data is longer than the limit.
var ErrTooLarge = errors.New("it decompresses to more than is allowed")

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// maxZstdWindow is that of zstd's highest levels.
const maxZstdWindow = 128 << 20

// The options are constant and valid, so these constructors cannot fail.
var (
	compressors = map[Codec]*sync.Pool{
		Deflate: {New: func() any { w, _ := flate.NewWriter(nil, flate.DefaultCompression); return w }},
		Gzip:    {New: func() any { return gzip.NewWriter(nil) }},
	}
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		return encoder
	})
	zstdDecoders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		return decoder
	}}
	inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

// Append compresses src. Equal input gives equal output.
func (c Codec) Append(dst, src []byte) []byte {
	switch c {
	case Snappy:
		dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
		return dst[:len(dst)+len(s2.EncodeSnappy(dst[len(dst):cap(dst)], src))]
	case Zstd:
		return zstdEncoder().EncodeAll(src, dst)
	case Deflate, Gzip:
		out, w := bytes.NewBuffer(dst), compressors[c].Get().(compressor)
		defer compressors[c].Put(w)
		w.Reset(out)
		_, _ = w.Write(src) // a Buffer takes everything
		_ = w.Close()
		return out.Bytes()
	}
	return append(dst, src...)
}

// Decompress returns at most limit bytes: in buffer's memory if they fit, and for None in src.
// LZ4 does not state a length, so it takes the whole limit.
func (c Codec) Decompress(buffer, src []byte, limit int) (out []byte, err error) {
	var stream io.Reader
	switch from := bytes.NewReader(src); c {
	case None:
		return src, nil
	case Snappy:
		if n, _ := s2.DecodedLen(src); n > limit { // Decode reports a bad length
			return nil, ErrTooLarge
		}
		out, err = s2.Decode(buffer[:cap(buffer)], src)
	case LZ4:
		out = slices.Grow(buffer[:0], limit)[:limit]
		limit, err = lz4.UncompressBlock(src, out)
		out = out[:limit]
	case Zstd:
		decoder := zstdDecoders.Get().(*zstd.Decoder)
		defer zstdDecoders.Put(decoder)
		stream, err = decoder, decoder.Reset(from)
	case Deflate:
		stream = inflaters.Get().(io.Reader)
		defer inflaters.Put(stream)
		err = stream.(flate.Resetter).Reset(from, nil)
	case Gzip:
		stream, err = gzip.NewReader(from)
	case Bzip2:
		stream = bzip2.NewReader(from)
	case Brotli:
		stream = brotli.NewReader(from)
	}
	if stream != nil && err == nil {
		gathered := bytes.NewBuffer(buffer[:0])
		if _, err = gathered.ReadFrom(io.LimitReader(stream, int64(limit)+1)); gathered.Len() > limit {
			return nil, ErrTooLarge
		}
		out = gathered.Bytes()
	}
	if err != nil {
		return nil, fmt.Errorf("the %s data is damaged: %w", c, err)
	}
	return out, nil
}
