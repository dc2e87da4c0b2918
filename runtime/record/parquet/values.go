package parquet

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/runtime/record/internal/model"
)

var encodings = map[format.Encoding]encoding.Encoding{
	format.Plain: &plain.Encoding{}, format.RLE: &rle.Encoding{BitWidth: 1}, format.ByteStreamSplit: &bytestreamsplit.Encoding{},
	format.DeltaBinaryPacked: &delta.BinaryPackedEncoding{}, format.DeltaLengthByteArray: &delta.LengthByteArrayEncoding{},
	format.DeltaByteArray: &delta.ByteArrayEncoding{},
}

// values holds the values of a page or a dictionary, in the slice for their physical type.
type values struct {
	int32s  []int32
	int64s  []int64
	floats  []float32
	doubles []float64
	bytes   []byte
	offsets []uint32
}

// decode fails unless data holds count values. They may point into data.
func (v *values) decode(l *leaf, how format.Encoding, data []byte, count int) (err error) {
	e := encodings[how]
	if e == nil {
		return fmt.Errorf("the Parquet encoding %s is not supported", how)
	}
	var have int
	switch l.physical {
	case format.Boolean:
		v.bytes, err = e.DecodeBoolean(v.bytes[:0], data)
		have = 8 * len(v.bytes)
	case format.Int32:
		v.int32s, err = e.DecodeInt32(v.int32s[:0], data)
		have = len(v.int32s)
	case format.Int64:
		v.int64s, err = e.DecodeInt64(v.int64s[:0], data)
		have = len(v.int64s)
	case format.Float:
		v.floats, err = e.DecodeFloat(v.floats[:0], data)
		have = len(v.floats)
	case format.Double:
		v.doubles, err = e.DecodeDouble(v.doubles[:0], data)
		have = len(v.doubles)
	case format.ByteArray:
		v.bytes, v.offsets, err = e.DecodeByteArray(v.bytes[:0], data, v.offsets[:0])
		have = len(v.offsets) - 1
	default:
		v.bytes, err = e.DecodeFixedLenByteArray(v.bytes[:0], data, l.width)
		have = len(v.bytes) / l.width
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	} else if have < count {
		return errFewValues
	}
	return nil
}

// at returns a value as it is stored.
func (v *values) at(l *leaf, i int) (s model.Scalar) {
	switch l.physical {
	case format.Boolean:
		s.Int = int64(v.bytes[i/8] >> (i % 8) & 1)
	case format.Int32:
		s.Int = int64(v.int32s[i])
	case format.Int64:
		s.Int = v.int64s[i]
	case format.Float:
		s.Float = float64(v.floats[i])
	case format.Double:
		s.Float = v.doubles[i]
	case format.ByteArray:
		s.Bytes = v.bytes[v.offsets[i]:v.offsets[i+1]]
	default:
		s.Bytes = v.bytes[i*l.width:][:l.width]
	}
	return s
}

// meaning turns a stored value into one of the leaf's Type.
func (l *leaf) meaning(s model.Scalar) model.Scalar {
	const julianDayOf1970, secondsPerDay = 2440588, 24 * 60 * 60
	switch {
	case l.physical == format.Int96:
		day := int64(int32(binary.LittleEndian.Uint32(s.Bytes[8:])))
		return model.Scalar{Int: int64(binary.LittleEndian.Uint64(s.Bytes)), Seconds: (day - julianDayOf1970) * secondsPerDay}
	case l.unsigned && l.physical == format.Int32:
		s.Int = int64(uint32(s.Int))
	case l.unsigned && s.Int < 0:
		s.Bytes = binary.BigEndian.AppendUint64([]byte{0}, uint64(s.Int))
	case l.halved:
		s.Float = halfFloat(binary.LittleEndian.Uint16(s.Bytes))
	}
	return s
}

func halfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	f := math.Ldexp(fraction+0x400, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		f = math.Inf(1)
	case exponent == 0x1f:
		f = math.NaN()
	}
	return math.Copysign(f, float64(int16(bits)|1))
}
