package value

import (
	"errors"
	"fmt"
	"math"

	"github.com/cockroachdb/apd/v3"
)

// ErrMismatch means that an operation is not defined for the types of its operands.
var ErrMismatch = errors.New("the types do not fit")

var (
	errNotFinite      = errors.New("the result is not a finite number")
	errOverflow       = errors.New("the result does not fit a 64-bit int; decimal(...) holds larger numbers")
	errDivisionByZero = errors.New("division by zero")
)

// AsFloat returns the float nearest to a number.
func AsFloat(number any) (float64, error) {
	switch n := number.(type) {
	case float64:
		return n, nil
	case int:
		return float64(n), nil
	case Decimal:
		if f, ok := n.shortFloat(); ok {
			return f, nil
		}
		f, err := n.number.Float64()
		if err != nil {
			return 0, fmt.Errorf("%.40s is too large for a float", n)
		}
		return f, nil
	}
	return 0, ErrMismatch
}

// AsDecimal returns a number as a Decimal. A float counts as the digits that it is
// written with, so 0.1 is one tenth.
func AsDecimal(number any) (Decimal, error) {
	switch n := number.(type) {
	case Decimal:
		return n, nil
	case int:
		return Decimal{apd.New(int64(n), 0)}, nil
	case float64:
		digits, err := AppendFloat(nil, n)
		if err != nil {
			return Decimal{}, err
		}
		return ParseDecimal(string(digits))
	}
	return Decimal{}, ErrMismatch
}

// AsInt returns a whole number as an int. It drops no fraction.
func AsInt(number any) (int, error) {
	if n, ok := number.(int); ok {
		return n, nil
	}
	d, err := AsDecimal(number)
	if err != nil {
		return 0, err
	}
	if d.Reduced().number.Exponent < 0 {
		return 0, fmt.Errorf("%.40s is not a whole number; use round, floor or ceil first", d)
	}
	n, err := d.number.Int64()
	if err != nil {
		return 0, fmt.Errorf("%.40s does not fit a 64-bit int", d)
	}
	return int(n), nil
}

// Finite returns f, or an error for an infinity or NaN.
func Finite(f float64) (any, error) {
	if !(math.Abs(f) <= math.MaxFloat64) {
		return nil, errNotFinite
	}
	return f, nil
}

func isFloat(v any) bool {
	_, ok := v.(float64)
	return ok
}

// both converts two operands. A mismatch is reported ahead of any other error.
func both[T any](convert func(any) (T, error), a, b any) (x, y T, err error) {
	x, errA := convert(a)
	y, errB := convert(b)
	if errA == nil || errors.Is(errB, ErrMismatch) {
		return x, y, errB
	}
	return x, y, errA
}
