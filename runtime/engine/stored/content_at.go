package stored

import (
	"errors"
	"io"
	"sync"

	"github.com/weir/weir/repos/wire"
)

// blocksAt reads blocks of bytes at any offset. All but the last hold blockBytes.
type blocksAt struct {
	*blocks
	mu    sync.Mutex
	index int64 // of block
	block []byte
}

// ReadAt serves formats whose index is at their end, such as zip.
func (r *blockReader) ReadAt(p []byte, offset int64) (n int, err error) {
	b := &r.at
	b.mu.Lock()
	defer b.mu.Unlock()
	for n < len(p) {
		if offset < 0 || offset >= b.size {
			return n, io.EOF
		}
		if index := offset / blockBytes; b.block == nil || index != b.index {
			if err := b.load(index); err != nil {
				b.block = nil
				return n, Classify(err)
			}
		}
		copied := copy(p[n:], b.block[offset%blockBytes:])
		n, offset = n+copied, offset+int64(copied)
	}
	return n, nil
}

func (b *blocksAt) load(index int64) (err error) {
	b.index = index
	if b.block, err = b.store.ReadBlock(b.extents[index], b.block); err != nil {
		return err
	}
	if int64(len(b.block)) != min(blockBytes, b.size-index*blockBytes) {
		return errors.Join(wire.ErrDamaged, errors.New("a block of content has the wrong length"))
	}
	return nil
}

// Size lets a format whose index is at its end find that.
func (r *blockReader) Size() int64 { return r.at.size }
