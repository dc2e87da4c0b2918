package provenance

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/weir/weir/repos/attribute"
	"github.com/weir/weir/repos/wire"
)

// A block is its time and then its events, compressed with S2. An event is written
// against the one before it:
//
//	event = flags|type:byte [processor] [relationship] [detail] [parent:uvarint]
//	        flowfile-delta:varint size:uvarint attributes
const (
	typeMask        = 0x0f
	newProcessor    = 0x10
	newRelationship = 0x20
	newDetail       = 0x40
	newParent       = 0x80

	blockBytes = 256 << 10
	// A larger block is stored as one S2 literal, so that no short input can ask for much memory.
	maxCompressedBytes = 4 * blockBytes
	s2LongLiteral      = 63 << 2
)

// Builder collects the events of one block. The zero Builder is empty.
type Builder struct {
	events                          []byte
	attrs                           attribute.Encoder
	processor, relationship, detail string
	flowFile, parent                uint64
}

// Add appends an event.
func (b *Builder) Add(e *Event) {
	head := len(b.events)
	b.events = append(b.events, byte(e.Type))
	if e.Processor != b.processor {
		b.events[head] |= newProcessor
		b.events, b.processor = wire.AppendText(b.events, e.Processor), e.Processor
	}
	if e.Relationship != b.relationship {
		b.events[head] |= newRelationship
		b.events, b.relationship = wire.AppendText(b.events, e.Relationship), e.Relationship
	}
	if e.Detail != b.detail {
		b.events[head] |= newDetail
		b.events, b.detail = wire.AppendText(b.events, e.Detail), e.Detail
	}
	if e.Parent != b.parent {
		b.events[head] |= newParent
		b.events, b.parent = wire.AppendUint(b.events, e.Parent), e.Parent
	}
	events := wire.AppendUint(binary.AppendVarint(b.events, int64(e.FlowFile-b.flowFile)), e.Size)
	b.flowFile = e.FlowFile
	if e.Type.HasAllAttributes() {
		b.events = b.attrs.Append(events, e.Attrs)
	} else {
		b.events = b.attrs.AppendChanges(events, e.Before, e.Attrs)
	}
}

// Empty reports whether there is no event.
func (b *Builder) Empty() bool { return len(b.events) == 0 }

// Full reports whether it is time to seal the block.
func (b *Builder) Full() bool { return len(b.events) >= blockBytes }

// Seal appends the block to dst and empties the builder.
func (b *Builder) Seal(dst []byte, now time.Time) []byte {
	dst = binary.AppendVarint(dst, now.UnixNano())
	if length := len(b.events); length <= maxCompressedBytes {
		dst = append(dst, s2.Encode(dst[len(dst):cap(dst)], b.events)...)
	} else {
		dst = append(wire.AppendUint(dst, length), s2LongLiteral)
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(length-1)), b.events...)
	}
	b.Reset()
	return dst
}

// Reset drops the events and keeps the memory.
func (b *Builder) Reset() { *b = Builder{events: b.events[:0]} }

// ReadBlock visits the events of a sealed block. The pointer is valid during the visit.
func ReadBlock(block []byte, visit func(*Event) error) error {
	in := wire.Reader{Rest: block}
	e := Event{Time: time.Unix(0, in.Int()).UTC()}
	if length, _ := s2.DecodedLen(in.Rest); length > max(maxCompressedBytes, len(in.Rest)) {
		in.Fail()
	}
	events, err := s2.Decode(nil, in.Rest)
	if err != nil {
		return fmt.Errorf("%w: a provenance block: %w", wire.ErrDamaged, err)
	}
	var attrs attribute.Decoder
	for in.Rest = events; len(in.Rest) > 0 && err == nil; {
		head := in.Take(1)[0]
		if e.Type = Type(head & typeMask); e.Type < Create || int(e.Type) >= len(typeNames) {
			in.Fail()
		}
		if head&newProcessor != 0 {
			e.Processor = string(in.Text())
		}
		if head&newRelationship != 0 {
			e.Relationship = string(in.Text())
		}
		if head&newDetail != 0 {
			e.Detail = string(in.Text())
		}
		if head&newParent != 0 {
			e.Parent = in.Uint()
		}
		e.FlowFile += uint64(in.Int())
		e.Size = int64(in.Uint())
		if e.Type.HasAllAttributes() {
			e.Attrs, e.Removed = attrs.Read(&in), nil
		} else {
			e.Attrs, e.Removed = attrs.ReadChanges(&in)
		}
		if err = in.Err("a provenance block"); err == nil {
			err = visit(&e)
		}
	}
	return err
}
