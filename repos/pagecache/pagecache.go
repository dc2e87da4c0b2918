// Package pagecache keeps a huge stream from filling the kernel's page cache, which
// costs more than reading the data again and pushes out what other programs need.
// All of it is advice: it changes neither what a file holds nor what is durable.
package pagecache

const (
	// hugeBytes is the length from which a stream is not worth caching.
	hugeBytes = 256 << 20
	// A page can be dropped only after an earlier call has started to write it.
	strideBytes = 32 << 20
)

// Stream counts what is read or written. The zero Stream is at its start.
type Stream struct{ bytes int64 }

// Passed notes a read or a write, and reports whether it is time to Drop what came before.
func (s *Stream) Passed(bytes int) bool {
	before := s.bytes
	s.bytes += int64(bytes)
	return s.bytes > hugeBytes && s.bytes/strideBytes != before/strideBytes
}

// File is an open file.
type File interface{ Fd() uintptr }

// Drop starts writing a file's dirty pages, and frees its clean ones.
func Drop(file File) { drop(file.Fd()) }
