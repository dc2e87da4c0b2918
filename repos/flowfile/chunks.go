package flowfile

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/weir/weir/repos/wire"
)

// Pebble's write-ahead logs and manifests are records, cut into chunks that do not cross
// the blocks of the file; its package record describes them. Pebble's own reader takes
// most damage for the end of the file, and drops what follows without a word. This one
// reads on, to tell damage from a tail that a crash tore.
//
//	chunk = checksum:uint32 length:uint16 type:byte [log:uint32] payload
const (
	logBlockBytes = 32 << 10
	sectorBytes   = 512

	plainHeader    = 7  // of types 1 to 4, in a manifest or a salvaged log
	numberedHeader = 11 // of types 5 to 8, with the log's number
	typesPerHeader = 4  // a whole record; its first, a middle, and its last chunk

	checksumMask = 0xa282ead8
)

var headerBytes = [...]int{plainHeader, numberedHeader}

// logFile is a write-ahead log with its number, or a manifest, which has the number 0.
type logFile struct {
	data   []byte
	number uint32
	// finished says that the store was closed or a later log begun, and so this one was synced.
	finished bool
}

type chunk struct {
	end         int
	first, last bool
	payload     []byte
}

func chunkChecksum(data []byte) uint32 {
	return bits.RotateLeft32(wire.Checksum(data), 17) + checksumMask
}

func (f logFile) chunkAt(at int) (c chunk, good bool) {
	rest := f.data[at:min(len(f.data), at+logBlockBytes-at%logBlockBytes)]
	if len(rest) < plainHeader || rest[6] == 0 || int(rest[6]) > typesPerHeader*len(headerBytes) {
		return c, false
	}
	header, part := headerBytes[(rest[6]-1)/typesPerHeader], (rest[6]-1)%typesPerHeader
	length := header + int(binary.LittleEndian.Uint16(rest[4:]))
	if length > len(rest) {
		return c, false
	}
	// A log's file is used again, so it may hold the chunks of an older one.
	stale := header == numberedHeader && binary.LittleEndian.Uint32(rest[plainHeader:]) != f.number
	if stale || chunkChecksum(rest[6:length]) != binary.LittleEndian.Uint32(rest) {
		return c, false
	}
	return chunk{at + length, part <= 1, part == 0 || part == 3, rest[header:length]}, true
}

// closesAt reports whether the mark of a log that was closed is there.
func (f logFile) closesAt(at int) bool {
	const wholeNumbered = typesPerHeader + 1
	rest := f.data[at:]
	return f.number > 0 && len(rest) >= numberedHeader && rest[6] == wholeNumbered &&
		binary.LittleEndian.Uint32(rest[plainHeader:]) == f.number+1 && allZero(rest[:6])
}

// read returns the whole records, and where the first damage is, or -1.
//
// Each record is synced before the next is written. So bad bytes are damage if the start
// of another record follows them, or another log.
func (f logFile) read() (records [][]byte, damagedAt int) {
	damagedAt = -1
	var record []byte
	badFrom, broken := -1, true
	for at := 0; at < len(f.data); {
		c, good := f.chunkAt(at)
		switch left := logBlockBytes - at%logBlockBytes; {
		case !good && f.closesAt(at):
			at = len(f.data)
		case good:
			if c.first {
				record, broken, damagedAt = nil, false, badFrom
			}
			if record = append(record, c.payload...); c.last && !broken {
				records, broken = append(records, record), true
			}
			at = c.end
		case left < numberedHeader && allZero(f.data[at:min(at+left, len(f.data))]): // padding
			at += left
		default:
			if broken = true; badFrom < 0 {
				badFrom = at
			}
			at++
		}
	}
	if badFrom >= 0 && (f.finished || f.number == 0 && !f.tornAt(badFrom)) {
		damagedAt = badFrom
	}
	return records, damagedAt
}

// tornAt reports whether a manifest's last, bad chunk can be the work of a crash, which
// leaves a new file short or with sectors of zeros.
func (f logFile) tornAt(at int) bool {
	rest := f.data[at:]
	if len(rest) < plainHeader {
		return true
	}
	for from := at; from < len(f.data); from += sectorBytes - from%sectorBytes {
		if allZero(f.data[from:min(len(f.data), from+sectorBytes-from%sectorBytes)]) {
			return true
		}
	}
	onlyLengthIsWrong := chunkChecksum(rest[6:]) == binary.LittleEndian.Uint32(rest)
	return plainHeader+int(binary.LittleEndian.Uint16(rest[4:])) > len(rest) && !onlyLengthIsWrong
}

func allZero(data []byte) bool { return len(bytes.TrimLeft(data, "\x00")) == 0 }
