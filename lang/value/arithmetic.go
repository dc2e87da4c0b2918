package value

import (
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
)

// arithmetic is one operator on numbers. Two ints give an int, a float on either side
// gives a float, and the rest is decimal. The type of a result depends on the types of
// the operands alone, which lets the compiler know it.
type arithmetic struct {
	ints     func(x, y int) (result int, fits bool) // nil where ints give a decimal
	floats   func(x, y float64) float64
	decimals decimalOperation
	divides  bool
}

var (
	addition = arithmetic{
		ints:     func(x, y int) (int, bool) { return x + y, (x+y > x) == (y > 0) },
		floats:   func(x, y float64) float64 { return x + y },
		decimals: (*apd.Context).Add,
	}
	subtraction = arithmetic{
		ints:     func(x, y int) (int, bool) { return x - y, (x-y < x) == (y > 0) },
		floats:   func(x, y float64) float64 { return x - y },
		decimals: (*apd.Context).Sub,
	}
	multiplication = arithmetic{
		ints: func(x, y int) (int, bool) {
			return x * y, y == 0 || x*y/y == x && (x != math.MinInt || y != -1)
		},
		floats:   func(x, y float64) float64 { return x * y },
		decimals: (*apd.Context).Mul,
	}
	division = arithmetic{
		floats:   func(x, y float64) float64 { return x / y },
		decimals: quotient,
		divides:  true,
	}
	remainder = arithmetic{
		ints:     func(x, y int) (int, bool) { return x % y, true },
		floats:   math.Mod,
		decimals: (*apd.Context).Rem,
		divides:  true,
	}
)

func (o *arithmetic) apply(a, b any) (any, error) {
	if o.divides && TypeOf(a).IsNumber() {
		if order, err := Compare(b, 0); err == nil && order == 0 {
			return nil, errDivisionByZero
		}
	}
	switch x := a.(type) {
	case float64:
		if y, ok := b.(float64); ok {
			return Finite(o.floats(x, y))
		}
	case int:
		if y, ok := b.(int); ok && o.ints != nil {
			result, fits := o.ints(x, y)
			if !fits {
				return nil, errOverflow
			}
			return result, nil
		}
	}
	if isFloat(a) || isFloat(b) {
		x, y, err := both(AsFloat, a, b)
		if err != nil {
			return nil, err
		}
		return Finite(o.floats(x, y))
	}
	x, y, err := both(AsDecimal, a, b)
	if err != nil {
		return nil, err
	}
	return x.apply(o.decimals, y)
}

// Add adds numbers, joins text, and moves a time forward by a duration.
func Add(a, b any) (any, error) {
	switch x := a.(type) {
	case string:
		if y, ok := b.(string); ok {
			return x + y, nil
		}
	case time.Duration:
		return shift(b, x)
	}
	if y, ok := b.(time.Duration); ok {
		return shift(a, y)
	}
	return addition.apply(a, b)
}

// Subtract subtracts numbers, moves a time back, and gives the duration between two times.
func Subtract(a, b any) (any, error) {
	switch y := b.(type) {
	case time.Duration:
		if y == math.MinInt64 {
			return nil, errDurationRange
		}
		return shift(a, -y)
	case time.Time:
		if x, ok := a.(time.Time); ok {
			return between(x, y)
		}
	case Date:
		if x, ok := a.(Date); ok {
			return between(x.Time(), y.Time())
		}
	}
	return subtraction.apply(a, b)
}

// Multiply multiplies numbers, or a duration and a number.
func Multiply(a, b any) (any, error) {
	if x, ok := a.(time.Duration); ok {
		return scaleDuration(x, &multiplication, b)
	}
	if y, ok := b.(time.Duration); ok {
		return scaleDuration(y, &multiplication, a)
	}
	return multiplication.apply(a, b)
}

// Divide divides numbers, or a duration by a number or a duration. Two ints give a decimal.
func Divide(a, b any) (any, error) {
	x, ok := a.(time.Duration)
	if !ok {
		return division.apply(a, b)
	}
	if y, ok := b.(time.Duration); ok {
		return division.apply(int(x), int(y))
	}
	return scaleDuration(x, &division, b)
}

// Remainder returns what is left of a after whole division by b, with the sign of a.
func Remainder(a, b any) (any, error) { return remainder.apply(a, b) }

// Power raises a to b: exactly if b is an int and a is no float, and as a float otherwise.
func Power(a, b any) (any, error) {
	if exponent, ok := b.(int); ok && !isFloat(a) {
		base, err := AsDecimal(a)
		if err != nil {
			return nil, err
		}
		return base.power(exponent)
	}
	x, y, err := both(AsFloat, a, b)
	if err != nil {
		return nil, err
	}
	return Finite(math.Pow(x, y))
}

// Negate changes the sign of a number or a duration.
func Negate(a any) (any, error) {
	if _, ok := a.(time.Duration); ok {
		return Subtract(time.Duration(0), a)
	}
	return subtraction.apply(0, a)
}
