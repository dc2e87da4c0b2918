package content

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weir/weir/repos/disk"
	"github.com/weir/weir/repos/wire"
)

// A packed segment is an index and then its blocks, with numbers in little-endian:
//
//	count:uint32 checksum-of-entries:uint32 (original-offset:uint64 offset:uint64)... block...
const (
	indexHeadBytes  = 8
	indexEntryBytes = 16
)

// packedIndex is the entries, by their original offset.
type packedIndex []byte

func (x packedIndex) find(original int64) (offset int64, found bool) {
	number := func(at int) int64 { return int64(binary.LittleEndian.Uint64(x[at:])) }
	i, found := sort.Find(len(x)/indexEntryBytes, func(i int) int { return cmp.Compare(original, number(i*indexEntryBytes)) })
	if !found {
		return 0, false
	}
	offset = number(i*indexEntryBytes + 8)
	return offset, offset >= 0
}

func (f segmentFile) readIndex() (packedIndex, error) {
	head, err := f.readAt(nil, 0, indexHeadBytes)
	if err != nil {
		return nil, err
	}
	index, err := f.readAt(nil, indexHeadBytes, indexEntryBytes*int64(binary.LittleEndian.Uint32(head)))
	if err != nil {
		return nil, err
	}
	if wire.Checksum(index) != binary.LittleEndian.Uint32(head[4:]) {
		return nil, fmt.Errorf("%w: the index of %s is wrong", wire.ErrDamaged, f.path)
	}
	return index, nil
}

// Sparse returns the segments to compact, emptiest first, so that those which are more
// than half dead waste no more than slack bytes between them. It asks for the live
// extents of those that have changed, and leaves out any for which that fails.
func (r *Repo) Sparse(slack int64, extents func(segment uint64) ([]Extent, error)) (numbers []uint64, err error) {
	var sparse []*segment
	for s, live := range r.sealed() {
		if live != s.measuredAt {
			all, failure := extents(s.number)
			if failure != nil {
				err = failure
				continue
			}
			s.needed, s.measuredAt = 0, live
			for _, e := range distinct(all) {
				s.needed += e.Length
			}
		}
		if s.needed < s.size/2 {
			sparse = append(sparse, s)
			slack -= s.size - s.needed
		}
	}
	slices.SortFunc(sparse, func(a, b *segment) int { return cmp.Compare(a.needed, b.needed) })
	for ; slack < 0; sparse = sparse[1:] {
		numbers = append(numbers, sparse[0].number)
		slack += sparse[0].size - sparse[0].needed
	}
	return numbers, err
}

// sealed returns the live bytes of the segments that nobody writes to.
func (r *Repo) sealed() map[*segment]int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	sealed := map[*segment]int64{}
	for _, s := range r.segments {
		if s.file == nil {
			sealed[s] = s.live
		}
	}
	return sealed
}

func distinct(extents []Extent) []Extent {
	slices.SortFunc(extents, func(a, b Extent) int { return cmp.Compare(a.Offset, b.Offset) })
	return slices.Compact(extents)
}

// Compact rewrites a segment that Sparse returned with only the given extents. No synced
// transaction may need another.
func (r *Repo) Compact(number uint64, live []Extent) error {
	if len(live) == 0 {
		return nil // it has died meanwhile
	}
	files := r.packing.Files
	out, err := files.Create(r.packing.Path(number), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	size, err := r.pack(out, number, distinct(live))
	if err = errors.Join(err, out.Close()); err == nil {
		err = files.Rename(r.packing.Path(number), r.packed.Path(number))
	}
	if err != nil {
		return errors.Join(err, r.packing.Remove(number))
	}
	if err := disk.SyncDir(files, r.packed.Dir); err != nil {
		return err
	}
	if err := r.written.Remove(number); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.segments[number]; s != nil {
		s.size, s.packed = size, true
	}
	return nil
}

func (r *Repo) pack(out vfs.File, number uint64, live []Extent) (size int64, err error) {
	in, err := r.openSegment(number)
	if err != nil {
		return 0, err
	}
	defer in.close()
	index := make([]byte, indexHeadBytes)
	size = indexHeadBytes + indexEntryBytes*int64(len(live))
	var block []byte
	for _, e := range live {
		// A block is copied unchecked, and one that is cut short is left out: its reader reports it.
		if block, err = in.read(e, block); errors.Is(err, wire.ErrDamaged) {
			continue
		} else if err != nil {
			return 0, err
		}
		if _, err := out.WriteAt(block, size); err != nil {
			return 0, err
		}
		index = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(index, uint64(e.Offset)), uint64(size))
		size += e.Length
	}
	binary.LittleEndian.PutUint32(index, uint32(len(index)/indexEntryBytes))
	binary.LittleEndian.PutUint32(index[4:], wire.Checksum(index[indexHeadBytes:]))
	if _, err := out.WriteAt(index, 0); err != nil {
		return 0, err
	}
	// The index is overhead that no compaction could win back, so it is not counted.
	return size - int64(len(index)), out.SyncData()
}
