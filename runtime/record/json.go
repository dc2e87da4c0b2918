package record

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/lang/value"
)

// AppendJSON writes the record as a compact JSON object.
func (r *Record) AppendJSON(dst []byte) []byte {
	dst = append(dst, '{')
	cells := r.Cells()
	for i, key := range r.Shape.jsonKeys {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, key...)
		switch cell := cells.Next(); cell.Type {
		case value.Any:
			dst = append(dst, "null"...)
		case value.TypeInt, value.TypeFloat, value.TypeDecimal, value.TypeBool, value.TypeList, value.TypeObject:
			dst = append(dst, cell.Text...)
		default:
			dst, _ = jsontext.AppendQuote(dst, cell.Text) // a string cell is valid UTF-8
		}
	}
	return append(dst, '}')
}
