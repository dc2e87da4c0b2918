package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

const (
	maxThriftDepth = 32
	// maxThriftStructs bounds memory, as an empty struct takes a byte in the file and hundreds once decoded.
	maxThriftStructs = 1 << 20
)

var (
	errDamaged   = errors.New("the Parquet file is damaged")
	errThriftEnd = fmt.Errorf("%w: its metadata is cut short", errDamaged)
)

// unmarshal decodes the struct that data starts with, and returns its length.
func unmarshal(data []byte, into any) (int, error) {
	m := measurer{rest: data}
	if m.skip(thriftStruct, 0); m.err != nil {
		return 0, m.err
	}
	length := len(data) - len(m.rest)
	if err := thrift.Unmarshal(&thrift.CompactProtocol{}, data[:length], into); err != nil {
		return 0, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return length, nil
}

func appendThrift(dst []byte, v any) []byte {
	data, _ := thrift.Marshal(&thrift.CompactProtocol{}, v) // it writes to memory
	return append(dst, data...)
}

// The types of Thrift's compact protocol, as far as Parquet uses them.
const (
	thriftTrue = iota + 1
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBinary
	thriftList
	thriftStruct = 12
)

// measurer walks Thrift before the library does, which believes any length and any depth.
type measurer struct {
	rest    []byte
	structs int
	err     error
}

func (m *measurer) fail(err error) {
	if m.rest = nil; m.err == nil {
		m.err = err
	}
}

// take passes over n bytes, and returns the first.
func (m *measurer) take(n uint64) (first byte) {
	if n > uint64(len(m.rest)) {
		m.fail(errThriftEnd)
	} else if n > 0 {
		first, m.rest = m.rest[0], m.rest[n:]
	}
	return first
}

func (m *measurer) number() uint64 {
	n, width := binary.Uvarint(m.rest)
	if width <= 0 {
		m.fail(errThriftEnd)
		return 0
	}
	m.rest = m.rest[width:]
	return n
}

func (m *measurer) skip(kind byte, depth int) {
	switch {
	case depth > maxThriftDepth:
		m.fail(errDamaged)
	case kind == thriftTrue || kind == thriftFalse || kind == thriftByte:
		m.take(1)
	case kind == thriftInt16 || kind == thriftInt32 || kind == thriftInt64:
		m.number()
	case kind == thriftDouble:
		m.take(8)
	case kind == thriftBinary:
		m.take(m.number())
	case kind == thriftList:
		head := m.take(1)
		count := uint64(head >> 4)
		if count == 0xf {
			count = m.number()
		}
		for ; count > 0 && m.err == nil; count-- {
			m.skip(head&0xf, depth+1)
		}
	case kind == thriftStruct:
		if m.structs++; m.structs > maxThriftStructs {
			m.fail(fmt.Errorf("the Parquet metadata is past the limit of %d entries", maxThriftStructs))
		}
		for head := m.take(1); head != 0; head = m.take(1) {
			if head>>4 == 0 {
				m.number()
			}
			if head&0xf > thriftFalse { // a field's head holds its bool
				m.skip(head&0xf, depth+1)
			}
		}
	default:
		m.fail(errDamaged)
	}
}
