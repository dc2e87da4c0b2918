package expression

import (
	"fmt"
	"math/bits"
	"strings"
	"time"

	"github.com/weir/weir/lang/value"
)

// types is the set of types that a value may have. Any value may also be nil, and the
// empty set is the type of nil itself.
type types uint16

const (
	stringType    types = 1 << value.TypeString
	intType       types = 1 << value.TypeInt
	floatType     types = 1 << value.TypeFloat
	decimalType   types = 1 << value.TypeDecimal
	boolType      types = 1 << value.TypeBool
	dateType      types = 1 << value.TypeDate
	timestampType types = 1 << value.TypeTimestamp
	bytesType     types = 1 << value.TypeBytes
	listType      types = 1 << value.TypeList
	objectType    types = 1 << value.TypeObject
	durationType  types = 1 << value.TypeDuration

	numberType = intType | floatType | decimalType
	anyType    = durationType<<1 - stringType
)

// samples holds a value of each type. An operator is tried on them to learn its types,
// so that the compiler cannot disagree with the run time.
var samples = [...]any{
	value.TypeString: "1", value.TypeInt: 1, value.TypeFloat: 1.0, value.TypeDecimal: decimalOf(1),
	value.TypeBool: true, value.TypeDate: value.Date{}, value.TypeTimestamp: time.Time{},
	value.TypeBytes: []byte{}, value.TypeList: []any{}, value.TypeObject: &value.Object{},
	value.TypeDuration: 24 * time.Hour,
}

var typePhrases = [len(samples)]string{
	value.TypeString: "text", value.TypeInt: "an int", value.TypeFloat: "a float", value.TypeDecimal: "a decimal",
	value.TypeBool: "a bool", value.TypeDate: "a date", value.TypeTimestamp: "a timestamp", value.TypeBytes: "bytes",
	value.TypeList: "a list", value.TypeObject: "an object", value.TypeDuration: "a duration",
}

func decimalOf(n int) value.Decimal {
	d, _ := value.AsDecimal(n) // every int is one
	return d
}

func declared(t value.Type) types {
	if t == value.Any {
		return anyType
	}
	return 1 << t
}

func typeOf(v any) types { return 1 << value.TypeOf(v) & anyType }

// single returns the one type in the set, or Any.
func (t types) single() value.Type {
	if bits.OnesCount16(uint16(t)) != 1 {
		return value.Any
	}
	return value.Type(bits.TrailingZeros16(uint16(t)))
}

func (t types) each(yield func(value.Type) bool) {
	for ; t != 0; t &= t - 1 {
		if !yield((t & -t).single()) {
			return
		}
	}
}

// only reports whether t is not nil's type and has no member outside of others.
func (t types) only(others types) bool { return t != 0 && t&^others == 0 }

func (t types) String() string {
	switch t {
	case 0:
		return "nil"
	case anyType:
		return "a value"
	}
	var phrases []string
	if t&numberType == numberType {
		phrases, t = []string{"a number"}, t&^numberType
	}
	for member := range t.each {
		phrases = append(phrases, typePhrases[member])
	}
	return strings.Join(phrases, " or ")
}

// describe names a value and its type for a message.
func describe(v any) string {
	t := typeOf(v)
	if t&^(listType|objectType|bytesType) == 0 {
		return t.String()
	}
	text, err := value.Text(v)
	switch {
	case err != nil:
		return t.String()
	case t == stringType:
		return fmt.Sprintf("the text %q", shorten(text))
	case t.only(numberType):
		return "the number " + shorten(text)
	}
	return fmt.Sprintf("the %s %s", t.single(), text)
}
