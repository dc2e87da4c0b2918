package provenance

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weir/weir/repos/disk"
	"github.com/weir/weir/repos/wire"
)

// A segment is named by its first block's sequence, and holds frames:
//
//	frame = checksum:uint32 length:uint32 sequence:uint64 block
//
// The checksum covers the rest. A segment ends at its first bad frame.
const (
	formatVersion   = 1
	frameBytes      = 16
	maxSegmentBytes = 8 << 20
	// Whole segments are deleted, so a limit is cut into at least this many.
	segmentsPerLimit = 8
)

// Retention bounds the log.
type Retention struct {
	Bytes int64
	Age   time.Duration
}

// Log is the sealed blocks, in the order of their commits. One goroutine uses it.
type Log struct {
	dir       disk.Segments
	lock      io.Closer
	retention Retention
	segments  []disk.Segment
	last      uint64   // the highest sequence written
	active    vfs.File // the last segment, unless it is ended
	frame     []byte
	syncErr   error
}

// Open opens or makes the log.
func Open(files vfs.FS, dir string, retention Retention) (*Log, error) {
	lock, err := disk.Claim(files, dir, formatVersion)
	if err != nil {
		return nil, err
	}
	l := &Log{dir: disk.Segments{Files: files, Dir: dir, Suffix: ".events"}, lock: lock, retention: retention}
	if err := l.recover(); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Log) recover() (err error) {
	if l.segments, err = l.dir.List(); err != nil || len(l.segments) == 0 {
		return err
	}
	tail := l.segments[len(l.segments)-1]
	l.last = tail.Number - 1
	whole, err := l.readSegment(tail, func(sequence uint64, _ []byte) error {
		l.last = sequence
		return nil
	})
	if err != nil {
		return err
	}
	if l.active, err = l.dir.Files.OpenReadWrite(l.dir.Path(tail.Number), vfs.WriteCategoryUnspecified); err != nil {
		return err
	}
	// What was just read may be only in the page cache, left by a process that was killed.
	if err := errors.Join(l.Sync(), disk.SyncDir(l.dir.Files, l.dir.Dir)); err != nil || whole == tail.Size {
		return err
	}
	return l.endSegment()
}

// Append writes a block, unless the log has it from before a crash.
func (l *Log) Append(sequence uint64, block []byte, now time.Time) (err error) {
	if sequence <= l.last {
		return nil
	}
	if l.active != nil && l.isFull(l.segments[len(l.segments)-1], now) {
		if err := l.endSegment(); err != nil {
			return err
		}
	}
	if l.active == nil {
		if l.active, err = l.dir.Create(sequence); err != nil {
			return err
		}
		// A segment whose first frame was torn has just been replaced.
		if n := len(l.segments); n > 0 && l.segments[n-1].Number == sequence {
			l.segments = l.segments[:n-1]
		}
		l.segments = append(l.segments, disk.Segment{Number: sequence})
	}
	frame := binary.LittleEndian.AppendUint32(append(l.frame[:0], 0, 0, 0, 0), uint32(len(block)))
	l.frame = append(binary.LittleEndian.AppendUint64(frame, sequence), block...)
	binary.LittleEndian.PutUint32(l.frame, wire.Checksum(l.frame[4:]))
	tail := &l.segments[len(l.segments)-1]
	if _, err := l.active.WriteAt(l.frame, tail.Size); err != nil {
		return err
	}
	tail.Size += int64(len(l.frame))
	tail.Modified, l.last = now, sequence
	return nil
}

// isFull also ends a segment with each period of time, so that a quiet log ages out too.
func (l *Log) isFull(s disk.Segment, now time.Time) bool {
	period := l.retention.Age / segmentsPerLimit
	return s.Size >= min(maxSegmentBytes, l.retention.Bytes/segmentsPerLimit) ||
		s.Size > 0 && !now.Truncate(period).Equal(s.Modified.Truncate(period))
}

func (l *Log) endSegment() error {
	err := errors.Join(l.Sync(), l.active.Close())
	l.active = nil
	return err
}

// Sync makes the appended blocks durable. Once it has failed, it always does.
func (l *Log) Sync() error {
	if l.active != nil && l.syncErr == nil {
		l.syncErr = l.active.SyncData()
	}
	return l.syncErr
}

// Size returns the bytes that the log takes.
func (l *Log) Size() (bytes int64) {
	for _, s := range l.segments {
		bytes += s.Size
	}
	return bytes
}

// Trim deletes the oldest segments while the log is past its retention, or past a small
// part of that if space is short. The last one stays, as it tells which blocks the log has had.
func (l *Log) Trim(now time.Time, spaceIsShort bool) error {
	limit := l.retention.Bytes
	if spaceIsShort {
		limit /= segmentsPerLimit
	}
	for size := l.Size(); len(l.segments) > 1; l.segments = l.segments[1:] {
		oldest := l.segments[0]
		if size <= limit && now.Sub(oldest.Modified) <= l.retention.Age {
			break
		}
		if err := l.dir.Remove(oldest.Number); err != nil {
			return err
		}
		size -= oldest.Size
	}
	return nil
}

// Scan visits every event, oldest first.
func (l *Log) Scan(visit func(*Event) error) error {
	for _, s := range l.segments {
		if _, err := l.readSegment(s, func(_ uint64, block []byte) error { return ReadBlock(block, visit) }); err != nil {
			return err
		}
	}
	return nil
}

// readSegment visits the good frames, and returns how many bytes they take.
func (l *Log) readSegment(s disk.Segment, visit func(sequence uint64, block []byte) error) (whole int64, err error) {
	file, err := l.dir.Files.Open(l.dir.Path(s.Number))
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	in := bufio.NewReader(file)
	for whole+frameBytes <= s.Size {
		head, err := in.Peek(frameBytes)
		if err != nil {
			return whole, err
		}
		length := frameBytes + int64(binary.LittleEndian.Uint32(head[4:]))
		if whole+length > s.Size {
			break
		}
		frame := make([]byte, length)
		if _, err := io.ReadFull(in, frame); err != nil {
			return whole, err
		}
		if wire.Checksum(frame[4:]) != binary.LittleEndian.Uint32(frame) {
			break
		}
		if err := visit(binary.LittleEndian.Uint64(frame[8:]), frame[frameBytes:]); err != nil {
			return whole, err
		}
		whole += length
	}
	return whole, nil
}

// Close releases the directory.
func (l *Log) Close() (err error) {
	if l.active != nil {
		err = l.active.Close()
	}
	return errors.Join(err, l.lock.Close())
}
