package partition

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/fragment"
	"github.com/weir/weir/runtime/record"
)

// Each open partition and each spool may hold a block of content in memory.
const (
	maxOpen = 256
	spools  = 64
)

// pass collects the first maxOpen partitions that it meets. The records of all others are dealt
// into spools by their key, and each spool gets a pass of its own. So a billion keys take five levels.
type pass struct {
	*partitioner
	session component.StepSession
	pieces  *fragment.Pieces
	level   uint64

	open    map[string]*partition
	inOrder []*partition
	spools  [spools]*spool
	entry   []byte
}

type partition struct {
	key     []byte
	count   int
	content component.ContentWriter
}

// spool holds entries: the lengths of a key and of a packed record, and then those two.
type spool struct {
	content component.ContentWriter
	packer  record.Packer
	entries int
}

// add takes a batch of one record.
func (p *pass) add(key []byte, one record.Batch) error {
	to := p.open[string(key)]
	if to == nil {
		if len(p.open) == maxOpen {
			return p.spill(key, one)
		} else if p.open == nil {
			p.open = map[string]*partition{}
		}
		to = &partition{key: slices.Clone(key), content: p.session.NewContent()}
		p.open[string(key)], p.inOrder = to, append(p.inOrder, to)
	}
	to.count++
	return to.content.WriteRecords(one)
}

func (p *pass) spill(key []byte, one record.Batch) error {
	var hash xxhash.Digest
	hash.ResetWithSeed(p.level)
	_, _ = hash.Write(key) // which cannot fail
	at := hash.Sum64() % spools
	if p.spools[at] == nil {
		p.spools[at] = &spool{content: p.session.NewContent()}
	}
	to := p.spools[at]
	p.entry = to.packer.Append(append(append(p.entry[:0], make([]byte, 2*lengthBytes)...), key...), one)
	binary.LittleEndian.PutUint32(p.entry, uint32(len(key)))
	binary.LittleEndian.PutUint32(p.entry[lengthBytes:], uint32(len(p.entry)-2*lengthBytes))
	to.entries++
	_, err := to.content.Write(p.entry)
	return err
}

func (p *pass) finish() error {
	for _, done := range p.inOrder {
		content, err := done.content.Finish()
		if err != nil {
			return err
		}
		attrs := p.withKey(p.pieces.Shared.With(attrCount, strconv.Itoa(done.count)), done.key)
		if err := p.pieces.Add(attrs, content); err != nil {
			return err
		}
	}
	p.open, p.inOrder = nil, nil
	for at, spilled := range &p.spools {
		if p.spools[at] = nil; spilled != nil {
			next := &pass{partitioner: p.partitioner, session: p.session, pieces: p.pieces, level: p.level + 1}
			if err := next.replay(spilled); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) replay(spilled *spool) error {
	content, err := spilled.content.Finish()
	if err != nil {
		return err
	}
	in := bufio.NewReader(content.Open())
	var head [2 * lengthBytes]byte
	var entry []byte
	var unpacker record.Unpacker
	for range spilled.entries {
		if _, err := io.ReadFull(in, head[:]); err != nil {
			return err
		}
		keyLength, length := binary.LittleEndian.Uint32(head[:]), int(binary.LittleEndian.Uint32(head[lengthBytes:]))
		entry = slices.Grow(entry[:0], length)[:length]
		if _, err := io.ReadFull(in, entry); err != nil {
			return err
		}
		one, _, err := unpacker.Read(entry[keyLength:])
		if err == nil {
			err = p.add(entry[:keyLength], one)
		}
		if err != nil {
			return err
		}
	}
	return p.finish()
}
