package parquet

import (
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/format"
)

// The library's decoders make as many values as their input claims, and a few bytes
// can claim billions. These functions check the claims first.

var (
	errFewValues  = fmt.Errorf("%w: a page has fewer values than it claims", errDamaged)
	errManyValues = fmt.Errorf("%w: a page has more values than it claims", errDamaged)
)

// cutRuns returns the runs of the hybrid encoding that hold count values of a width in bits.
// Where a writer has left out the padding of the last run, it adds that.
func cutRuns(data []byte, width, count int) ([]byte, error) {
	const maxPadding = 1 << 12
	m := measurer{rest: data}
	for left := uint64(count); left > 0 && m.err == nil; {
		head := m.number()
		values, size := head>>1, uint64(width+7)/8
		if values > left+maxPadding {
			return nil, errManyValues
		}
		if head&1 != 0 {
			values, size = 8*values, values*uint64(width)
			if had := uint64(len(m.rest)); size > had && 8*had >= left*uint64(width) {
				return append(data[:len(data):len(data)], make([]byte, size-had)...), nil
			}
		}
		m.take(size)
		left -= min(left, values)
	}
	if m.err != nil {
		return nil, errFewValues
	}
	return data[:len(data)-len(m.rest)], nil
}

// cutDeltas splits data after a sequence in the DELTA_BINARY_PACKED encoding of at most count values.
func cutDeltas(data []byte, count int) (deltas, rest []byte, err error) {
	const maxBlockValues = 1 << 16
	m := measurer{rest: data}
	blockValues, parts, total, _ := m.number(), m.number(), m.number(), m.number()
	if m.err != nil || total > uint64(count) || blockValues > maxBlockValues || parts == 0 || parts > blockValues {
		return nil, nil, errManyValues
	}
	for left := max(total, 1) - 1; left > 0 && len(m.rest) > 0; {
		m.number()
		widths := m.rest
		m.take(parts)
		for i := uint64(0); i < parts && left > 0 && m.err == nil; i++ {
			m.take(min(uint64(widths[i])*blockValues/parts/8, uint64(len(m.rest))))
			left -= min(left, blockValues/parts)
		}
	}
	return data[:len(data)-len(m.rest)], m.rest, nil
}

// checkValues returns the encoded values fit for decoding, and by how many bytes they can grow
// beyond the size of a value times count.
func checkValues(how format.Encoding, data []byte, count int) (_ []byte, growth int, err error) {
	switch how {
	case format.RLE:
		if len(data) < 4 {
			return nil, 0, errFewValues
		}
		data, err = cutRuns(data[4:], 1, count)
		return appendSized(nil, data), 0, err
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray:
		_, _, err = cutDeltas(data, count)
	case format.DeltaByteArray:
		var prefixes values
		deltas, rest, err := cutDeltas(data, count)
		if err == nil {
			_, _, err = cutDeltas(rest, count)
		}
		if err == nil {
			err = prefixes.decode(&leaf{physical: format.Int32}, format.DeltaBinaryPacked, deltas, count)
		}
		for _, length := range prefixes.int32s {
			growth = min(growth+int(max(length, 0)), math.MaxInt32)
		}
		return data, growth, err
	}
	return data, 0, err
}
