package site

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/weir/weir/runtime/component"
)

// A header starts each FlowFile. It keeps the first attributes of the one before it in the
// batch, and adds the others:
//
//	header = store:uint64 sequence:uint64 created:uint64 records:byte keep:uint16 (name:text value:text)...
//
// The encoding of the queues would not do, as it holds values that were removed.
const fixedHeaderBytes = 27

const (
	maxAttributes = 4096
	// attributeWeight is about the memory that an attribute takes beside its text.
	attributeWeight = 64
)

type header struct {
	id        component.ID
	created   int64
	isRecords bool
	attrs     component.Attrs
}

type pair struct{ name, value string }

func checkAttribute(count, totalBytes int, p pair) error {
	switch {
	case count > maxAttributes:
		return fmt.Errorf("the FlowFile has more than %d attributes, the limit between sites", maxAttributes)
	case len(p.value) > component.MaxAttributeBytes:
		return fmt.Errorf("the attribute %.100q is larger than %d KiB", p.name, component.MaxAttributeBytes>>10)
	case totalBytes > component.MaxAttributesBytes:
		return fmt.Errorf("the attributes take more than %d MiB", component.MaxAttributesBytes>>20)
	}
	return nil
}

type headerWriter struct{ previous, spare []pair }

// append also returns how many attributes the header adds.
func (w *headerWriter) append(dst []byte, f *component.FlowFile) (_ []byte, added int, err error) {
	// What stays the same moves to the front, where the next header can keep it.
	live, pairs, keep := f.Attrs.Map(), w.spare[:0], 0
	for i, p := range w.previous {
		if value, isSet := live[p.name]; isSet && value == p.value {
			pairs = append(pairs, p)
			delete(live, p.name)
			if keep == i {
				keep++
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(live)) {
		pairs = append(pairs, pair{name, live[name]})
	}
	size := 0
	for i, p := range pairs {
		size += len(p.name) + len(p.value)
		if err := checkAttribute(i+1, size, p); err != nil {
			return dst, 0, err
		}
	}
	w.previous, w.spare = pairs, w.previous

	for _, n := range []uint64{f.ID.Store, f.ID.Sequence, uint64(f.Created)} {
		dst = binary.BigEndian.AppendUint64(dst, n)
	}
	form := byte(0)
	if f.Content.IsRecords() {
		form = 1
	}
	dst = binary.BigEndian.AppendUint16(append(dst, form), uint16(keep))
	for _, p := range pairs[keep:] {
		dst = appendText(appendText(dst, p.name), p.value)
	}
	return dst, len(pairs) - keep, nil
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

type headerReader struct {
	// prefixes[n] is the first n attributes of the last header, so that FlowFiles share them.
	prefixes []prefix
}

type prefix struct {
	attrs component.Attrs
	size  int
}

func (r *headerReader) read(body []byte) (h header, added int, err error) {
	if r.prefixes == nil {
		r.prefixes = []prefix{{}}
	}
	if len(body) < fixedHeaderBytes {
		return h, 0, malformed("a header is cut short")
	}
	number := func(at int) uint64 { return binary.BigEndian.Uint64(body[at:]) }
	h = header{id: component.ID{Store: number(0), Sequence: number(8)}, created: int64(number(16)), isRecords: body[24] != 0}
	keep := int(binary.BigEndian.Uint16(body[25:]))
	if keep >= len(r.prefixes) {
		return h, 0, malformed("a header keeps attributes that were never sent")
	}
	r.prefixes = r.prefixes[:keep+1]
	last := r.prefixes[keep]
	for rest := body[fixedHeaderBytes:]; len(rest) > 0; added++ {
		var p pair
		for _, text := range []*string{&p.name, &p.value} {
			length, width := binary.Uvarint(rest)
			if width <= 0 || length > uint64(len(rest)-width) {
				return h, 0, malformed("an attribute is cut short")
			}
			*text, rest = string(rest[width:][:length]), rest[width:][length:]
		}
		last.size += len(p.name) + len(p.value)
		if err := checkAttribute(len(r.prefixes), last.size, p); err != nil {
			return h, 0, malformed(err.Error())
		}
		last.attrs = last.attrs.With(p.name, p.value)
		r.prefixes = append(r.prefixes, last)
	}
	h.attrs = last.attrs
	return h, added, nil
}
