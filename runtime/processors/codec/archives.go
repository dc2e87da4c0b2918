package codec

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/charmap"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/content"
)

const (
	tarBlock = 512
	// zipBzip2 is the number of a method of compression.
	zipBzip2 = 12
)

// entry is one member of an archive.
type entry struct {
	name     string
	mode     fs.FileMode
	modified time.Time
	size     int64
	open     func() (io.ReadCloser, error)
}

func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

// isTar goes by the mark of every variant since 1988, or else by a header that can be read.
func isTar(head []byte) bool {
	const markAt = 257
	if len(head) < tarBlock {
		return false
	}
	_, err := tar.NewReader(bytes.NewReader(head)).Next()
	return bytes.HasPrefix(head[markAt:], []byte("ustar")) || err == nil || errors.Is(err, io.EOF)
}

// eachInZip goes through the archive's directory, which it holds in memory.
func eachInZip(f *component.FlowFile, maxEntries int, use func(entry) error) error {
	const perEntry, spare = 1 << 10, 1 << 20
	in := &rationed{ReaderAt: f.Content.Open().(io.ReaderAt), left: spare + min(int64(maxEntries), f.Size())*perEntry}
	archive, err := zip.NewReader(in, f.Size())
	if in.left < 0 || archive != nil && len(archive.File) > maxEntries {
		return tooManyEntries(maxEntries)
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("the content cannot be read as zip, and may be cut short: %w", err)
	}
	in.ReaderAt, in.lifted = &readAhead{from: io.NewSectionReader(in.ReaderAt, 0, f.Size()), held: make([]byte, 0, content.BufferSize(f.Size()))}, true
	var inflater io.ReadCloser
	archive.RegisterDecompressor(zip.Deflate, func(deflated io.Reader) io.ReadCloser {
		if inflater == nil || inflater.(flate.Resetter).Reset(deflated, nil) != nil {
			inflater = flate.NewReader(deflated)
		}
		return inflater
	})
	archive.RegisterDecompressor(zipBzip2, func(packed io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(packed)) })
	for _, file := range archive.File {
		e := entry{file.Name, file.Mode(), file.Modified, int64(file.UncompressedSize64), file.Open}
		if !utf8.ValidString(e.name) {
			e.name, _ = charmap.CodePage437.NewDecoder().String(e.name) // the format's default, in which every byte is valid
		}
		if encrypted := file.Flags&1 != 0; encrypted {
			e.open = func() (io.ReadCloser, error) { return nil, errors.New("it is encrypted") }
		}
		if err := use(e); err != nil {
			return err
		}
	}
	return nil
}

func tooManyEntries(limit int) error {
	return fmt.Errorf("the archive has more than %d entries, which is max_entries", limit)
}

// rationed fails after so many bytes, until that is lifted.
type rationed struct {
	io.ReaderAt
	left   int64
	lifted bool
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if !r.lifted {
		if r.left -= int64(len(p)); r.left < 0 {
			return 0, io.ErrShortBuffer
		}
	}
	return r.ReaderAt.ReadAt(p, offset)
}

// readAhead serves the three small reads that each entry of a zip archive takes from one large one.
type readAhead struct {
	from  io.ReaderAt
	start int64
	held  []byte
}

func (r *readAhead) ReadAt(p []byte, offset int64) (int, error) {
	holds := func() bool { return offset >= r.start && offset-r.start <= int64(len(r.held)-len(p)) }
	if !holds() && len(p) < cap(r.held) {
		n, _ := r.from.ReadAt(r.held[:cap(r.held)], offset) // an error that concerns p comes again below
		r.start, r.held = offset, r.held[:n]
	}
	if !holds() {
		return r.from.ReadAt(p, offset)
	}
	return copy(p, r.held[offset-r.start:]), nil
}

// eachInTar reads to the end of the stream, whose checksum may be there.
func eachInTar(stream io.Reader, use func(entry) error) error {
	in := &tarStream{from: stream}
	archive := tar.NewReader(in)
	for {
		header, err := archive.Next()
		switch {
		case content.Ended(err) && !in.ranOut:
			return content.Copy(onlyZeros{}, stream)
		case content.Ended(err):
			return errors.New("the tar archive is cut short")
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return fmt.Errorf("the content cannot be read as tar: %w", err)
		}
		e := entry{header.Name, header.FileInfo().Mode(), header.ModTime, header.Size, func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }}
		if header.Typeflag == tar.TypeLink {
			e.mode |= fs.ModeSymlink
		}
		if header.Typeflag != tar.TypeXGlobalHeader {
			if err := use(e); err != nil {
				return err
			}
		}
	}
}

// tarStream notes a stream that ends before the archive's end mark, which the library takes for one.
type tarStream struct {
	from   io.Reader
	ranOut bool
}

func (s *tarStream) Read(p []byte) (int, error) {
	n, err := s.from.Read(p)
	s.ranOut = n < len(p) && err != nil
	return n, err
}

// onlyZeros takes the padding after a tar archive. Anything else there would be lost.
type onlyZeros struct{}

func (onlyZeros) Write(p []byte) (int, error) {
	if len(bytes.TrimLeft(p, "\x00")) > 0 {
		return 0, errors.New("more data follows the end of the tar archive")
	}
	return len(p), nil
}
