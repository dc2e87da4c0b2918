package codec

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/content"
)

// maxWindow bounds the memory that a header can ask for. It is the zstd command's own
// limit, and twice what xz -9 needs.
const maxWindow = 128 << 20

// The levels of compression.
const (
	fastest = iota
	balanced
	smallest
)

// compression is one format.
type compression struct {
	name, mimeType string
	// extensions starts with the one that is written. tarExtension stands for .tar and that.
	extensions   []string
	tarExtension string
	// magics are how its content may start.
	magics []string
	// newWriter is nil for a format that is only read. A writer with a Reset is used again.
	newWriter func(to io.Writer, level int, size int64) (io.WriteCloser, error)
	// open reads from in, with a reader that it returned before if there is one.
	open func(in *bufio.Reader, old any) (io.Reader, error)
	// check looks at the content before it is opened.
	check func(io.Reader) error

	readers sync.Pool
}

var compressions = []*compression{
	{
		name: "gzip", mimeType: "application/gzip", extensions: []string{".gz", ".gzip"}, tarExtension: ".tgz", magics: []string{"\x1f\x8b"},
		newWriter: func(to io.Writer, level int, _ int64) (io.WriteCloser, error) {
			return gzip.NewWriterLevel(to, flateLevels[level])
		},
		open: func(in *bufio.Reader, old any) (io.Reader, error) {
			if r, ok := old.(*gzip.Reader); ok {
				return r, r.Reset(in)
			}
			return gzip.NewReader(in)
		},
	},
	{
		name: "zstd", mimeType: "application/zstd", extensions: []string{".zst", ".zstd"}, tarExtension: ".tzst",
		magics: []string{"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}, // the second is a frame to skip, as pzstd writes
		newWriter: func(to io.Writer, level int, _ int64) (io.WriteCloser, error) {
			levels := []zstd.EncoderLevel{zstd.SpeedFastest, zstd.SpeedDefault, zstd.SpeedBestCompression}
			return zstd.NewWriter(to, zstd.WithEncoderLevel(levels[level]), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
		},
		open: func(in *bufio.Reader, old any) (io.Reader, error) {
			if r, ok := old.(*zstd.Decoder); ok {
				return r, r.Reset(in)
			}
			return zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
		},
	},
	{
		name: "bzip2", mimeType: "application/x-bzip2", extensions: []string{".bz2"}, tarExtension: ".tbz2",
		magics: []string{"BZh1", "BZh2", "BZh3", "BZh4", "BZh5", "BZh6", "BZh7", "BZh8", "BZh9"},
		open:   func(in *bufio.Reader, _ any) (io.Reader, error) { return bzip2.NewReader(in), nil },
	},
	{
		name: "xz", mimeType: "application/x-xz", extensions: []string{".xz"}, tarExtension: ".txz", magics: []string{"\xfd7zXZ\x00"},
		newWriter: func(to io.Writer, level int, size int64) (io.WriteCloser, error) {
			// It cannot be used again, so its tables are no larger than the content needs.
			return xz.WriterConfig{DictCap: int(min(size+64<<10, []int64{256 << 10, 2 << 20, 16 << 20}[level]))}.NewWriter(to)
		},
		// The dictionary grows from DictCap to what the header says.
		open: func(in *bufio.Reader, _ any) (io.Reader, error) {
			return xz.ReaderConfig{DictCap: 4 << 10}.NewReader(in)
		},
		check: checkXZ,
	},
	{
		name: "lz4", mimeType: "application/x-lz4", extensions: []string{".lz4"}, magics: []string{"\x04\x22\x4d\x18"},
		newWriter: func(to io.Writer, level int, _ int64) (io.WriteCloser, error) {
			w := lz4.NewWriter(to)
			levels := []lz4.CompressionLevel{lz4.Fast, lz4.Fast, lz4.Level9}
			return w, w.Apply(lz4.CompressionLevelOption(levels[level]), lz4.BlockSizeOption(lz4.Block256Kb))
		},
		open: func(in *bufio.Reader, _ any) (io.Reader, error) { return lz4.NewReader(in), nil },
	},
	{
		name: "snappy", mimeType: "application/x-snappy-framed", extensions: []string{".sz", ".snappy"}, magics: []string{snappyHeader},
		newWriter: func(to io.Writer, level int, _ int64) (io.WriteCloser, error) {
			options := [][]s2.WriterOption{nil, nil, {s2.WriterBestCompression()}}[level]
			return s2.NewWriter(to, append(options, s2.WriterSnappyCompat(), s2.WriterConcurrency(1))...), nil
		},
		open: func(in *bufio.Reader, old any) (io.Reader, error) {
			if r, ok := old.(*s2.Reader); ok {
				r.Reset(in)
				return r, nil
			}
			return s2.NewReader(in, s2.ReaderAllocBlock(64<<10)), nil
		},
	},
	{
		name: "zlib", mimeType: "application/zlib", extensions: []string{".zz", ".zlib"},
		magics: []string{"\x78\x01", "\x78\x9c", "\x78\xda"}, // not that of the middle levels, "x^", with which text may start
		newWriter: func(to io.Writer, level int, _ int64) (io.WriteCloser, error) {
			return zlib.NewWriterLevel(to, flateLevels[level])
		},
		open: func(in *bufio.Reader, old any) (io.Reader, error) {
			if r, ok := old.(zlib.Resetter); ok {
				return old.(io.Reader), r.Reset(in, nil)
			}
			return zlib.NewReader(in)
		},
	},
}

const snappyHeader = "\xff\x06\x00\x00sNaPpY"

var flateLevels = []int{gzip.BestSpeed, gzip.DefaultCompression, gzip.BestCompression}

// compressionOf returns the format that content with this start has, or nil.
func compressionOf(head []byte) *compression {
	for _, c := range compressions {
		for _, magic := range c.magics {
			if bytes.HasPrefix(head, []byte(magic)) {
				return c
			}
		}
	}
	return nil
}

// read lets use read all of f, decompressed.
func (c *compression) read(f *component.FlowFile, use func(io.Reader) error) error {
	if f.Size() == 0 {
		return c.explain(io.ErrUnexpectedEOF)
	}
	if c.check != nil {
		if err := c.check(f.Content.Open()); err != nil {
			return c.explain(err)
		}
	}
	in := bufio.NewReaderSize(f.Content.Open(), content.BufferSize(f.Size()))
	r, err := c.open(in, c.readers.Get())
	if err != nil {
		return c.explain(err)
	}
	if err := use(explained{r, c}); err != nil {
		return err
	}
	if _, err := in.ReadByte(); err == nil {
		return c.explain(errors.New("more bytes follow its end"))
	}
	in.Reset(nil) // so that the pool keeps no content alive
	c.readers.Put(r)
	return nil
}

func (c *compression) explain(err error) error {
	if content.Ended(err) {
		err = errors.New("it is cut short")
	}
	return fmt.Errorf("the content cannot be read as %s: %w", c.name, err)
}

// explained tells a decompressor's errors from those of whoever reads it.
type explained struct {
	from io.Reader
	*compression
}

func (e explained) Read(p []byte) (int, error) {
	n, err := e.from.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped io.EOF is a stream that broke off
		err = e.explain(err)
	}
	return n, err
}
