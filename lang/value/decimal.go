package value

import (
	"fmt"

	"github.com/cockroachdb/apd/v3"
)

// maxPlainExponent bounds the zeros that String writes out.
const maxPlainExponent = 100

// Decimal is an exact, immutable number that keeps its scale: 12.340 stays 12.340.
type Decimal struct{ number *apd.Decimal }

// ParseDecimal reads a number in plain or exponent notation.
func ParseDecimal(text string) (Decimal, error) {
	number, _, err := apd.NewFromString(text)
	if err != nil || number.Form != apd.Finite {
		return Decimal{}, fmt.Errorf("%q is not a decimal number", text)
	}
	return Decimal{number}, nil
}

// Append writes the number as JSON spells it, without an exponent unless that is huge.
func (d Decimal) Append(dst []byte) []byte {
	if e := d.number.Exponent; e > maxPlainExponent || e < -maxPlainExponent {
		return d.number.Append(dst, 'e')
	}
	return d.number.Append(dst, 'f')
}

func (d Decimal) String() string { return string(d.Append(nil)) }
