package jolt

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/weir/weir/lang/value"
)

// Jolt's arithmetic is Java's, in doubles and whole numbers. Here the latter all have 64
// bits, and what would wrap round is a failure.

func wholeNumber(n int64) number { return number(strconv.FormatInt(n, 10)) }

// double spells a number as Java does.
func double(f float64) number {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		refuse("a result is too large for a double")
	}
	if size := math.Abs(f); size != 0 && (size < 1e-3 || size >= 1e7) {
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
		power, _ := strconv.Atoi(exponent)
		return withPoint(digits) + "E" + wholeNumber(int64(power))
	}
	return withPoint(strconv.FormatFloat(f, 'f', -1, 64))
}

func withPoint(digits string) number {
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return number(digits)
}

// numberOf takes a number, or text that spells one.
func numberOf(v any) (number, bool) {
	switch v := v.(type) {
	case number:
		return v, true
	case string:
		if n, err := strconv.ParseInt(v, 10, 64); err == nil {
			return wholeNumber(n), true
		}
		if f, err := strconv.ParseFloat(strings.TrimSpace(v), 64); err == nil && !strings.ContainsAny(v, "nNxX_") {
			return double(f), true
		}
	}
	return "", false
}

func (n number) isWhole() bool { return !strings.ContainsAny(string(n), ".eE") }

func (n number) float() float64 {
	f, _ := strconv.ParseFloat(string(n), 64) // beyond its range it is infinite, which double refuses
	return f
}

// whole drops any fraction.
func (n number) whole() int64 {
	digits := string(n)
	if strings.ContainsAny(digits, "eE") {
		digits = strconv.FormatFloat(n.float(), 'f', -1, 64)
	}
	digits, _, _ = strings.Cut(digits, ".")
	whole, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		refuse("%s does not fit a whole number of 64 bits", value.Excerpt(string(n)))
	}
	return whole
}

func (n number) truncated() number { return wholeNumber(n.whole()) }

func compareNumbers(a, b number) int {
	if a.isWhole() && b.isWhole() && a[0] != '-' && b[0] != '-' {
		return cmp.Or(len(a)-len(b), cmp.Compare(a, b))
	} else if a.isWhole() && b.isWhole() && a[0] == '-' && b[0] == '-' {
		return compareNumbers(b[1:], a[1:])
	}
	return cmp.Compare(a.float(), b.float())
}

// numbersIn leaves out whatever is no number.
func numbersIn(values []any) (numbers []number) {
	for _, v := range values {
		if n, ok := numberOf(v); ok {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// extreme is max for a sign of 1, and min for -1. Of equals, a whole number wins.
func extreme(sign int) function {
	return singleOrList(func(v any) (any, bool) {
		_, ok := v.(number)
		return v, ok
	}, func(values []any) (any, bool) {
		var best number
		for _, n := range numbersIn(values) {
			if best == "" || sign*compareNumbers(n, best) > 0 || compareNumbers(n, best) == 0 && n.isWhole() {
				best = n
			}
		}
		return best, best != ""
	})
}

func addWhole(a, b int64) int64 {
	if sum := a + b; (sum > a) == (b > 0) {
		return sum
	}
	refuse("a result does not fit a whole number of 64 bits")
	return 0
}

func wholeSum(values []any) (any, bool) {
	var sum int64
	for _, n := range numbersIn(values) {
		sum = addWhole(sum, n.whole())
	}
	return wholeNumber(sum), true
}

func floatSum(values []any) (sum float64, count int) {
	for _, n := range numbersIn(values) {
		sum, count = sum+n.float(), count+1
	}
	return sum, count
}

// subtract takes two whole numbers, or two that are not.
func subtract(whole bool) function {
	return onList(func(values []any) (any, bool) {
		a, aOK := values[0].(number)
		b, bOK := values[len(values)-1].(number)
		switch {
		case len(values) != 2 || !aOK || !bOK || a.isWhole() != whole || b.isWhole() != whole:
			return nil, false
		case whole:
			return wholeNumber(addWhole(addWhole(a.whole(), ^b.whole()), 1)), true
		}
		return double(a.float() - b.float()), true
	})
}

func divide(values []any) (any, bool) {
	numbers := numbersIn(values)
	if len(values) != 2 || len(numbers) != 2 || numbers[1].float() == 0 {
		return nil, false
	}
	return double(numbers[0].float() / numbers[1].float()), true
}

// divideAndRound rounds a half away from zero.
func divideAndRound(first any, values []any) (any, bool) {
	const mostPlaces = 400 // beyond a double, either way
	places, isWhole := smallWhole(first)
	quotient, ok := divide(values)
	if !isWhole || !ok {
		return nil, false
	}
	scale, _ := new(big.Rat).SetString("1e" + strconv.Itoa(max(min(places, mostPlaces), -mostPlaces)))
	exact := new(big.Rat).SetFloat64(quotient.(number).float())
	exact.SetString(exact.Mul(exact, scale).FloatString(0))
	rounded, _ := exact.Quo(exact, scale).Float64()
	return double(rounded), true
}

// smallWhole takes a number that Java would read as an Integer.
func smallWhole(v any) (int, bool) {
	n, _ := v.(number)
	whole, err := strconv.ParseInt(string(n), 10, 32)
	return int(whole), err == nil
}
