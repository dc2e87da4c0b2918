package parquet

import "fmt"

// maxRowEntries bounds a row's memory: a null in a list counts in every column below the list.
const maxRowEntries = 1 << 22

var errRowTooLong = fmt.Errorf("the record is past the limit of %d values", maxRowEntries)

// row is the entries of one row, in all its columns.
type row struct {
	entries []placedEntry
	bytes   []byte
}

type placedEntry struct {
	entry
	column int
}

func (r *row) reset() { r.entries, r.bytes = r.entries[:0], r.bytes[:0] }

// add copies the entry's bytes.
func (r *row) add(column int, e entry) {
	if start := len(r.bytes); len(e.Bytes) > 0 {
		r.bytes = append(r.bytes, e.Bytes...)
		e.Bytes = r.bytes[start:]
	}
	r.entries = append(r.entries, placedEntry{e, column})
}
