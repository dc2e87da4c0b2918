package parquet

import (
	"bytes"
	"cmp"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/runtime/record/internal/model"
)

// maxBoundBytes keeps long texts out of the footer.
const maxBoundBytes = 256

// bounds is a column's least and greatest value, by which query engines skip a row group.
type bounds struct {
	least, greatest model.Scalar
	set             bool
}

func (b *bounds) add(l *leaf, s *model.Scalar) {
	keep := func(to *model.Scalar) {
		to.Int, to.Float, to.Bytes = s.Int, s.Float, append(to.Bytes[:0], s.Bytes...)
	}
	if !b.set || l.compare(s, &b.least) < 0 {
		keep(&b.least)
	}
	if !b.set || l.compare(s, &b.greatest) > 0 {
		keep(&b.greatest)
	}
	b.set = true
}

func (l *leaf) compare(a, b *model.Scalar) int {
	switch {
	case l.physical <= format.Int64:
		return cmp.Compare(a.Int, b.Int)
	case l.physical == format.Float || l.physical == format.Double:
		return cmp.Compare(a.Float, b.Float)
	case l.Kind == model.Decimal && l.physical == format.FixedLenByteArray:
		return cmp.Or(cmp.Compare(int8(a.Bytes[0]), int8(b.Bytes[0])), bytes.Compare(a.Bytes, b.Bytes))
	}
	return bytes.Compare(a.Bytes, b.Bytes)
}

// statistics gives no bounds for what only the file of a failed row holds, whose order is another.
func (b *bounds) statistics(l *leaf) (s format.Statistics) {
	ordered := !l.unsigned && !l.halved && l.physical != format.Int96 && (l.Kind != model.Decimal || l.physical != format.ByteArray)
	if !b.set || !ordered || math.IsNaN(b.least.Float) || max(len(b.least.Bytes), len(b.greatest.Bytes)) > maxBoundBytes {
		return s
	}
	if l.physical == format.ByteArray {
		if len(b.least.Bytes) > 0 { // the library leaves an empty bound out, and one alone is of no use
			s.MinValue, s.MaxValue = b.least.Bytes, b.greatest.Bytes
		}
		return s
	}
	// The specification wants both zeros within the bounds.
	if b.least.Float == 0 {
		b.least.Float = math.Copysign(0, -1)
	}
	if b.greatest.Float == 0 {
		b.greatest.Float = 0
	}
	s.MinValue, s.MaxValue = l.appendPlain(nil, &b.least), l.appendPlain(nil, &b.greatest)
	return s
}
