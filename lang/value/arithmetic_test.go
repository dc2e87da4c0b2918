package value_test

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/value"
)

var (
	anyInt = rapid.OneOf(rapid.Int(), rapid.SampledFrom([]int{math.MinInt, math.MaxInt, -1, 0, 1 << 53, 1<<53 + 1, 1 << 32, 1 << 31}))

	anyDecimal = rapid.Custom(func(t *rapid.T) value.Decimal {
		return decimalFrom(t, fmt.Sprintf("%de%d", anyInt.Draw(t, "digits"), rapid.IntRange(-25, 5).Draw(t, "exponent")))
	})
)

func decimalFrom(t require.TestingT, text string) value.Decimal {
	d, err := value.ParseDecimal(text)
	require.NoError(t, err)
	return d
}

// asWritten is the exact value of the digits that a number is written with.
func asWritten(t require.TestingT, number any) *big.Rat {
	text, err := value.Text(number)
	require.NoError(t, err)
	exact, ok := new(big.Rat).SetString(text)
	require.True(t, ok, text)
	return exact
}

func TestArithmeticIsExactOrFails(t *testing.T) {
	operand := rapid.OneOf(anyInt.AsAny(), anyDecimal.AsAny())
	rapid.Check(t, func(t *rapid.T) {
		a, b := operand.Draw(t, "a"), operand.Draw(t, "b")
		for _, o := range []struct {
			ours  func(a, b any) (any, error)
			model func(z, x, y *big.Rat) *big.Rat
		}{{value.Add, (*big.Rat).Add}, {value.Subtract, (*big.Rat).Sub}, {value.Multiply, (*big.Rat).Mul}} {
			want := o.model(new(big.Rat), asWritten(t, a), asWritten(t, b))
			got, err := o.ours(a, b)
			if value.TypeOf(a) == value.TypeInt && value.TypeOf(b) == value.TypeInt && !want.Num().IsInt64() {
				require.ErrorContains(t, err, "does not fit")
				continue
			}
			require.NoError(t, err)
			require.Equal(t, want.String(), asWritten(t, got).String())
		}
	})
}

func TestIntOverflowAtTheEdges(t *testing.T) {
	for _, c := range []struct {
		operation func(a, b any) (any, error)
		a, b      int
	}{
		{value.Add, math.MaxInt, 1}, {value.Add, math.MinInt, -1}, {value.Subtract, 0, math.MinInt},
		{value.Multiply, math.MinInt, -1}, {value.Multiply, -1, math.MinInt}, {value.Multiply, 1 << 32, 1 << 31},
	} {
		_, err := c.operation(c.a, c.b)
		assert.ErrorContains(t, err, "does not fit", "%d, %d", c.a, c.b)
	}
}

func TestQuotientsHaveTheStatedPrecision(t *testing.T) {
	halfLastDigit, _ := new(big.Rat).SetString(fmt.Sprintf("5e-%d", value.QuotientDigits))
	rapid.Check(t, func(t *rapid.T) {
		a, b := anyDecimal.Draw(t, "a"), anyDecimal.Draw(t, "b")
		got, err := value.Divide(a, b)
		if asWritten(t, b).Sign() == 0 {
			require.EqualError(t, err, "division by zero")
			return
		}
		require.NoError(t, err)
		want := new(big.Rat).Quo(asWritten(t, a), asWritten(t, b))
		miss, allowed := new(big.Rat).Sub(asWritten(t, got), want), new(big.Rat).Mul(want, halfLastDigit)
		require.LessOrEqual(t, miss.Abs(miss).Cmp(allowed.Abs(allowed)), 0)
	})
}

func TestNumbersCompareByTheirDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, n := anyDecimal.Draw(t, "decimal"), anyInt.Draw(t, "int")
		nearest, err := value.AsFloat(d)
		require.NoError(t, err)
		want, _ := asWritten(t, d).Float64()
		require.Equal(t, want, nearest)

		numbers := []any{d, nearest, math.Nextafter(nearest, 0), n, float64(n), rapid.Float64Range(-1e300, 1e300).Draw(t, "float")}
		for _, a := range numbers {
			for _, b := range numbers {
				order, err := value.Compare(a, b)
				require.NoError(t, err)
				require.Equal(t, asWritten(t, a).Cmp(asWritten(t, b)), order, "%v and %v", a, b)
			}
		}
	})
}

func TestDecimalsAreBounded(t *testing.T) {
	for _, text := range []string{"1e999999", "1e99999999999", "1e-1001", strings.Repeat("9", 1001), strings.Repeat("9", 1<<20)} {
		_, err := value.ParseDecimal(text)
		require.ErrorContains(t, err, "at most 1000 digits")
	}
	for _, text := range []string{"", "NaN", "inf", "1e", "one"} {
		_, err := value.ParseDecimal(text)
		require.ErrorContains(t, err, "is not a decimal number", text)
	}
	_, err := value.Add(decimalFrom(t, "1e1000"), decimalFrom(t, "1e-1000"))
	require.ErrorContains(t, err, "out of range")
	_, err = value.Power(decimalFrom(t, "1.1"), math.MaxInt)
	require.ErrorContains(t, err, "out of range")

	largest := decimalFrom(t, strings.Repeat("9", 1000)+"e50")
	require.Equal(t, largest.String(), decimalFrom(t, largest.String()).String(), "what is written can be read")
}

func TestRoundingModes(t *testing.T) {
	inputs := []string{"2.5", "3.5", "-2.5", "0.001", "-0.001", "9.9"}
	for mode, want := range map[value.Rounding]string{
		"half_up":   "3 4 -3 0 0 10",
		"half_even": "2 4 -2 0 0 10",
		"half_down": "2 3 -2 0 0 10",
		"up":        "3 4 -3 1 -1 10",
		"down":      "2 3 -2 0 0 9",
		"ceiling":   "3 4 -2 1 0 10",
		"floor":     "2 3 -3 0 -1 9",
	} {
		var got []string
		for _, text := range inputs {
			rounded, err := decimalFrom(t, text).Round(0, mode)
			require.NoError(t, err)
			got = append(got, rounded.String())
		}
		assert.Equal(t, want, strings.Join(got, " "), mode)
	}
}

func TestDurationsTakeDays(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "7d": 168 * time.Hour, "1.5d": 36 * time.Hour, "1d1h": 25 * time.Hour, "-1d1h": -25 * time.Hour,
	} {
		got, err := value.ParseDuration(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "5", "d", "1d5", "1d-1h", "1h1d", "200000d", "106751d24h", "soon"} {
		_, err := value.ParseDuration(text)
		assert.ErrorContains(t, err, "is not a duration", text)
	}
}
