package site

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
)

// A link carries messages in blocks, whose bounds mean nothing:
//
//	link    = "weir" version:uint32 block...
//	block   = length:uint32 zstd-frame
//	message = kind:byte length:uvarint body
const (
	magic = "weir"
	// version changes with any message, and with the packed form of records.
	version = 1

	blockBytes     = 128 << 10
	maxPackedBlock = blockBytes + 1024
	// maxMessageBytes has room for the largest record, with its names and its source text.
	maxMessageBytes = 40 << 20

	// stallTimeout is how long a block's worth of data may take.
	stallTimeout = time.Minute
)

var errMalformed = errors.New("the other end broke the protocol")

func malformed(what string) error { return fmt.Errorf("%w: %s", errMalformed, what) }

// versionError is the other end's version.
type versionError uint32

func (e versionError) Error() string {
	return fmt.Sprintf("it speaks version %d of the site-to-site protocol, and this weir version %d; upgrade the older one", uint32(e), version)
}

// The options are constant and valid. TLS makes a checksum needless.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(blockBytes))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(blockBytes))
		return decoder
	})
)

// link is one end of a connection. One goroutine uses it, and any may close it.
type link struct {
	conn net.Conn
	// unsent is less than a block; unread is the rest of block.
	unsent, unread      []byte
	block, packed, body []byte
	// sinceRenewal counts what was read under the present deadline, which a trickle does not renew.
	sinceRenewal int
	// broken is the first error of writing.
	broken error
}

func (l *link) close() { _ = l.conn.Close() }

// exchangeVersions writes before it reads, so that both ends can name a mismatch.
func (l *link) exchangeVersions() error {
	preamble := binary.BigEndian.AppendUint32([]byte(magic), version)
	if _, err := l.conn.Write(preamble); err != nil {
		return err
	}
	if _, err := io.ReadFull(l.conn, preamble); err != nil {
		return err
	}
	if string(preamble[:len(magic)]) != magic {
		return malformed("it sent no preamble")
	}
	if theirs := binary.BigEndian.Uint32(preamble[len(magic):]); theirs != version {
		return versionError(theirs)
	}
	return nil
}

// write adds a message. An error shows in broken, and at the next flush.
func (l *link) write(k kind, body []byte) {
	var head [1 + binary.MaxVarintLen64]byte
	l.add(binary.AppendUvarint(append(head[:0], byte(k)), uint64(len(body))))
	l.add(body)
}

func (l *link) add(data []byte) {
	for len(data) > 0 && l.broken == nil {
		n := min(len(data), blockBytes-len(l.unsent))
		l.unsent, data = append(l.unsent, data[:n]...), data[n:]
		if len(l.unsent) == blockBytes {
			_ = l.flush() // kept in broken
		}
	}
}

func (l *link) flush() error {
	if l.broken == nil && len(l.unsent) > 0 {
		l.packed = compressor().EncodeAll(l.unsent, append(l.packed[:0], 0, 0, 0, 0))
		binary.BigEndian.PutUint32(l.packed, uint32(len(l.packed)-4))
		l.unsent = l.unsent[:0]
		if l.broken = l.conn.SetWriteDeadline(time.Now().Add(stallTimeout)); l.broken == nil {
			_, l.broken = l.conn.Write(l.packed)
		}
	}
	return l.broken
}

// allow sets how long the other end may take from now.
func (l *link) allow(wait time.Duration) {
	l.sinceRenewal = 0
	_ = l.conn.SetReadDeadline(time.Now().Add(wait)) // on a closed connection, the read fails too
}

// read returns the next message. Its body is valid until the next call.
func (l *link) read() (kind, []byte, error) {
	k, err := l.ReadByte()
	if err != nil {
		return 0, nil, err
	}
	length, err := binary.ReadUvarint(l)
	if err != nil {
		return 0, nil, err
	}
	if length > maxMessageBytes {
		return 0, nil, malformed("a message is too large")
	}
	for l.body = l.body[:0]; len(l.body) < int(length); {
		if err := l.fill(); err != nil {
			return 0, nil, err
		}
		n := min(len(l.unread), int(length)-len(l.body))
		l.body, l.unread = append(l.body, l.unread[:n]...), l.unread[n:]
	}
	return kind(k), l.body, nil
}

func (l *link) ReadByte() (b byte, err error) {
	if err = l.fill(); err == nil {
		b, l.unread = l.unread[0], l.unread[1:]
	}
	return b, err
}

// fill makes sure that something is unread.
func (l *link) fill() (err error) {
	if len(l.unread) > 0 {
		return nil
	}
	if l.sinceRenewal >= blockBytes {
		l.allow(stallTimeout)
	}
	var head [4]byte
	if _, err := io.ReadFull(l.conn, head[:]); err != nil {
		return err
	}
	length := binary.BigEndian.Uint32(head[:])
	if length > maxPackedBlock {
		return malformed("a block is too large")
	}
	l.packed = slices.Grow(l.packed[:0], int(length))[:length]
	if _, err := io.ReadFull(l.conn, l.packed); err != nil {
		return err
	}
	if l.block, err = decompressor().DecodeAll(l.packed, l.block[:0]); err != nil || len(l.block) == 0 {
		return malformed("a block cannot be decompressed")
	}
	l.unread = l.block
	l.sinceRenewal += len(l.block)
	return nil
}

// rest gives up the buffers, as thousands of connections may be idle.
func (l *link) rest() {
	l.unsent, l.block, l.packed, l.body, l.unread = nil, nil, nil, nil, slices.Concat(l.unread)
}
