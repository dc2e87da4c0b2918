package flowfile

import (
	"encoding/binary"

	"github.com/weir/weir/repos/content"
	"github.com/weir/weir/repos/wire"
)

// Page is an immutable run of FlowFiles.
type Page struct {
	// Key is set once the page is in a queue.
	Key string
	// Count and Size are the FlowFiles that it holds and the bytes of their content.
	Count, Size int64
	// Oldest is the earliest creation time among them, in Unix nanoseconds.
	Oldest int64
	// Holds lists the holds of its FlowFiles, once each.
	Holds []uint64
	// Extents is all the content that the page needs. If Body is empty, the last is the body.
	Extents []content.Extent
	Body    []byte
	// Damage is set if the header could not be read. The page then counts as one FlowFile,
	// Body is all that was stored, and whatever content it needed stays live.
	Damage error

	queue *Queue
}

// Sequence is unique to a page, and grows in the order of commits.
func (p *Page) Sequence() uint64 {
	return binary.BigEndian.Uint64([]byte(p.Key[len(p.Key)-numberBytes:]))
}

// Lane returns which of its owner's queues the page is in.
func (p *Page) Lane() Lane { return readQueueID([]byte(p.Key[1:])).Lane }

// Rank returns what the page was queued under.
func (p *Page) Rank() []byte {
	return []byte(p.Key[len(QueueID{}.key(prefixPage)) : len(p.Key)-numberBytes])
}

// BodyLength returns the length of the body, wherever it is.
func (p *Page) BodyLength() int64 {
	if len(p.Body) > 0 || len(p.Extents) == 0 {
		return int64(len(p.Body))
	}
	return p.Extents[len(p.Extents)-1].Length
}

// encode puts any holds first, behind a zero, which no count is.
func (p *Page) encode(dst []byte) []byte {
	for _, hold := range p.Holds {
		dst = wire.AppendUint(append(dst, 0), hold)
	}
	dst = wire.AppendUint(wire.AppendUint(dst, p.Count), p.Size)
	dst = binary.AppendVarint(dst, p.Oldest)
	return append(content.AppendExtents(dst, p.Extents), p.Body...)
}

// decodePage leaves the body pointing into value.
func decodePage(key, value []byte) *Page {
	in := wire.Reader{Rest: value}
	var holds []uint64
	for len(in.Rest) > 0 && in.Rest[0] == 0 {
		in.Take(1)
		holds = append(holds, in.Uint())
	}
	page := &Page{Key: string(key), Holds: holds, Count: in.Size(), Size: in.Size(), Oldest: in.Int(), Extents: content.ReadExtents(&in)}
	page.Body = in.Rest
	if err := in.Err("a page header"); err != nil {
		return &Page{Key: page.Key, Count: 1, Body: value, Damage: err}
	}
	return page
}

func (p *Page) extentsBySegment() map[uint64][]content.Extent {
	if len(p.Extents) == 0 {
		return nil
	}
	bySegment := map[uint64][]content.Extent{}
	for _, e := range p.Extents {
		bySegment[e.Segment] = append(bySegment[e.Segment], e)
	}
	return bySegment
}
