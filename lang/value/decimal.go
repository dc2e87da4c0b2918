package value

import (
	"fmt"
	"math"
	"regexp"

	"github.com/cockroachdb/apd/v3"
)

const (
	// MaxDecimalDigits bounds a Decimal's significant digits and the size of its exponent.
	MaxDecimalDigits = 1000
	// QuotientDigits is how many significant digits a quotient that does not end keeps.
	QuotientDigits = 34

	// maxPlainExponent bounds the zeros that String writes out.
	maxPlainExponent = 100
	// maxDecimalText spares the parser, whose time is quadratic, what cannot be in range.
	maxDecimalText = 3 * MaxDecimalDigits
	// A float64 holds every number of 15 digits apart from its neighbours, and 10^22 exactly.
	maxShortCoefficient, maxShortExponent = 1e15 - 1, 22
)

var errDecimalRange = fmt.Errorf("a decimal has at most %d digits, and an exponent between -%[1]d and %[1]d", MaxDecimalDigits)

// exact refuses to round.
var exact = apd.Context{
	Precision:   MaxDecimalDigits,
	MaxExponent: apd.MaxExponent,
	MinExponent: apd.MinExponent,
	Traps:       apd.DefaultTraps | apd.Inexact,
}

// Decimal is an exact, immutable number that keeps its scale: 12.340 stays 12.340.
type Decimal struct{ number *apd.Decimal }

// ParseDecimal reads a number in plain or exponent notation.
func ParseDecimal(text string) (Decimal, error) {
	if len(text) > maxDecimalText {
		return Decimal{}, fmt.Errorf("%.20q... is too long: %w", text, errDecimalRange)
	}
	number, _, err := apd.NewFromString(text)
	switch {
	case number == nil && !exponentNotation.MatchString(text), number != nil && number.Form != apd.Finite:
		return Decimal{}, fmt.Errorf("%.40q is not a decimal number", text)
	case err != nil || !inDecimalRange(number):
		return Decimal{}, fmt.Errorf("%.40q is out of range: %w", text, errDecimalRange)
	}
	return Decimal{number}, nil
}

// exponentNotation tells a number that apd refuses for its size from text that is no number.
var exponentNotation = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$`)

func inDecimalRange(number *apd.Decimal) bool {
	return number.Exponent >= -MaxDecimalDigits && number.Exponent <= MaxDecimalDigits &&
		(number.Coeff.IsUint64() || number.NumDigits() <= MaxDecimalDigits)
}

// Append writes the number as JSON spells it, without an exponent unless that is huge.
func (d Decimal) Append(dst []byte) []byte {
	switch e := d.number.Exponent; {
	case e > 0 && d.number.IsZero():
		return append(dst, '0') // not 000, which JSON forbids
	case e > maxPlainExponent || e < -maxPlainExponent || e > 0 && d.number.NumDigits()+int64(e) > MaxDecimalDigits:
		return d.number.Append(dst, 'e')
	}
	return d.number.Append(dst, 'f')
}

func (d Decimal) String() string { return string(d.Append(nil)) }

// Rounding says which way a number between two candidates goes.
type Rounding = apd.Rounder

// Round returns d with exactly that many decimal places. Negative places round to tens,
// hundreds and so on.
func (d Decimal) Round(places int, mode Rounding) (Decimal, error) {
	if places < -MaxDecimalDigits || places > MaxDecimalDigits {
		return Decimal{}, errDecimalRange
	}
	number, exponent := d.number, int32(-places)
	// Quantize makes zero of anything below a tenth of the last place, whatever the mode.
	if !number.IsZero() && number.NumDigits()+int64(number.Exponent) < int64(exponent) {
		number = apd.New(int64(number.Sign()), exponent-1)
	}
	context := exact
	context.Traps, context.Rounding = apd.DefaultTraps, mode
	result := new(apd.Decimal)
	_, err := context.Quantize(result, number, exponent)
	return decimalResult(result, err)
}

// Reduced returns d without the zeros at its end, so that equal numbers are spelt alike.
func (d Decimal) Reduced() Decimal {
	reduced, _ := new(apd.Decimal).Reduce(d.number)
	return Decimal{reduced}
}

// shortFloat converts a number of few digits with one correctly rounded operation.
func (d Decimal) shortFloat() (float64, bool) {
	exponent := int(d.number.Exponent)
	if !d.number.Coeff.IsUint64() || d.number.Coeff.Uint64() > maxShortCoefficient ||
		exponent > 0 || exponent < -maxShortExponent {
		return 0, false
	}
	f := float64(d.number.Coeff.Uint64()) / math.Pow10(-exponent)
	if d.number.Negative {
		f = -f
	}
	return f, true
}

type decimalOperation func(c *apd.Context, result, x, y *apd.Decimal) (apd.Condition, error)

func (d Decimal) apply(operation decimalOperation, other Decimal) (Decimal, error) {
	result := new(apd.Decimal)
	_, err := operation(&exact, result, d.number, other.number)
	return decimalResult(result, err)
}

func decimalResult(result *apd.Decimal, err error) (Decimal, error) {
	if err != nil || !inDecimalRange(result) {
		return Decimal{}, fmt.Errorf("the result is out of range: %w", errDecimalRange)
	}
	result.Negative = result.Negative && !result.IsZero()
	return Decimal{result}, nil
}

// quotient keeps the dividend's scale where that is enough: 10.00 / 4 is 2.50.
func quotient(c *apd.Context, result, x, y *apd.Decimal) (apd.Condition, error) {
	rounded := *c
	rounded.Traps, rounded.Rounding = apd.DefaultTraps, apd.RoundHalfEven
	rounded.Precision = uint32(max(QuotientDigits, x.NumDigits()))
	condition, err := rounded.Quo(result, x, y)
	if err != nil || condition.Inexact() {
		return condition, err
	}
	result.Reduce(result)
	if scale := min(x.Exponent-y.Exponent, 0); result.Exponent > scale {
		return c.Quantize(result, result, scale)
	}
	return condition, nil
}

// power raises d to a whole exponent by repeated squaring, each step within the limits.
func (d Decimal) power(exponent int) (Decimal, error) {
	one := Decimal{apd.New(1, 0)}
	result := one
	var err error
	for n := exponent; n != 0 && err == nil; {
		if n%2 != 0 {
			result, err = result.apply((*apd.Context).Mul, d)
		}
		if n /= 2; n != 0 && err == nil {
			d, err = d.apply((*apd.Context).Mul, d)
		}
	}
	switch {
	case err != nil || exponent >= 0:
		return result, err
	case result.number.IsZero():
		return Decimal{}, errDivisionByZero
	}
	return one.apply(quotient, result)
}
