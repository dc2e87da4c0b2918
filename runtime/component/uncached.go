package component

import (
	"io"

	"github.com/weir/weir/repos/pagecache"
)

// Uncached wraps a writer that ends in a local file, so that a huge output does not
// fill the page cache.
func Uncached(to io.Writer, file pagecache.File) io.Writer { return &uncached{to: to, file: file} }

type uncached struct {
	to     io.Writer
	file   pagecache.File
	stream pagecache.Stream
}

func (u *uncached) Write(p []byte) (int, error) {
	n, err := u.to.Write(p)
	if u.stream.Passed(n) {
		pagecache.Drop(u.file)
	}
	return n, err
}
