package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/lang/value"
)

// maxForeignFields bounds the shapes and fields of a batch from elsewhere, as each takes far
// more memory than the bytes that name it.
const maxForeignFields = 1 << 18

var errForeign = errors.New("the records are malformed")

// ReadForeign is Read for one batch that comes from outside the node. What it returns is as
// sound as what a reader of this node makes.
func (u *Unpacker) ReadForeign(src []byte) (Batch, error) {
	if len(src) > 0 && src[0] == packedWithShapes {
		u.shapes = nil
		if err := verifyShapes(src[1:]); err != nil {
			return Batch{}, err
		}
	}
	b, rest, err := u.Read(src)
	if err != nil || len(rest) > 0 {
		return Batch{}, errForeign
	}
	count := 0
	for rows := b.rows; len(rows) > 0; count++ {
		if len(rows) < rowLengthBytes || uint64(binary.LittleEndian.Uint32(rows)) > uint64(len(rows)-rowLengthBytes) {
			return Batch{}, errForeign
		}
		end := rowEnd(rows)
		if err := verifyRow(b.shapes, rows[rowLengthBytes:end]); err != nil {
			return Batch{}, err
		}
		rows = rows[end:]
	}
	if count != b.count {
		return Batch{}, errForeign
	}
	return b, nil
}

func verifyShapes(table []byte) error {
	in, items := packed{rest: table}, 0
	for n := in.number(); n > 0 && !in.bad; n-- {
		shape := packed{rest: in.text()}
		shape.text() // the origin's header
		shape.text() // and its delimiter
		names := map[string]bool{}
		for items++; len(shape.rest) > 0 && items <= maxForeignFields; items++ {
			name := shape.text()
			if shape.number() > uint64(value.TypeDuration) || !utf8.Valid(name) || names[string(name)] {
				return errForeign
			}
			names[string(name)] = true
		}
		if items > maxForeignFields {
			return fmt.Errorf("a batch of the records names more than %d fields", maxForeignFields)
		}
		in.bad = in.bad || shape.bad
	}
	if in.bad {
		return errForeign
	}
	return nil
}

func verifyRow(shapes []*Shape, row []byte) error {
	in := packed{rest: row}
	at, line := in.number(), in.number()
	if in.bad || at >= uint64(len(shapes)) || line > math.MaxInt {
		return errForeign
	}
	for _, field := range shapes[at].Fields {
		head := in.number()
		length := head >> typeBits
		if in.bad || length > uint64(len(in.rest)) {
			return errForeign
		}
		if !(Cell{value.Type(head & typeMask), in.rest[:length]}).isSound() {
			return fmt.Errorf("%w: the field %.100q is not of the type that it claims", errForeign, field.Name)
		}
		in.rest = in.rest[length:]
	}
	return nil
}

// isSound reports whether the text fits the type. Encoders copy some types into JSON unseen.
func (c Cell) isSound() bool {
	switch c.Type {
	case value.Any:
		return len(c.Text) == 0
	case value.TypeString:
		return utf8.Valid(c.Text)
	case value.TypeBool:
		return string(c.Text) == "true" || string(c.Text) == "false"
	case value.TypeFloat, value.TypeDecimal:
		return isJSON(c.Text, '0')
	case value.TypeList:
		return isJSON(c.Text, '[')
	case value.TypeObject:
		return isJSON(c.Text, '{')
	case value.TypeInt:
		_, err := c.Value()
		return err == nil && isJSON(c.Text, '0')
	case value.TypeDate, value.TypeTimestamp, value.TypeBytes, value.TypeDuration:
		_, err := c.Value()
		return err == nil && !needsEscapes(c.Text)
	}
	return false
}

// isJSON refuses line breaks, which would end a record of JSON lines.
func isJSON(text jsontext.Value, kind jsontext.Kind) bool {
	return text.Kind() == kind && text[0] > ' ' && text[len(text)-1] > ' ' && !bytes.ContainsAny(text, "\r\n") &&
		text.IsValid(jsontext.AllowDuplicateNames(true))
}
